package dev.zonda.internal.algorithms;

import dev.zonda.Tensor;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Schema.Axis;
import dev.zonda.internal.Schema.Operand;
import dev.zonda.internal.bridge.Step;
import dev.zonda.internal.bridge.Uses;
import dev.zonda.internal.tensor.Tensors;
import java.util.stream.IntStream;

/** Work that a vendor's library may take. It keeps the tensors that its description names by their handles. */
@FunctionalInterface
public interface VendorCall {
    Schema.Call call();

    /** Whether {@link #call} can describe its types. */
    default boolean suitsVendors() {
        return true;
    }

    default Step byVendor(int provider) {
        return () -> new Schema.Step.Library(provider, call());
    }

    static Operand operand(Tensor tensor, boolean writes) {
        long[] strides = tensor.strides();
        return new Operand(
                Uses.of(tensor, writes),
                Matrix.elementOf(Tensors.type(tensor)),
                IntStream.range(0, tensor.rank())
                        .mapToObj(axis -> new Axis(tensor.size(axis), strides[axis]))
                        .toList());
    }
}
