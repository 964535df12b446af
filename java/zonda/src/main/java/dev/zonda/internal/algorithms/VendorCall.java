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

/** Work that a vendor's library may take. It keeps the tensors that its description names by their handles. */
@FunctionalInterface
public interface VendorCall {
    Schema.Call call();

    /** A routine that may write its operands from the one at {@code firstWritten} on. */
    static VendorCall of(
            Schema.Routine routine, List<Schema.Attribute> attributes, int firstWritten, Tensor... operands) {
        return () -> {
            List<Operand> described = new ArrayList<>();
            for (Tensor operand : operands) {
                described.add(operand(operand, described.size() >= firstWritten));
            }
            return new Schema.Call(routine, described, attributes);
        };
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
        List<Axis> axes = new ArrayList<>();
        for (int axis = 0; axis < strides.length; axis++) {
            axes.add(new Axis(tensor.size(axis), strides[axis]));
        }
        return new Operand(Uses.of(tensor, writes), Matrix.elementOf(Tensors.type(tensor)), axes);
    }
}
