package dev.zonda.benchmarks.cpu;

import dev.zonda.Device;
import dev.zonda.FloatElement;
import dev.zonda.Kernel1D;
import dev.zonda.Kernel2D;
import java.lang.reflect.Array;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * One job, as each peer runs it.
 *
 * @param range the work-items that OpenCL runs, along x and y
 * @param arguments the OpenCL kernel's: the very arrays that the Java works on, and numbers
 * @param results how many of the first arguments are written
 */
record Workload(long[] range, List<Object> arguments, int results, Consumer<Device> onDevice, Runnable onStream) {
    /** OpenCL leaves this many partial sums of a reduction, in groups of {@link #LANES}. */
    static final int PARTIALS = 1024;

    static final int LANES = 16;

    static Workload over(int count, Kernel1D kernel, int results, Object... arguments) {
        return new Workload(
                new long[] {count},
                List.of(arguments),
                results,
                device -> device.forEach(count, kernel),
                () -> IntStream.range(0, count).parallel().forEach(kernel::run));
    }

    static Workload overSquare(int side, Kernel2D kernel, Object... arguments) {
        return new Workload(
                new long[] {side, side},
                List.of(arguments),
                1,
                device -> device.forEach(side, side, kernel),
                () -> IntStream.range(0, side).parallel().forEach(row -> {
                    for (int column = 0; column < side; column++) {
                        kernel.run(row, column);
                    }
                }));
    }

    /** The sum is that of the first argument's elements. */
    static Workload summing(int count, FloatElement element, Object... arguments) {
        float[] sums = (float[]) arguments[0];
        return new Workload(
                new long[] {PARTIALS},
                List.of(arguments),
                1,
                device -> sums[0] = device.reduceFloat(count, 0f, element, Float::sum),
                () -> sums[0] = (float) IntStream.range(0, count)
                        .parallel()
                        .mapToDouble(element::at)
                        .reduce(0, Double::sum));
    }

    boolean isSum() {
        return range[0] == PARTIALS && range.length == 1 && Array.getLength(arguments.get(0)) == PARTIALS;
    }

    /** Throws unless this has the results of {@code expected}, but for rounding and for this share of them. */
    void requireResultsOf(Workload expected, double excused) {
        for (int number = 0; number < results; number++) {
            double[] found = result(number);
            double[] wanted = expected.result(number);
            long wrong = IntStream.range(0, found.length)
                    .filter(i -> !(Math.abs(found[i] - wanted[i]) <= 1e-3 * Math.abs(wanted[i]) + 1e-6))
                    .count();
            if (wrong > excused * found.length) {
                throw new AssertionError(wrong + " of " + found.length + " elements are wrong in result " + number);
            }
        }
    }

    private double[] result(int number) {
        Object array = arguments.get(number);
        var values = array instanceof float[] floats
                ? IntStream.range(0, floats.length).mapToDouble(i -> floats[i])
                : IntStream.of((int[]) array).asDoubleStream();
        return isSum() ? new double[] {values.sum()} : values.toArray();
    }
}
