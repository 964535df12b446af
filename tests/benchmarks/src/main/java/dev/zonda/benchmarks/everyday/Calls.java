package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.DoubleTensor;
import dev.zonda.Fft;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.IntTensor;
import dev.zonda.Solve;
import dev.zonda.benchmarks.Data;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Library calls, and operations on data. */
final class Calls {
    private Calls() {}

    static Job gemm(Device device, int[] sizes) {
        FloatTensor a = Data.signed(device, 1, sizes[0], sizes[2]);
        FloatTensor b = Data.signed(device, 2, sizes[2], sizes[1]);
        return Job.call(device, Gemm.of(a, b, FloatTensor.zeros(device, sizes[0], sizes[1])));
    }

    static Job fft(Device device, int[] sizes) {
        int[] shape = Arrays.copyOf(sizes, sizes.length + 1);
        shape[sizes.length] = 2;
        int[] axes = IntStream.range(1, sizes.length).toArray();
        return Job.call(
                device,
                Fft.of(Fft.Kind.FORWARD, Data.signed(device, 1, shape), FloatTensor.zeros(device, shape), axes));
    }

    static Job realFft(Device device, int[] sizes) {
        FloatTensor spectrum = FloatTensor.zeros(device, sizes[0], sizes[1] / 2 + 1, 2);
        return Job.call(device, Fft.of(Fft.Kind.FORWARD_REAL, Data.signed(device, 1, sizes), spectrum, 1));
    }

    /** In floats, two solutions with a random matrix would differ too much to be compared. */
    static Job solve(Device device, int[] sizes) {
        int n = sizes[0];
        DoubleTensor a = Data.signed(device, 1, n, n).toDouble();
        return Job.call(device, Solve.lu(a, Data.signed(device, 2, n).toDouble(), DoubleTensor.zeros(device, n)));
    }

    static Job topK(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes[0], sizes[1]);
        return Job.expression(0, () -> x.topK(sizes[2], 1).values());
    }

    static Job unique(Device device, int[] sizes) {
        return Job.expression(0, keys(device, sizes)::unique);
    }

    static Job scatterAdd(Device device, int[] sizes) {
        IntTensor keys = keys(device, sizes);
        FloatTensor values = Data.signed(device, 1, sizes[0]);
        return Job.expression(0, () -> {
            FloatTensor sums = FloatTensor.zeros(device, sizes[1]);
            sums.scatterAdd(0, keys, values);
            return sums;
        });
    }

    private static IntTensor keys(Device device, int[] sizes) {
        return Data.random(device, sizes[0], 2, 0, sizes[1]).toInt();
    }
}
