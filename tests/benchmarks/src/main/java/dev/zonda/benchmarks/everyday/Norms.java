package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.benchmarks.Data;

/** Reductions with element-wise work round them. */
final class Norms {
    private static final float EPSILON = 1e-5f;

    private Norms() {}

    static Job softmaxLoop(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor out = FloatTensor.zeros(device, sizes);
        return Job.loop(
                out,
                8.0 * x.size(),
                () -> device.forEach(rows, r -> {
                    float largest = Float.NEGATIVE_INFINITY;
                    for (int c = 0; c < columns; c++) {
                        largest = Math.max(largest, x.get(r, c));
                    }
                    float sum = 0;
                    for (int c = 0; c < columns; c++) {
                        sum += (float) Math.exp(x.get(r, c) - largest);
                    }
                    for (int c = 0; c < columns; c++) {
                        out.set(r, c, (float) Math.exp(x.get(r, c) - largest) / sum);
                    }
                }));
    }

    static Job softmaxTensors(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        return Job.expression(8.0 * x.size(), () -> {
            FloatTensor e = x.sub(x.max(1).unsqueeze(1)).exp();
            return e.div(e.sum(1).unsqueeze(1));
        });
    }

    static Job layerNormLoop(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor gain = Data.signed(device, 2, columns);
        FloatTensor bias = Data.signed(device, 3, columns);
        FloatTensor out = FloatTensor.zeros(device, sizes);
        return Job.loop(
                out,
                8.0 * x.size(),
                () -> device.forEach(rows, r -> {
                    float sum = 0;
                    for (int c = 0; c < columns; c++) {
                        sum += x.get(r, c);
                    }
                    float mean = sum / columns;
                    float squares = 0;
                    for (int c = 0; c < columns; c++) {
                        float centred = x.get(r, c) - mean;
                        squares += centred * centred;
                    }
                    float scale = 1 / (float) Math.sqrt(squares / columns + EPSILON);
                    for (int c = 0; c < columns; c++) {
                        out.set(r, c, (x.get(r, c) - mean) * scale * gain.get(c) + bias.get(c));
                    }
                }));
    }

    static Job layerNormTensors(Device device, int[] sizes) {
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor gain = Data.signed(device, 2, sizes[1]);
        FloatTensor bias = Data.signed(device, 3, sizes[1]);
        return Job.expression(8.0 * x.size(), () -> {
            FloatTensor centred = x.sub(x.mean(1).unsqueeze(1));
            FloatTensor deviation = centred.mul(centred).mean(1).add(EPSILON).sqrt();
            return centred.div(deviation.unsqueeze(1)).mul(gain).add(bias);
        });
    }

    static Job rmsNormLoop(Device device, int[] sizes) {
        int rows = sizes[0];
        int columns = sizes[1];
        FloatTensor x = Data.signed(device, 1, sizes);
        FloatTensor gain = Data.signed(device, 2, columns);
        FloatTensor out = FloatTensor.zeros(device, sizes);
        return Job.loop(
                out,
                8.0 * x.size(),
                () -> device.forEach(rows, r -> {
                    float squares = 0;
                    for (int c = 0; c < columns; c++) {
                        squares += x.get(r, c) * x.get(r, c);
                    }
                    float scale = 1 / (float) Math.sqrt(squares / columns + EPSILON);
                    for (int c = 0; c < columns; c++) {
                        out.set(r, c, x.get(r, c) * scale * gain.get(c));
                    }
                }));
    }

    /** The reductions take turns at the two axes, so that no row can run through all the steps alone. */
    static Job smallSteps(Device device, int[] sizes) {
        FloatTensor start = Data.signed(device, 1, sizes[0], sizes[1]);
        FloatTensor drift = Data.signed(device, 2, sizes[0], sizes[1]);
        int steps = sizes[2];
        return Job.expression(0, () -> {
            FloatTensor x = start;
            for (int step = 0; step < steps; step++) {
                x = x.add(drift.mul(0.1f));
                x = x.sub(x.mean(1).unsqueeze(1));
                x = x.div(x.mul(x).mean(0).sqrt());
            }
            return x;
        });
    }
}
