package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.benchmarks.Data;

/** Stencils, convolutions and copies. */
final class Grids {
    private Grids() {}

    static Job stencil2d(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor out = FloatTensor.zeros(device, sizes);
        return Job.loop(
                out,
                8.0 * x.size(),
                () -> device.forEach(rows, columns, (r, c) -> {
                    if (r > 0 && r < rows - 1 && c > 0 && c < columns - 1) {
                        float around = x.get(r - 1, c) + x.get(r + 1, c) + x.get(r, c - 1) + x.get(r, c + 1);
                        out.set(r, c, 0.6f * x.get(r, c) + 0.1f * around);
                    }
                }));
    }

    static Job stencil3d(Device device, int[] sizes) {
        int planes = sizes[0];
        int rows = sizes[1];
        int columns = sizes[2];
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor out = FloatTensor.zeros(device, sizes);
        return Job.loop(
                out,
                8.0 * x.size(),
                () -> device.forEach(planes, rows, columns, (p, r, c) -> {
                    if (p > 0 && p < planes - 1 && r > 0 && r < rows - 1 && c > 0 && c < columns - 1) {
                        float around = x.get(p - 1, r, c)
                                + x.get(p + 1, r, c)
                                + x.get(p, r - 1, c)
                                + x.get(p, r + 1, c)
                                + x.get(p, r, c - 1)
                                + x.get(p, r, c + 1);
                        out.set(p, r, c, 0.4f * x.get(p, r, c) + 0.1f * around);
                    }
                }));
    }

    /** Filters of 3 by 3, with zeros beyond the edges. A kernel has three indices at most, so images and channels share one. */
    static Job convolution(Device device, int[] sizes) {
        int images = sizes[0];
        int inputs = sizes[1];
        int outputs = sizes[2];
        int side = sizes[3];
        FloatTensor in = Data.signed(device, 1, images * inputs, side, side);
        FloatTensor weights = Data.signed(device, 2, outputs * inputs, 3, 3);
        FloatTensor out = FloatTensor.zeros(device, images * outputs, side, side);
        return Job.loop(
                out,
                0,
                () -> device.forEach(images * outputs, side, side, (plane, r, c) -> {
                    int image = plane / outputs;
                    int output = plane % outputs;
                    float sum = 0;
                    for (int input = 0; input < inputs; input++) {
                        for (int dy = 0; dy < 3; dy++) {
                            for (int dx = 0; dx < 3; dx++) {
                                int y = r + dy - 1;
                                int x = c + dx - 1;
                                if (y >= 0 && y < side && x >= 0 && x < side) {
                                    sum += in.get(image * inputs + input, y, x)
                                            * weights.get(output * inputs + input, dy, dx);
                                }
                            }
                        }
                    }
                    out.set(plane, r, c, sum);
                }));
    }

    static Job transposeLoop(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor out = FloatTensor.zeros(device, columns, rows);
        return Job.loop(out, 8.0 * x.size(), () -> device.forEach(rows, columns, (r, c) -> out.set(c, r, x.get(r, c))));
    }

    static Job transposeTensors(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        return Job.expression(8.0 * x.size(), () -> x.transpose().copy());
    }

    static Job copy(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor out = FloatTensor.zeros(device, sizes);
        return Job.loop(out, 8.0 * x.size(), () -> device.forEach(x.length(), i -> out.set(i, x.get(i))));
    }
}
