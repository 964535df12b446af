package dev.zonda;

import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.tensor.Overlap;
import dev.zonda.internal.tensor.Tensors;
import java.util.List;
import java.util.stream.Collectors;

/** What Zonda's own library calls share. Their shapes, types and devices are checked when they are made. */
abstract class OwnCall implements LibraryCall {
    final Tensor output;
    private final List<Tensor> inputs;

    OwnCall(Tensor output, Tensor... inputs) {
        this.inputs = List.of(inputs);
        this.output = output;
        output.requireOpen();
        this.inputs.forEach(input -> Tensors.requireOn(input, output.device()));
        Overlap.requireApart(this.inputs, List.of(output));
    }

    OwnCall(OwnCall call) {
        inputs = call.inputs;
        output = call.output;
    }

    @Override
    public List<Tensor> inputs() {
        return inputs;
    }

    @Override
    public List<Tensor> outputs() {
        return List.of(output);
    }

    @Override
    public String toString() {
        return inputs.stream()
                        .map(Tensors::describe)
                        .collect(Collectors.joining(", ", getClass().getSimpleName() + "(", ", "))
                + Tensors.describe(output) + ")";
    }

    abstract Task task(Device device);

    final void require(boolean holds, String problem) {
        if (!holds) {
            throw new IllegalArgumentException("Cannot do " + this + ": " + problem);
        }
    }

    final void requireFloatsOrDoubles(Tensor... operands) {
        require(
                operands[0] instanceof FloatTensor || operands[0] instanceof DoubleTensor,
                "it needs floats or doubles");
        for (Tensor operand : operands) {
            require(operand.type() == output.type(), "the types differ");
        }
    }
}
