package dev.zonda.tornado;

import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Writes the source of a task over two arrays of 64 or more. Its sequential code does anything to them, often to the few
 * elements that its conditions read. Its parallel loops are free of races, and do not throw.
 */
final class RandomTask {
    private static final String PARALLEL = "@uk.ac.manchester.tornado.api.annotations.Parallel";

    private final SplittableRandom random;
    private int names;

    private RandomTask(long seed) {
        random = new SplittableRandom(seed);
    }

    static String source(String className, long seed) {
        return """
                public class %s implements dev.zonda.tornado.Tasks.Body<int[], int[]> {
                public void apply(int[] a, int[] b) {
                int x = 1, y = a.length;
                int[] own = new int[8];
                int[] either = a;
                %s}}
                """.formatted(className, new RandomTask(seed).block(0, 7));
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private String block(int depth, int most) {
        return IntStream.range(0, 1 + random.nextInt(most))
                .mapToObj(index -> statement(depth) + "\n")
                .collect(Collectors.joining());
    }

    private String element() {
        return pick("a", "b", "a", "b", "either", "own") + "[" + pick("0", "1", "2", "x & 3", "y & 7") + "]";
    }

    private String number() {
        return switch (random.nextInt(8)) {
            case 0 -> pick("x", "y");
            case 1 -> "" + random.nextInt(4);
            case 2 -> "(" + number() + pick(" + ", " - ", " * ", " ^ ") + number() + ")";
            default -> element();
        };
    }

    private String condition() {
        return "(" + number() + " + x & " + pick("1", "2", "3", "6") + ") " + pick("==", "!=", "!=") + " 0";
    }

    private String statement(int depth) {
        String variable = pick("x", "y");
        return switch (random.nextInt(depth < 2 ? 16 : 10)) {
            case 0, 1 -> variable + " = " + number() + ";";
            case 2, 3 -> element() + pick(" = ", " += ") + number() + ";";
            case 4 ->
                pick(
                        "if (" + condition() + " && " + condition() + ") return;",
                        "either = " + condition() + " ? a : b;");
            case 5 ->
                pick(
                        "x = 100 / (" + number() + " & 15);",
                        "y = a[" + number() + " & 2047 >> 1];",
                        "x = dev.zonda.Atomics.add(b, 1, y);",
                        "if ((" + number() + " & 15) == 7) throw new IllegalStateException();");
            case 6, 7, 8, 9 -> parallelLoop();
            case 10, 11, 12 ->
                "if (" + condition() + ") {\n" + block(depth + 1, 3) + "}"
                        + pick("", " else {\n" + block(depth + 1, 2) + "}");
            default -> sequentialLoop(variable, depth);
        };
    }

    private String sequentialLoop(String variable, int depth) {
        String k = "k" + names++;
        String body = pick(
                variable + " += a[" + k + "];",
                "b[" + k + "] += " + variable + "; " + variable + " ^= b[" + k + " / 2];",
                "if ((a[" + k + "] + " + variable + " & 7) == 0) " + pick("break;", "return;") + " " + variable + "++;",
                "for (int m" + k + " = 0; m" + k + " < (b[" + k + "] & 3); m" + k + "++) " + variable + " += a[m" + k
                        + "];",
                variable + " = " + variable + " * 3 + " + k + ";",
                block(depth + 1, 2));
        String bound = pick("3", "20", "(" + number() + " & 31)");
        return "for (int " + k + " = 0; " + k + " < " + bound + "; " + k + "++) {\n" + body + "\n}";
    }

    private String parallelLoop() {
        boolean swapped = random.nextBoolean();
        String from = swapped ? "b" : "a";
        String to = swapped ? "a" : "b";
        String bound = pick("a.length", "(y & 63)", "(" + from + "[" + from + "[0] & 1] & 63)", "40");
        String value = pick("x", "y + i", "own[i & 7]", from + "[63 - (i & 63)] + x");
        String body = pick(
                to + "[i] += " + value + ";",
                to + "[i] = " + value + ";",
                to + "[0] += " + value + "; " + to + "[1] ^= i;",
                to + "[2] = Math.max(" + to + "[2], " + value + ");",
                "if (i < 8) for (" + PARALLEL + " int j = 0; j < 8; j++) " + to + "[8 * i + j] -= " + value + ";");
        if (random.nextInt(6) == 0) {
            return "for (%s int i = 0; i < (x & 7); i++) for (%1$s int j = 7; j >= (y & 7); j--) %s[8 * i + j] += %s;"
                    .formatted(PARALLEL, to, value);
        }
        String step = pick("++", " += 3");
        if (random.nextInt(4) == 0) {
            return "for (%s long n = 0; n < %s; n%s) { int i = (int) n; %s }".formatted(PARALLEL, bound, step, body);
        }
        return "for (%s int i = 0; i < %s%s; i%s) { %s }"
                .formatted(PARALLEL, pick("", "", "(long) "), bound, step, body);
    }
}
