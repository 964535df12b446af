package dev.zonda.kernel.random;

import java.util.Random;

/**
 * Writes a {@link LoopSubject} whose range has other axes than its work: it takes its index apart, or loops over what could
 * be an axis. Some of those loops need their order. An iteration writes only its own elements, as a row or as a column.
 */
final class ShapeGenerator {
    private final Random random;
    private final StringBuilder body = new StringBuilder();
    private final int axes;
    private final boolean inColumns;

    private ShapeGenerator(long seed) {
        random = new Random(seed * 0x9e3779b97f4a7c15L);
        axes = random.nextInt(3) == 0 ? 2 : 1;
        inColumns = random.nextInt(3) == 0;
    }

    static String className(long seed) {
        return "Shapes" + seed;
    }

    static String source(long seed) {
        ShapeGenerator it = new ShapeGenerator(seed);
        it.start();
        for (int count = it.random.nextInt(5) == 0 ? 2 : 1; count > 0; count--) {
            it.piece();
        }
        return """
                import dev.zonda.*;
                import dev.zonda.kernel.random.*;
                public final class %1$s extends LoopSubject {
                    public %1$s() { super(%2$d, false); }
                    protected Object kernel(int h, int w, int n, float[] x, int[] y, float[] out) {
                        int twelfth = Math.max(1, h / 12), twice = 2 * twelfth, minus = -1;
                        return %3$s
                %4$s
                        };
                    }
                }
                """.formatted(
                        className(seed),
                        it.axes,
                        it.axes == 1 ? "(Kernel1D) r -> { int c = 0;" : "(Kernel2D) (r, c) -> {",
                        it.body);
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private void line(String text) {
        body.append(text).append('\n');
    }

    private String own(String place) {
        return inColumns
                ? "out[(" + place + ") * h * w + cell]"
                : "out[cell * (n + " + LoopSubject.RESULTS + ") + " + place + "]";
    }

    private String divisor() {
        return pick("twelfth", "twelfth", "twelfth", "twice", "(twelfth * 3)", "4", "12", "5", "minus");
    }

    private void start() {
        line("int cell = " + pick("r * w + c", "c * h + r") + ", next = 0;");
        line("float t = x[r];");
        for (int count = random.nextInt(4); count > 0; count--) {
            String part = pick("r / %s", "r %% %s", "r / %s %% %s", "r %% %s / %s", "r - r / %1$s * %1$s");
            line("t = t * 3 + " + part.formatted(divisor(), divisor()) + ";");
        }
        if (random.nextInt(5) == 0) {
            line("if (" + pick("r % 7 == 2", "x[r] > 0.3f", "n < 6") + ") return;");
        }
    }

    private void piece() {
        switch (random.nextInt(8)) {
            case 0 -> line(own("0") + " = t + " + pick("x[c]", "x[(c * h + r) % 64]") + ";");
            case 1, 2 -> {
                line("for (int j = 0; j < h % 5; j++) { " + pick("", "t += x[j];", "t = " + own("2") + ";"));
                loop("j");
                line("}");
            }
            default -> loop("0");
        }
    }

    private void loop(String outer) {
        line("for (int k = "
                + pick(
                        "0; k < n; k++",
                        "0; k < n; k++",
                        "1; k <= n - 1; k++",
                        "0; k < 5; k++",
                        "n - 1; k >= 0; k--",
                        "n; k > r % 3; k--")
                + ") {");
        line("float v = t * "
                + pick("x[r * n + k]", "x[k * h + r]", "x[k + " + outer + "]", "x[k * w + c]", "x[y[k + r]]") + ";");
        if (random.nextInt(3) == 0) {
            line("for (int i = 0; i < h % 6; i++) { "
                    + pick("v += x[r + i] * x[i * n + k];", own("k") + " += x[i + k];") + " }");
        }
        if (random.nextInt(6) == 0) {
            line("if (v > 0) " + pick("continue;", "continue;", "break;", "return;"));
        }
        line(pick(
                own("k") + " = v;",
                own("k") + " = v;",
                own("k") + " += v;",
                own("k") + " += v;",
                own("n + 4 - k") + " = v;",
                own("k / 2") + " += v;",
                own("1") + " = v;",
                own("k + 1") + " = " + own("k") + " * 0.5f - v;",
                own("k") + " = " + own("k + 1") + " * 0.5f - v;",
                own("k + 1") + " = v; " + own("k + 1") + " += " + own("k") + ";",
                own("k") + " = t += x[k];",
                own("k") + " = v + next++;"));
        line("}");
    }
}
