package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.Kernel2D;
import dev.zonda.benchmarks.Data;

/** Products of matrices and vectors. As in BLAS, N marks an operand that is read as it is, and T one that is transposed. */
final class Products {
    private Products() {}

    static Job matvec(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor a = Data.signed(device, 1, sizes);
        FloatTensor x = Data.signed(device, 2, columns);
        FloatTensor out = FloatTensor.zeros(device, rows);
        return Job.loop(
                out,
                4.0 * (a.size() + rows + columns),
                () -> device.forEach(rows, r -> {
                    float sum = 0;
                    for (int c = 0; c < columns; c++) {
                        sum += a.get(r, c) * x.get(c);
                    }
                    out.set(r, sum);
                }));
    }

    static Job vecmat(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor a = Data.signed(device, 1, sizes);
        FloatTensor x = Data.signed(device, 2, rows);
        FloatTensor out = FloatTensor.zeros(device, columns);
        return Job.loop(
                out,
                4.0 * (a.size() + rows + columns),
                () -> device.forEach(columns, c -> {
                    float sum = 0;
                    for (int r = 0; r < rows; r++) {
                        sum += x.get(r) * a.get(r, c);
                    }
                    out.set(c, sum);
                }));
    }

    static Job matmulNn(Device device, int[] sizes) {
        return matmul(device, sizes, false, false, (a, b, out, depth) -> (r, c) -> {
            float sum = 0;
            for (int k = 0; k < depth; k++) {
                sum += a.get(r, k) * b.get(k, c);
            }
            out.set(r, c, sum);
        });
    }

    static Job matmulNt(Device device, int[] sizes) {
        return matmul(device, sizes, false, true, (a, b, out, depth) -> (r, c) -> {
            float sum = 0;
            for (int k = 0; k < depth; k++) {
                sum += a.get(r, k) * b.get(c, k);
            }
            out.set(r, c, sum);
        });
    }

    static Job matmulTn(Device device, int[] sizes) {
        return matmul(device, sizes, true, false, (a, b, out, depth) -> (r, c) -> {
            float sum = 0;
            for (int k = 0; k < depth; k++) {
                sum += a.get(k, r) * b.get(k, c);
            }
            out.set(r, c, sum);
        });
    }

    static Job matmulTt(Device device, int[] sizes) {
        return matmul(device, sizes, true, true, (a, b, out, depth) -> (r, c) -> {
            float sum = 0;
            for (int k = 0; k < depth; k++) {
                sum += a.get(k, r) * b.get(c, k);
            }
            out.set(r, c, sum);
        });
    }

    private interface Product {
        Kernel2D of(FloatTensor a, FloatTensor b, FloatTensor out, int depth);
    }

    private static Job matmul(Device device, int[] sizes, boolean turnsA, boolean turnsB, Product product) {
        int rows = sizes[0];
        int columns = sizes[1];
        int depth = sizes[2];
        FloatTensor a = turnsA ? Data.signed(device, 1, depth, rows) : Data.signed(device, 1, rows, depth);
        FloatTensor b = turnsB ? Data.signed(device, 2, columns, depth) : Data.signed(device, 2, depth, columns);
        FloatTensor out = FloatTensor.zeros(device, rows, columns);
        return Job.loop(out, 0, () -> device.forEach(rows, columns, product.of(a, b, out, depth)));
    }
}
