package dev.zonda.internal.algorithms;

import dev.zonda.Tensor;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Schema.Axis;
import dev.zonda.internal.Schema.Operand;
import dev.zonda.internal.bridge.Step;
import dev.zonda.internal.bridge.Uses;
import dev.zonda.internal.tensor.Tensors;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Work that a vendor's library may take. It keeps the tensors that its description names by their handles. */
@FunctionalInterface
public interface VendorCall {
    Schema.Call call();

    /** A routine that may write its operands from the one at {@code firstWritten} on. */
    static VendorCall of(
            Schema.Routine routine, List<Schema.Attribute> attributes, int firstWritten, Tensor... operands) {
        return () -> new Schema.Call(
                routine,
                IntStream.range(0, operands.length)
                        .mapToObj(place -> operand(operands[place], place >= firstWritten))
                        .toList(),
                attributes);
    }

    default VendorCall withWorkspace(Tensor bytes) {
        return () -> {
            Schema.Call call = call();
            List<Operand> operands = new ArrayList<>(call.operands());
            operands.add(operand(bytes, true));
            return new Schema.Call(call.routine(), operands, call.attributes());
        };
    }

    default Step byVendor(int provider) {
        return () -> new Schema.Step.Library(provider, call());
    }

    private static Operand operand(Tensor tensor, boolean writes) {
        long[] strides = tensor.strides();
        return new Operand(
                Uses.of(tensor, writes),
                Matrix.elementOf(Tensors.type(tensor)),
                IntStream.range(0, tensor.rank())
                        .mapToObj(axis -> new Axis(tensor.size(axis), strides[axis]))
                        .toList());
    }
}
