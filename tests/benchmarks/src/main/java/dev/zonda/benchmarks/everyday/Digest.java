package dev.zonda.benchmarks.everyday;

import dev.zonda.DoubleTensor;
import dev.zonda.FloatTensor;
import dev.zonda.Tensor;
import dev.zonda.benchmarks.Data;

/**
 * Stands for a result when it is compared. Each element goes into one of a few sums, with a random weight. Samples would
 * miss a wrong edge or one wrong row.
 */
final class Digest {
    private static final int SUMS = 4099;
    private static final int SEED = 9;

    private Digest() {}

    static double[] of(Tensor result) {
        FloatTensor values = result.toFloat();
        int n = values.length();
        DoubleTensor sums = DoubleTensor.zeros(result.device(), SUMS);
        result.device().forEach(SUMS, first -> {
            double sum = 0;
            for (int i = first; i < n; i += SUMS) {
                sum += values.get(i) * (Data.scramble(SEED, i) * 0x1p-23 - 1);
            }
            sums.set(first, sum);
        });
        return sums.toArray();
    }
}
