package dev.zonda.kernel.random;

import java.util.Random;

/** Writes a {@link LoopSubject}. Each iteration writes only its own stretch of {@code out}, which starts at {@code own}. */
final class LoopGenerator {
    private static final String[] ON_DATA = {"v > 0", "k % 3 != 1", "x[k] < 0"};
    private static final String[] ON_INDICES = {
        "k * 0.9f > 2.5f", "!(k + 0.25f * c < r)", "k == 2", "k + c >= w || r < k", "(k - r) * 0.5 <= c"
    };

    private final Random random;
    private final StringBuilder body = new StringBuilder();
    private final int axes;
    private final boolean fast;
    /** Whether the loops keep to what a product of matrices would do. */
    private final boolean regular;
    /** Whether most of them pass over the same row. */
    private final boolean passes;

    private LoopGenerator(long seed) {
        random = new Random(seed * 0x9e3779b97f4a7c15L);
        axes = random.nextInt(3) == 0 ? 2 : 1;
        fast = random.nextInt(3) == 0;
        regular = axes == 2 && random.nextInt(4) > 0;
        passes = !regular && random.nextBoolean();
    }

    static String className(long seed) {
        return "Loops" + seed;
    }

    static String source(long seed) {
        LoopGenerator it = new LoopGenerator(seed);
        for (int count = it.regular ? 1 : (it.passes ? 2 : 1) + it.random.nextInt(3); count > 0; count--) {
            it.piece();
        }
        return """
                import dev.zonda.*;
                import dev.zonda.kernel.random.*;
                public final class %1$s extends LoopSubject {
                    public %1$s() { super(%2$d, %3$b); }
                    protected Object kernel(int h, int w, int n, float[] x, int[] y, float[] out) {
                        return %4$s
                            int own = (r * w + c) * (n + %5$d), count = r, at = -1, most = 1, walker = c;
                            float sum = x[c], best = x[r];
                            long bits = 3;
                %6$s
                            out[own + n] += sum;
                            out[own + n + 1] = best;
                            out[own + n + 2] = count %% 9973 + at * 7 + most * 3;
                            out[own + n + 3] = bits %% 9973 + walker;
                        };
                    }
                }
                """.formatted(
                        className(seed),
                        it.axes,
                        it.fast,
                        it.axes == 1 ? "(Kernel1D) r -> { int c = 0;" : "(Kernel2D) (r, c) -> {",
                        LoopSubject.RESULTS,
                        it.body);
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private void line(String text) {
        body.append(text).append('\n');
    }

    private void piece() {
        switch (random.nextInt(regular ? 1 : 12)) {
            case 1 -> {
                line("if (" + pick("r % 3 != 0", "x[r] > 0", "n > 4") + ") {");
                loop("0");
                line("}");
            }
            case 2, 3 -> {
                line("for (int j = 0; j < h % 11; j++) { float part = 0; int size = j;");
                line("for (int k = 0; k < n; k++) { part += " + element("j")
                        + " * x[j * n + k]; size ^= (int) x[k] + k; }");
                line(pick("if (part > best) { best = part; at = j; }", "sum += part;", "out[own + n + 4] += part;"));
                line("count += size; }");
            }
            case 4 -> {
                line("for (int j = 0; j < h % 4; j++) {");
                loop("j");
                line("}");
            }
            case 5 -> {
                line(pick("out[own] = r;", "sum -= out[own + n / 2];", "if (r % 7 == 2) return;", "count += y[y[r]];"));
                loop("0");
            }
            default -> loop("0");
        }
    }

    private void loop(String outer) {
        String first = regular ? pick("0", "0", "1") : pick("0", "0", "0", "0", "1", "r % 3");
        String test = regular || random.nextInt(3) > 0
                ? pick("< n", "< n", "<= n - 1")
                : pick("< r % (n + 1)", "< y[r] % (n + 1)");
        line("for (int k = " + (isPass() ? "0; k < n" : first + "; k " + test) + "; k++) {");
        if (random.nextInt(4) == 0) {
            line("if (" + pick(ON_INDICES) + ") continue;");
        }
        line("float v = " + element(outer) + pick("", " * " + element(outer), " - " + element(outer)) + ";");
        for (int count = 1 + random.nextInt(2); count > 0; count--) {
            String statement = regular || random.nextInt(passes ? 2 : 4) > 0 ? carrying() : storing();
            line(random.nextInt(5) == 0 ? "if (" + pick(ON_DATA) + ") { " + statement + " }" : statement);
        }
        line("}");
    }

    private boolean isPass() {
        return passes && random.nextInt(8) > 0;
    }

    private String element(String outer) {
        if (isPass()) {
            return pick(
                    "x[r * n + k]",
                    "x[r * n + k]",
                    "x[y[r * n + k] & 63]",
                    "(y[r * n + k] / (r + 1) > 9 ? x[y[r * n + k] / (r + 1) & 7] : 1)",
                    "x[y[r * n + k] / (r + 1) & 7]",
                    random.nextInt(4) == 0 ? "x[y[r * n + k]]" : "x[k * h + r]",
                    fast ? "((int) out[own + k] % 3)" : "out[own + k] / 3",
                    "((int) (x[r * n + k] * 99) / (r % 5 + 7))",
                    "(k % 5 > 1 ? (int) (x[r * n + k] * 99) / (r % 5 + 7) : 1)");
        }
        if (regular) {
            return pick("x[r * n + k]", "x[k * h + r]", "x[c * n + k]", "x[k * w + c]", "x[c * n + k]", "x[k]");
        }
        return random.nextInt(8) == 0
                ? "x[y[k + r]]"
                : pick("x[r * n + k]", "x[r * n + k]", "x[k * h + r]", "x[k * w + c]", "x[k + " + outer + "]");
    }

    private String carrying() {
        if (isPass()) {
            return pick("sum += v;", "best = Math.max(best, v);", "count += (int) (v * 9);");
        }
        return pick(
                "sum += v;",
                "sum += v;",
                "sum -= v * 2;",
                "sum = Math.fma(v, x[k], sum);",
                "sum += v * 2.0;",
                "best = Math.max(best, v);",
                "if (v > best) { best = v; at = k; }",
                "if (v <= best) { best = v; at = k; }",
                "if (!(v < best)) { best = v; at = k; }",
                "if ((int) (v * 9) > most) { most = (int) (v * 9); at = k; }",
                "if ((int) (v * 9) >= most) { most = (int) (v * 9); at = k; }",
                "most = Math.min(most, (int) (v * 9));",
                "count += v > 0 ? 2 : 1;",
                "count = count * 31 + (int) (v * 9);",
                "bits ^= (long) k << (int) (v * 9);",
                "walker += 3; count += walker;",
                "out[own + n + 5] += v;");
    }

    private String storing() {
        if (isPass()) {
            return pick("out[own + k] = v;", "out[own + k] += v;", "sum += v; out[own + k] = sum;");
        }
        return pick(
                "out[own + k] = v;",
                "out[own + k] += v;",
                "sum += v; out[own + k] = sum;",
                "out[own + k] = v + " + (fast ? "most;" : "best;"),
                "count += (int) out[own + k];",
                "out[own + k + 1] = out[own + k] - v;",
                "out[own + n - 1 - k] = v;");
    }
}
