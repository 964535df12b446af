package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.IntTensor;
import dev.zonda.LibraryCall;
import dev.zonda.LongTensor;
import dev.zonda.Tensor;
import dev.zonda.TensorScope;
import java.util.function.Supplier;

/**
 * A workload with its data. {@code run} does the work and waits for it, and {@code result} does it for its result.
 * {@code bytes} is the least that it must read and write, or 0 if memory is not what bounds it.
 */
record Job(Runnable run, Supplier<Tensor> result, double bytes) {
    static Job loop(Tensor output, double bytes, Runnable loop) {
        Supplier<Tensor> result = () -> {
            loop.run();
            return output;
        };
        return new Job(loop, result, bytes);
    }

    static Job call(Device device, LibraryCall call) {
        return loop(call.outputs().get(0), 0, () -> device.call(call));
    }

    static Job expression(double bytes, Supplier<Tensor> expression) {
        Runnable run = () -> {
            TensorScope scope = TensorScope.open();
            try (scope) {
                await(expression.get());
            }
        };
        return new Job(run, expression, bytes);
    }

    /** Tensor operations may be put off until an element is read. */
    private static void await(Tensor tensor) {
        if (tensor instanceof LongTensor indices) {
            indices.get(0);
        } else if (tensor instanceof IntTensor ints) {
            ints.get(0);
        } else {
            ((FloatTensor) tensor).get(0);
        }
    }
}
