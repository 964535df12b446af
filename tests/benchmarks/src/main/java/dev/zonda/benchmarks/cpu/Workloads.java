package dev.zonda.benchmarks.cpu;

import dev.zonda.Atomics;
import dev.zonda.Kernel1D;
import dev.zonda.Kernel2D;
import java.util.List;
import java.util.SplittableRandom;

/** The obvious Java for each job, on seeded random data. {@code workloads.cl} has the same in OpenCL C. */
final class Workloads {
    static final List<String> NAMES = List.of(
            "saxpy",
            "sum",
            "dot",
            "histogram",
            "transpose",
            "stencil",
            "convolution",
            "black_scholes",
            "n_body",
            "mandelbrot",
            "sparse",
            "softmax",
            "matmul");

    private final SplittableRandom random = new SplittableRandom(1);

    private Workloads() {}

    static Workload named(String name) {
        Workloads make = new Workloads();
        return switch (name) {
            case "saxpy" -> make.saxpy(1 << 24);
            case "sum" -> make.sum(1 << 24);
            case "dot" -> make.dot(1 << 24);
            case "histogram" -> make.histogram(1 << 22);
            case "transpose" -> make.transpose(2048);
            case "stencil" -> make.stencil(4096);
            case "convolution" -> make.convolution(2048);
            case "black_scholes" -> make.blackScholes(1 << 22);
            case "n_body" -> make.nBody(8192);
            case "mandelbrot" -> mandelbrot(1024);
            case "sparse" -> make.sparse(1 << 18);
            case "softmax" -> make.softmax(4096, 1024);
            case "matmul" -> make.matmul(768);
            default -> throw new IllegalArgumentException("No workload is named " + name + "; there are " + NAMES);
        };
    }

    static Workload blackScholesOf(int count) {
        return new Workloads().blackScholes(count);
    }

    private float[] floats(int count, float from, float to) {
        float[] values = new float[count];
        for (int i = 0; i < count; i++) {
            values[i] = random.nextFloat(from, to);
        }
        return values;
    }

    private Workload saxpy(int n) {
        float[] x = floats(n, 0, 1);
        float[] y = floats(n, 0, 1);
        float a = random.nextFloat();
        return Workload.over(n, i -> y[i] = a * x[i] + y[i], 1, y, x, a);
    }

    private Workload sum(int n) {
        float[] x = floats(n, 0, 1);
        return Workload.summing(n, i -> x[i], new float[Workload.PARTIALS], x, n);
    }

    private Workload dot(int n) {
        float[] x = floats(n, 0, 1);
        float[] y = floats(n, 0, 1);
        return Workload.summing(n, i -> x[i] * y[i], new float[Workload.PARTIALS], x, y, n);
    }

    private Workload histogram(int n) {
        int[] values = random.ints(n, 0, 256).toArray();
        int[] counts = new int[256];
        return Workload.over(n, i -> Atomics.add(counts, values[i], 1), 1, counts, values);
    }

    private Workload transpose(int n) {
        float[] in = floats(n * n, 0, 1);
        float[] out = new float[n * n];
        return Workload.overSquare(n, (r, c) -> out[c * n + r] = in[r * n + c], out, in, n);
    }

    private Workload stencil(int n) {
        float[] in = floats(n * n, 0, 1);
        float[] out = new float[n * n];
        Kernel2D kernel = (r, c) -> {
            if (r > 0 && r < n - 1 && c > 0 && c < n - 1) {
                int i = r * n + c;
                out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
            }
        };
        return Workload.overSquare(n, kernel, out, in, n);
    }

    private Workload convolution(int n) {
        float[] in = floats(n * n, 0, 1);
        float[] weights = floats(25, 0, 1);
        float[] out = new float[n * n];
        Kernel2D kernel = (r, c) -> {
            float sum = 0;
            for (int dy = -2; dy <= 2; dy++) {
                for (int dx = -2; dx <= 2; dx++) {
                    int y = Math.min(Math.max(r + dy, 0), n - 1);
                    int x = Math.min(Math.max(c + dx, 0), n - 1);
                    sum += weights[(dy + 2) * 5 + dx + 2] * in[y * n + x];
                }
            }
            out[r * n + c] = sum;
        };
        return Workload.overSquare(n, kernel, out, in, weights, n);
    }

