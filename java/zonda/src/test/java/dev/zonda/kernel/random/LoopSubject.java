package dev.zonda.kernel.random;

import dev.zonda.Device;
import dev.zonda.Inspection;
import dev.zonda.Kernel1D;
import dev.zonda.Kernel2D;
import dev.zonda.KernelOption;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A generated class with loops inside its kernel. */
public abstract class LoopSubject {
    /** How many results an iteration has, besides one for each turn. */
    static final int RESULTS = 6;

    private final int axes;
    private final boolean fast;

    /** With {@code fast}, the kernel's floats stay small whole numbers, so that no regrouping changes them. */
    protected LoopSubject(int axes, boolean fast) {
        this.axes = axes;
        this.fast = fast;
    }

    /** A {@link Kernel1D} over {@code h} rows, or a {@link Kernel2D} with {@code w} columns too. Loops take up to {@code n} turns. */
    protected abstract Object kernel(int h, int w, int n, float[] x, int[] y, float[] out);

    /** Says whether it threw. {@code ways} is told how the schedule runs the loops. */
    final boolean compare(long seed, Device plain, Consumer<String> ways) {
        Random random = new Random(seed * 0x9e3779b97f4a7c15L);
        int h = axes == 1 ? pick(random, 3, 37, 132) : pick(random, 5, 20, 68);
        int w = axes == 1 ? 1 : pick(random, 3, 36, 71);
        int n = axes == 1 ? pick(random, 0, 5, 33, 300, 520) : pick(random, 0, 7, 20, 41);
        float[] x = new float[(Math.max(h, w) + 8) * (n + 8)];
        for (int i = 0; i < x.length; i++) {
            x[i] = (random.nextInt(9) - 4) * (fast ? 1 : 0.173f);
        }
        int[] y = random.ints(x.length, 0, x.length).toArray();
        for (int bad = random.nextInt(4) == 0 ? 2 : 0; bad > 0; bad--) {
            y[h + random.nextInt(n + 1)] = -bad;
        }
        float[] expected = new float[h * w * (n + RESULTS)];
        Arrays.fill(expected, 1);
        float[] actual = expected.clone();
        Set<String> faults = onJvm(kernel(h, w, n, x, y, expected), h, w);

        Device device = fast ? plain.with(KernelOption.FAST_MATH) : plain;
        Object kernel = kernel(h, w, n, x, y, actual);
        Inspection seen =
                kernel instanceof Kernel1D rows ? device.inspect(h, rows) : device.inspect(h, w, (Kernel2D) kernel);
        String schedule = seen.schedule();
        ways.accept(Stream.of("team", "balance", "jam", "stage", "pack", "transpose")
                .filter(schedule::contains)
                .findAny()
                .orElse("alone"));
        if (schedule.contains("keep")) {
            ways.accept("keep");
        }
        if (seen.ir().contains("; reshaped")) {
            ways.accept("reshaped");
        }
        try {
            if (kernel instanceof Kernel1D rows) {
                device.forEach(h, rows);
            } else {
                device.forEach(h, w, (Kernel2D) kernel);
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            // Once the JVM has compiled a method, it may throw without a message.
            if (faults.contains(e.getMessage()) || faults.contains(null)) {
                return true;
            }
            throw new AssertionError(schedule + " threw " + e + ", and not one of " + faults, e);
        }
        if (!faults.isEmpty()) {
            throw new AssertionError(schedule + " threw nothing, and not one of " + faults);
        }
        for (int i = 0; i < actual.length; i++) {
            if (fast ? expected[i] != actual[i] : Float.compare(expected[i], actual[i]) != 0) {
                throw new AssertionError("with %s over %d by %d by %d, element %d is %s, and not %s"
                        .formatted(schedule, h, w, n, i, actual[i], expected[i]));
            }
        }
        return false;
    }

    private static int pick(Random random, int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** Gives the message of each iteration that throws. */
    private static Set<String> onJvm(Object kernel, int h, int w) {
        Set<String> faults = new HashSet<>();
        for (int i = 0; i < h * w; i++) {
            try {
                if (kernel instanceof Kernel1D rows) {
                    rows.run(i);
                } else {
                    ((Kernel2D) kernel).run(i / w, i % w);
                }
            } catch (ArrayIndexOutOfBoundsException e) {
                faults.add(e.getMessage());
            }
        }
        return faults;
    }
}
