package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.IntTensor;
import dev.zonda.SparseMatrix;
import dev.zonda.SparseProduct;
import dev.zonda.benchmarks.Data;

/** Work whose course depends on its data. */
final class Irregular {
    private Irregular() {}

    static Job nearestCentroid(Device device, int[] sizes) {
        int n = sizes[0];
        int count = sizes[1];
        int dimensions = sizes[2];
        FloatTensor points = wholeNumbers(device, 1, n, dimensions);
        FloatTensor centroids = wholeNumbers(device, 2, count, dimensions);
        IntTensor out = IntTensor.zeros(device, n);
        return Job.loop(
                out,
                0,
                () -> device.forEach(n, i -> {
                    int best = 0;
                    float least = Float.POSITIVE_INFINITY;
                    for (int c = 0; c < count; c++) {
                        float distance = 0;
                        for (int d = 0; d < dimensions; d++) {
                            float difference = points.get(i, d) - centroids.get(c, d);
                            distance += difference * difference;
                        }
                        if (distance < least) {
                            least = distance;
                            best = c;
                        }
                    }
                    out.set(i, best);
                }));
    }

    /** A sparse matrix times a vector. The lengths follow a power law: half the rows have under 8 elements. */
    static Job sparse(Device device, int[] sizes) {
        int n = sizes[0];
        int[] ends = rowStarts(n, sizes[1]);
        IntTensor starts = IntTensor.of(device, ends);
        IntTensor columns = risingColumns(device, starts, ends[n]);
        FloatTensor values = Data.signed(device, 1, ends[n]);
        FloatTensor x = Data.signed(device, 2, n);
        FloatTensor out = FloatTensor.zeros(device, n);
        return Job.loop(
                out,
                8.0 * ends[n] + 12.0 * n,
                () -> device.forEach(n, row -> {
                    float sum = 0;
                    for (int k = starts.get(row); k < starts.get(row + 1); k++) {
                        sum += values.get(k) * x.get(columns.get(k));
                    }
                    out.set(row, sum);
                }));
    }

    /** The same, as a library call. */
    static Job sparseProduct(Device device, int[] sizes) {
        int n = sizes[0];
        IntTensor starts = IntTensor.of(device, rowStarts(n, sizes[1]));
        int entries = starts.get(n);
        SparseMatrix matrix =
                SparseMatrix.csr(starts, risingColumns(device, starts, entries), Data.signed(device, 1, entries), n);
        return Job.call(device, SparseProduct.of(matrix, Data.signed(device, 2, n), FloatTensor.zeros(device, n)));
    }

    private static int[] rowStarts(int n, int longest) {
        int[] starts = new int[n + 1];
        for (int row = 0; row < n; row++) {
            starts[row + 1] = starts[row] + Math.min(longest, (1 << 26) / (Data.scramble(4, row) + 1));
        }
        return starts;
    }

    /** It keeps half of the elements. */
    static Job filter(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        return Job.expression(6.0 * x.size(), () -> x.filter(x.gt(0f)));
    }

    /** Distances between these are exact however they are summed, so that rounding cannot decide which is least. */
    private static FloatTensor wholeNumbers(Device device, int seed, int... shape) {
        return Data.signed(device, seed, shape).mul(128f).floor().copy();
    }

    /** The libraries expect each row's columns to rise, so each lies at random in its own stretch of the row. */
    private static IntTensor risingColumns(Device device, IntTensor starts, int elements) {
        int n = starts.length() - 1;
        IntTensor columns = IntTensor.zeros(device, elements);
        device.forEach(n, row -> {
            int start = starts.get(row);
            int end = starts.get(row + 1);
            int stretch = n / (end - start);
            for (int k = start; k < end; k++) {
                columns.set(k, (k - start) * stretch + Data.scramble(3, k) % stretch);
            }
        });
        return columns;
    }
}
