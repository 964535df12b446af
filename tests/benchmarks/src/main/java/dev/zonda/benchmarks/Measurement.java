package dev.zonda.benchmarks;

import dev.zonda.FloatTensor;
import dev.zonda.IntTensor;
import dev.zonda.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;

/** The median time of some work, on the host's clock and with its wait; and samples of what its first run gave. */
public record Measurement(double milliseconds, double[] samples) {
    private static final int SAMPLES = 1009;
    private static final int LEAST_RUNS = 5;
    private static final double LEAST_MILLISECONDS = 150;

    /** {@code result} is asked once, after the first run. */
    public static Measurement of(Runnable run, Supplier<double[]> result) {
        run.run();
        double[] samples = result.get();
        // On a GPU, the second run may be the one that compiles the tuned code.
        run.run();
        return new Measurement(warmMedian(run), samples);
    }

    public static double warmMedian(Runnable run) {
        // The first round lets the JVM compile the code round the call.
        median(run);
        return median(run);
    }

    /** From the words after the name, in a line of a peer's output. */
    public static Measurement parse(String[] words) {
        double[] numbers =
                Arrays.stream(words).skip(1).mapToDouble(Double::parseDouble).toArray();
        return new Measurement(numbers[0], Arrays.copyOfRange(numbers, 1, numbers.length));
    }

    public static double[] samplesOf(Tensor tensor) {
        double[] samples = new double[(int) Math.min(tensor.size(), SAMPLES)];
        Arrays.setAll(samples, i -> {
            long index = i * (tensor.size() - 1) / Math.max(1, samples.length - 1);
            return tensor instanceof IntTensor ints ? ints.get(index) : ((FloatTensor) tensor).get(index);
        });
        return samples;
    }

    /** How many times as fast as the peer this is, if their results agree within this part of their norm. */
    public double against(Measurement peer, String name, double tolerance) {
        double difference = samples.length == peer.samples.length ? 0 : Double.NaN;
        double norm = 0;
        for (int i = 0; i < Math.min(samples.length, peer.samples.length); i++) {
            difference = Math.hypot(difference, samples[i] - peer.samples[i]);
            norm = Math.hypot(norm, peer.samples[i]);
        }
        if (!(difference <= tolerance * norm)) {
            throw new IllegalStateException(name + " differs from its peer by " + difference / norm + " of the norm");
        }
        return peer.milliseconds / milliseconds;
    }

    private static double median(Runnable run) {
        List<Double> times = new ArrayList<>();
        for (double total = 0; times.size() < LEAST_RUNS || total < LEAST_MILLISECONDS; ) {
            long began = System.nanoTime();
            run.run();
            times.add((System.nanoTime() - began) / 1e6);
            total += times.get(times.size() - 1);
        }
        Collections.sort(times);
        return times.get(times.size() / 2);
    }
}
