package dev.zonda.benchmarks.gpu;

import dev.zonda.Atomics;
import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.IntTensor;
import dev.zonda.Tensor;
import dev.zonda.benchmarks.Data;
import dev.zonda.benchmarks.Measurement;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;

/** The obvious Java for each job, over tensors, with index checks on. {@code peers.cu} has the same in CUDA C. */
final class Workloads {
    /** {@code bytes} and {@code flops} are the least that the job takes, for the card's limit. */
    record Workload(Runnable run, Supplier<double[]> result, double bytes, DoubleSupplier flops) {
        Workload(Runnable run, Tensor result, double bytes, double flops) {
            this(run, () -> Measurement.samplesOf(result), bytes, () -> flops);
        }

        Measurement measure() {
            return Measurement.of(run, result);
        }
    }

    private final Device device;

    Workloads(Device device) {
        this.device = device;
    }

    Map<String, Supplier<Workload>> all() {
        Map<String, Supplier<Workload>> all = new LinkedHashMap<>();
        all.put("saxpy", () -> saxpy(1 << 28));
        all.put("sum", () -> sum(1 << 28));
        all.put("dot", () -> dot(1 << 28));
        all.put("histogram", () -> histogram(1 << 26));
        all.put("transpose", () -> transpose(1 << 14));
        all.put("stencil", () -> stencil(1 << 14));
        all.put("convolution", () -> convolution(1 << 14));
        all.put("black_scholes", () -> blackScholes(1 << 26));
        all.put("n_body", () -> nBody(1 << 17));
        all.put("mandelbrot", () -> mandelbrot(1 << 13));
        all.put("sparse", () -> sparse(1 << 22));
        all.put("softmax", () -> softmax(1 << 18, 1024));
        all.put("matmul", () -> matmul(4096));
        return all;
    }

    FloatTensor random(int n, int seed) {
        return random(n, seed, 0, 1);
    }

    private FloatTensor random(int n, int seed, float from, float span) {
        return Data.random(device, n, seed, from, span);
    }

    private IntTensor randomInts(int n, int bound) {
        return random(n, 1, 0, bound).toInt().copy();
    }

    private Workload saxpy(int n) {
        FloatTensor x = random(n, 1);
        FloatTensor y = random(n, 2);
        float a = 0.75f;
        return new Workload(() -> device.forEach(n, i -> y.set(i, a * x.get(i) + y.get(i))), y, 12.0 * n, 2.0 * n);
    }

    private Workload sum(int n) {
        FloatTensor x = random(n, 1);
        double[] total = new double[1];
        return new Workload(
                () -> total[0] = device.reduceFloat(n, 0, i -> x.get(i), (p, q) -> p + q),
                total::clone,
                4.0 * n,
                () -> n);
    }

    private Workload dot(int n) {
        FloatTensor x = random(n, 1);
        FloatTensor y = random(n, 2);
        double[] total = new double[1];
        Runnable run = () -> total[0] = device.reduceFloat(n, 0, i -> x.get(i) * y.get(i), (p, q) -> p + q);
        return new Workload(run, total::clone, 8.0 * n, () -> 2.0 * n);
    }

    private Workload histogram(int n) {
        IntTensor values = randomInts(n, 256);
        IntTensor counts = IntTensor.zeros(device, 256);
        return new Workload(() -> device.forEach(n, i -> Atomics.add(counts, values.get(i), 1)), counts, 4.0 * n, 0);
    }

    private Workload transpose(int n) {
        FloatTensor in = random(n * n, 1).reshape(n, n);
        FloatTensor out = FloatTensor.zeros(device, n, n);
        return new Workload(() -> device.forEach(n, n, (r, c) -> out.set(c, r, in.get(r, c))), out, 8.0 * n * n, 0);
    }

    private Workload stencil(int n) {
        FloatTensor in = random(n * n, 1).reshape(n, n);
        FloatTensor out = FloatTensor.zeros(device, n, n);
        Runnable run = () -> device.forEach(n, n, (r, c) -> {
            if (r > 0 && r < n - 1 && c > 0 && c < n - 1) {
                float around = in.get(r, c) + in.get(r, c - 1) + in.get(r, c + 1) + in.get(r - 1, c) + in.get(r + 1, c);
                out.set(r, c, 0.2f * around);
            }
        });
        return new Workload(run, out, 8.0 * n * n, 5.0 * n * n);
    }

    private Workload convolution(int n) {
        FloatTensor in = random(n * n, 1).reshape(n, n);
        FloatTensor weights = random(25, 2).reshape(5, 5);
        FloatTensor out = FloatTensor.zeros(device, n, n);
        Runnable run = () -> device.forEach(n, n, (r, c) -> {
            float sum = 0;
            for (int dy = -2; dy <= 2; dy++) {
                for (int dx = -2; dx <= 2; dx++) {
                    int y = Math.min(Math.max(r + dy, 0), n - 1);
                    int x = Math.min(Math.max(c + dx, 0), n - 1);
                    sum += weights.get(dy + 2, dx + 2) * in.get(y, x);
                }
            }
            out.set(r, c, sum);
        });
        return new Workload(run, out, 8.0 * n * n, 50.0 * n * n);
    }

