package dev.zonda.benchmarks.cpu;

import com.aparapi.Kernel;
import java.util.Iterator;

/** The jobs of {@link Workloads}, written for Aparapi. */
final class AparapiKernels {
    private final Iterator<Object> arguments;

    private AparapiKernels(Workload workload) {
        arguments = workload.arguments().iterator();
    }

    static Kernel named(String name, Workload workload) {
        AparapiKernels a = new AparapiKernels(workload);
        return switch (name) {
            case "saxpy" -> saxpy(a.next(), a.next(), a.next());
            case "sum" -> sum(a.next(), a.next(), a.next());
            case "dot" -> dot(a.next(), a.next(), a.next(), a.next());
            case "histogram" -> histogram(a.next(), a.next());
            case "transpose" -> transpose(a.next(), a.next(), a.next());
            case "stencil" -> stencil(a.next(), a.next(), a.next());
            case "convolution" -> convolution(a.next(), a.next(), a.next(), a.next());
            case "black_scholes" -> blackScholes(a.next(), a.next(), a.next(), a.next(), a.next());
            case "n_body" -> nBody(a.next(), a.next(), a.next(), a.next(), a.next(), a.next());
            case "mandelbrot" -> mandelbrot(a.next(), a.next());
            case "sparse" -> sparse(a.next(), a.next(), a.next(), a.next(), a.next());
            case "softmax" -> softmax(a.next(), a.next(), a.next());
            case "matmul" -> matmul(a.next(), a.next(), a.next(), a.next());
            default -> throw new IllegalArgumentException(name);
        };
    }

    @SuppressWarnings("unchecked")
    private <T> T next() {
        return (T) arguments.next();
    }

    private static Kernel saxpy(float[] y, float[] x, float a) {
        return new Kernel() {
            @Override
            public void run() {
                int i = getGlobalId();
                y[i] = a * x[i] + y[i];
            }
        };
    }

    private static Kernel sum(float[] sums, float[] x, int n) {
        return new Kernel() {
            @Override
            public void run() {
                int stretch = n / getNumGroups();
                int first = getGroupId() * stretch + getLocalId();
                float sum = 0;
                for (int k = 0; k < stretch; k += Workload.LANES) {
                    sum += x[first + k];
                }
                sums[getGlobalId()] = sum;
            }
        };
    }

    private static Kernel dot(float[] sums, float[] x, float[] y, int n) {
        return new Kernel() {
            @Override
            public void run() {
                int stretch = n / getNumGroups();
                int first = getGroupId() * stretch + getLocalId();
                float sum = 0;
                for (int k = 0; k < stretch; k += Workload.LANES) {
                    sum += x[first + k] * y[first + k];
                }
                sums[getGlobalId()] = sum;
            }
        };
    }

    private static Kernel histogram(int[] counts, int[] values) {
        return new Kernel() {
            @Override
            public void run() {
                atomicAdd(counts, values[getGlobalId()], 1);
            }
        };
    }

    private static Kernel transpose(float[] out, float[] in, int n) {
        return new Kernel() {
            @Override
            public void run() {
                int c = getGlobalId(0);
                int r = getGlobalId(1);
                out[c * n + r] = in[r * n + c];
            }
        };
    }

    private static Kernel stencil(float[] out, float[] in, int n) {
        return new Kernel() {
            @Override
            public void run() {
                int c = getGlobalId(0);
                int r = getGlobalId(1);
                if (r > 0 && r < n - 1 && c > 0 && c < n - 1) {
                    int i = r * n + c;
                    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
                }
            }
        };
    }

    private static Kernel convolution(float[] out, float[] in, float[] weights, int n) {
        return new Kernel() {
            @Override
            public void run() {
                int c = getGlobalId(0);
                int r = getGlobalId(1);
                float sum = 0;
                for (int dy = -2; dy <= 2; dy++) {
                    for (int dx = -2; dx <= 2; dx++) {
                        int y = min(max(r + dy, 0), n - 1);
                        int x = min(max(c + dx, 0), n - 1);
                        sum += weights[(dy + 2) * 5 + dx + 2] * in[y * n + x];
                    }
                }
                out[r * n + c] = sum;
            }
        };
    }

    private static Kernel blackScholes(float[] call, float[] put, float[] price, float[] strike, float[] years) {
        return new Kernel() {
            @Override
            public void run() {
                int i = getGlobalId();
                float spread = 0.3f * sqrt(years[i]);
                float d = (log(price[i] / strike[i]) + 0.065f * years[i]) / spread;
                float discounted = strike[i] * exp(-0.02f * years[i]);
                float first = normalBelow(d);
                float second = normalBelow(d - spread);
                call[i] = price[i] * first - discounted * second;
                put[i] = discounted * (1 - second) - price[i] * (1 - first);
            }

            float normalBelow(float x) {
                float k = 1 / (1 + 0.2316419f * abs(x));
                float series =
                        k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
                float tail = 0.3989423f * exp(-0.5f * x * x) * series;
                return x > 0 ? 1 - tail : tail;
            }
        };
    }

    private static Kernel nBody(float[] pull, float[] x, float[] y, float[] z, float[] mass, int n) {
        return new Kernel() {
            @Override
            public void run() {
                int i = getGlobalId();
                float ax = 0;
                float ay = 0;
                float az = 0;
                for (int j = 0; j < n; j++) {
                    float dx = x[j] - x[i];
                    float dy = y[j] - y[i];
                    float dz = z[j] - z[i];
                    float inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
                    float scale = mass[j] * inverse * inverse * inverse;
                    ax += dx * scale;
                    ay += dy * scale;
                    az += dz * scale;
                }
                pull[i] = ax * ax + ay * ay + az * az;
            }
        };
    }

    private static Kernel mandelbrot(int[] turns, int n) {
        return new Kernel() {
            @Override
            public void run() {
                int c = getGlobalId(0);
                int r = getGlobalId(1);
                float real = -2 + 2.5f * c / n;
                float imag = -1.25f + 2.5f * r / n;
                float x = 0;
                float y = 0;
                int turn = 0;
                for (; turn < 256 && x * x + y * y <= 4; turn++) {
                    float next = x * x - y * y + real;
                    y = 2 * x * y + imag;
                    x = next;
                }
                turns[r * n + c] = turn;
            }
        };
    }

    private static Kernel sparse(float[] y, int[] starts, int[] columns, float[] values, float[] x) {
        return new Kernel() {
            @Override
            public void run() {
                int row = getGlobalId();
                float sum = 0;
                for (int k = starts[row]; k < starts[row + 1]; k++) {
                    sum += values[k] * x[columns[k]];
                }
                y[row] = sum;
            }
        };
    }

    private static Kernel softmax(float[] out, float[] in, int n) {
        return new Kernel() {
            @Override
            public void run() {
                int row = getGlobalId();
                float largest = -Float.MAX_VALUE;
                for (int c = 0; c < n; c++) {
                    largest = max(largest, in[row * n + c]);
                }
                float sum = 0;
                for (int c = 0; c < n; c++) {
                    sum += exp(in[row * n + c] - largest);
                }
                for (int c = 0; c < n; c++) {
                    out[row * n + c] = exp(in[row * n + c] - largest) / sum;
                }
            }
        };
    }

    private static Kernel matmul(float[] product, float[] a, float[] b, int n) {
        return new Kernel() {
            @Override
            public void run() {
                int c = getGlobalId(0);
                int r = getGlobalId(1);
                float sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += a[r * n + k] * b[k * n + c];
                }
                product[r * n + c] = sum;
            }
        };
    }
}
