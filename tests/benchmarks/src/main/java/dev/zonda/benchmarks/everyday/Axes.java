package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.IntTensor;
import dev.zonda.benchmarks.Data;

/** Sums, extrema, scans and sorts along one axis of a matrix. */
final class Axes {
    private Axes() {}

    static Job rowSumsLoop(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor out = FloatTensor.zeros(device, rows);
        return Job.loop(
                out,
                4.0 * (x.size() + rows),
                () -> device.forEach(rows, r -> {
                    float sum = 0;
                    for (int c = 0; c < columns; c++) {
                        sum += x.get(r, c);
                    }
                    out.set(r, sum);
                }));
    }

    static Job rowSumsTensors(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        return Job.expression(4.0 * (x.size() + sizes[0]), () -> x.sum(1));
    }

    static Job columnSumsLoop(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor out = FloatTensor.zeros(device, columns);
        return Job.loop(
                out,
                4.0 * (x.size() + columns),
                () -> device.forEach(columns, c -> {
                    float sum = 0;
                    for (int r = 0; r < rows; r++) {
                        sum += x.get(r, c);
                    }
                    out.set(c, sum);
                }));
    }

    static Job columnSumsTensors(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        return Job.expression(4.0 * (x.size() + sizes[1]), () -> x.sum(0));
    }

    static Job rowArgmaxLoop(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        IntTensor out = IntTensor.zeros(device, rows);
        return Job.loop(
                out,
                4.0 * (x.size() + rows),
                () -> device.forEach(rows, r -> {
                    int best = 0;
                    float largest = x.get(r, 0);
                    for (int c = 1; c < columns; c++) {
                        if (x.get(r, c) > largest) {
                            largest = x.get(r, c);
                            best = c;
                        }
                    }
                    out.set(r, best);
                }));
    }

    static Job rowArgmaxTensors(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        return Job.expression(4.0 * x.size() + 8.0 * sizes[0], () -> x.argmax(1));
    }

    static Job columnArgminLoop(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        IntTensor out = IntTensor.zeros(device, columns);
        return Job.loop(
                out,
                4.0 * (x.size() + columns),
                () -> device.forEach(columns, c -> {
                    int best = 0;
                    float least = Float.POSITIVE_INFINITY;
                    for (int r = 0; r < rows; r++) {
                        float value = x.get(r, c);
                        if (value < least) {
                            least = value;
                            best = r;
                        }
                    }
                    out.set(c, best);
                }));
    }

    static Job columnArgminTensors(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        return Job.expression(4.0 * x.size() + 8.0 * sizes[1], () -> x.argmin(0));
    }

    static Job rowScanLoop(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor out = FloatTensor.zeros(device, sizes);
        return Job.loop(
                out,
                8.0 * x.size(),
                () -> device.forEach(rows, r -> {
                    float sum = 0;
                    for (int c = 0; c < columns; c++) {
                        sum += x.get(r, c);
                        out.set(r, c, sum);
                    }
                }));
    }

    static Job rowScanTensors(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        return Job.expression(8.0 * x.size(), () -> x.cumsum(1));
    }

    static Job rowSortTensors(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        return Job.expression(0, () -> x.sort(1));
    }
}