    private static float normalBelow(float x) {
        float k = 1 / (1 + 0.2316419f * Math.abs(x));
        float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
        float tail = 0.3989423f * (float) Math.exp(-0.5f * x * x) * series;
        return x > 0 ? 1 - tail : tail;
    }

    private Workload blackScholes(int n) {
        FloatTensor price = random(n, 1, 0.5f, 1);
        FloatTensor strike = random(n, 2, 0.5f, 1);
        FloatTensor years = random(n, 3, 0.25f, 4);
        FloatTensor call = FloatTensor.zeros(device, n);
        FloatTensor put = FloatTensor.zeros(device, n);
        Runnable run = () -> device.forEach(n, i -> {
            float s = price.get(i);
            float k = strike.get(i);
            float t = years.get(i);
            float spread = 0.3f * (float) Math.sqrt(t);
            float d = ((float) Math.log(s / k) + 0.065f * t) / spread;
            float discounted = k * (float) Math.exp(-0.02f * t);
            float first = normalBelow(d);
            float second = normalBelow(d - spread);
            call.set(i, s * first - discounted * second);
            put.set(i, discounted * (1 - second) - s * (1 - first));
        });
        return new Workload(run, call, 20.0 * n, 60.0 * n);
    }

    private Workload nBody(int n) {
        FloatTensor x = random(n, 1);
        FloatTensor y = random(n, 2);
        FloatTensor z = random(n, 3);
        FloatTensor mass = random(n, 4);
        FloatTensor pull = FloatTensor.zeros(device, n);
        Runnable run = () -> device.forEach(n, i -> {
            float ax = 0;
            float ay = 0;
            float az = 0;
            for (int j = 0; j < n; j++) {
                float dx = x.get(j) - x.get(i);
                float dy = y.get(j) - y.get(i);
                float dz = z.get(j) - z.get(i);
                float inverse = 1 / (float) Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
                float scale = mass.get(j) * inverse * inverse * inverse;
                ax += dx * scale;
                ay += dy * scale;
                az += dz * scale;
            }
            pull.set(i, ax * ax + ay * ay + az * az);
        });
        return new Workload(run, pull, 20.0 * n, 20.0 * n * n);
    }

    private Workload mandelbrot(int n) {
        IntTensor turns = IntTensor.zeros(device, n, n);
        Runnable run = () -> device.forEach(n, n, (r, c) -> {
            float real = -2 + 2.5f * c / n;
            float imaginary = -1.25f + 2.5f * r / n;
            float x = 0;
            float y = 0;
            int turn = 0;
            for (; turn < 256 && x * x + y * y <= 4; turn++) {
                float next = x * x - y * y + real;
                y = 2 * x * y + imaginary;
                x = next;
            }
            turns.set(r, c, turn);
        });
        return new Workload(run, () -> Measurement.samplesOf(turns), 4.0 * n * n, () -> 8.0 * turns.sum());
    }

    /** Rows have 8 to 24 elements, in random columns. */
    private Workload sparse(int n) {
        int[] ends = new int[n + 1];
        for (int row = 0; row < n; row++) {
            ends[row + 1] = ends[row] + 8 + Data.scramble(4, row) % 17;
        }
        IntTensor starts = IntTensor.of(device, ends);
        IntTensor columns = randomInts(ends[n], n);
        FloatTensor values = random(ends[n], 2);
        FloatTensor x = random(n, 3);
        FloatTensor y = FloatTensor.zeros(device, n);
        Runnable run = () -> device.forEach(n, row -> {
            float sum = 0;
            for (int k = starts.get(row); k < starts.get(row + 1); k++) {
                sum += values.get(k) * x.get(columns.get(k));
            }
            y.set(row, sum);
        });
        return new Workload(run, y, 8.0 * ends[n] + 12.0 * n, 2.0 * ends[n]);
    }

    private Workload softmax(int rows, int n) {
        FloatTensor in = random(rows * n, 1, -4, 8).reshape(rows, n);
        FloatTensor out = FloatTensor.zeros(device, rows, n);
        Runnable run = () -> device.forEach(rows, row -> {
            float largest = Float.NEGATIVE_INFINITY;
            for (int c = 0; c < n; c++) {
                largest = Math.max(largest, in.get(row, c));
            }
            float sum = 0;
            for (int c = 0; c < n; c++) {
                sum += (float) Math.exp(in.get(row, c) - largest);
            }
            for (int c = 0; c < n; c++) {
                out.set(row, c, (float) Math.exp(in.get(row, c) - largest) / sum);
            }
        });
        return new Workload(run, out, 8.0 * rows * n, 7.0 * rows * n);
    }

    private Workload matmul(int n) {
        FloatTensor a = random(n * n, 1).reshape(n, n);
        FloatTensor b = random(n * n, 2).reshape(n, n);
        FloatTensor product = FloatTensor.zeros(device, n, n);
        Runnable run = () -> device.forEach(n, n, (r, c) -> {
            float sum = 0;
            for (int k = 0; k < n; k++) {
                sum += a.get(r, k) * b.get(k, c);
            }
            product.set(r, c, sum);
        });
        return new Workload(run, product, 12.0 * n * n, 2.0 * n * n * n);
    }
}