    private static float normalBelow(float x) {
        float k = 1 / (1 + 0.2316419f * Math.abs(x));
        float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
        float tail = 0.3989423f * (float) Math.exp(-0.5f * x * x) * series;
        return x > 0 ? 1 - tail : tail;
    }

    private Workload blackScholes(int n) {
        float[] price = floats(n, 0.5f, 1.5f);
        float[] strike = floats(n, 0.5f, 1.5f);
        float[] years = floats(n, 0.25f, 5);
        float[] call = new float[n];
        float[] put = new float[n];
        Kernel1D kernel = i -> {
            float spread = 0.3f * (float) Math.sqrt(years[i]);
            float d = ((float) Math.log(price[i] / strike[i]) + 0.065f * years[i]) / spread;
            float discounted = strike[i] * (float) Math.exp(-0.02f * years[i]);
            float first = normalBelow(d);
            float second = normalBelow(d - spread);
            call[i] = price[i] * first - discounted * second;
            put[i] = discounted * (1 - second) - price[i] * (1 - first);
        };
        return Workload.over(n, kernel, 2, call, put, price, strike, years);
    }

    private Workload nBody(int n) {
        float[] x = floats(n, 0, 1);
        float[] y = floats(n, 0, 1);
        float[] z = floats(n, 0, 1);
        float[] mass = floats(n, 0, 1);
        float[] pull = new float[n];
        Kernel1D kernel = i -> {
            float ax = 0;
            float ay = 0;
            float az = 0;
            for (int j = 0; j < n; j++) {
                float dx = x[j] - x[i];
                float dy = y[j] - y[i];
                float dz = z[j] - z[i];
                float inverse = 1 / (float) Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
                float scale = mass[j] * inverse * inverse * inverse;
                ax += dx * scale;
                ay += dy * scale;
                az += dz * scale;
            }
            pull[i] = ax * ax + ay * ay + az * az;
        };
        return Workload.over(n, kernel, 1, pull, x, y, z, mass, n);
    }

    private static Workload mandelbrot(int n) {
        int[] turns = new int[n * n];
        Kernel2D kernel = (r, c) -> {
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
            turns[r * n + c] = turn;
        };
        return Workload.overSquare(n, kernel, turns, n);
    }

    /** Rows have 8 to 24 elements, in random columns. */
    private Workload sparse(int n) {
        int[] starts = new int[n + 1];
        for (int row = 0; row < n; row++) {
            starts[row + 1] = starts[row] + random.nextInt(8, 25);
        }
        int[] columns = random.ints(starts[n], 0, n).toArray();
        float[] values = floats(starts[n], 0, 1);
        float[] x = floats(n, 0, 1);
        float[] y = new float[n];
        Kernel1D kernel = row -> {
            float sum = 0;
            for (int k = starts[row]; k < starts[row + 1]; k++) {
                sum += values[k] * x[columns[k]];
            }
            y[row] = sum;
        };
        return Workload.over(n, kernel, 1, y, starts, columns, values, x);
    }

    private Workload softmax(int rows, int n) {
        float[] in = floats(rows * n, -4, 4);
        float[] out = new float[rows * n];
        Kernel1D kernel = row -> {
            float largest = Float.NEGATIVE_INFINITY;
            for (int c = 0; c < n; c++) {
                largest = Math.max(largest, in[row * n + c]);
            }
            float sum = 0;
            for (int c = 0; c < n; c++) {
                sum += (float) Math.exp(in[row * n + c] - largest);
            }
            for (int c = 0; c < n; c++) {
                out[row * n + c] = (float) Math.exp(in[row * n + c] - largest) / sum;
            }
        };
        return Workload.over(rows, kernel, 1, out, in, n);
    }

    private Workload matmul(int n) {
        float[] a = floats(n * n, 0, 1);
        float[] b = floats(n * n, 0, 1);
        float[] product = new float[n * n];
        Kernel2D kernel = (r, c) -> {
            float sum = 0;
            for (int k = 0; k < n; k++) {
                sum += a[r * n + k] * b[k * n + c];
            }
            product[r * n + c] = sum;
        };
        return Workload.overSquare(n, kernel, product, a, b, n);
    }
}
