package dev.zonda.benchmarks.cpu;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;

/** Times FP32 Gemm on the CPU device beside OpenBLAS. They take turns, so that both meet the same disturbances. */
public final class GemmReport {
    private static final int SIDE = 2048;
    private static final int ROUNDS = 41;

    /** Each side's threads spin for a while after their work. */
    private static final int PAUSE_MILLIS = 150;

    private GemmReport() {}

    /** The argument is the program that calls OpenBLAS. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Device device = Device.byId("cpu");
        float[] values = new float[SIDE * SIDE];
        Random random = new Random(1);
        for (int i = 0; i < values.length; i++) {
            values[i] = random.nextFloat();
        }
        double[] ours = new double[ROUNDS];
        double[] theirs = new double[ROUNDS];
        Process peer = new ProcessBuilder(arguments[0], String.valueOf(SIDE)).start();
        try (FloatTensor a = FloatTensor.of(device, values, SIDE, SIDE);
                FloatTensor b = FloatTensor.of(device, values, SIDE, SIDE);
                FloatTensor c = FloatTensor.zeros(device, SIDE, SIDE);
                BufferedReader answers = peer.inputReader();
                OutputStream requests = peer.getOutputStream()) {
            System.out.println("Gemm at " + SIDE + " on " + device + ", beside " + answers.readLine());
            for (int round = 0; round < ROUNDS; round++) {
                long start = System.nanoTime();
                device.call(Gemm.of(a, b, c));
                ours[round] = (System.nanoTime() - start) * 1e-9;
                Thread.sleep(PAUSE_MILLIS);
                requests.write('\n');
                requests.flush();
                theirs[round] = Double.parseDouble(answers.readLine());
                Thread.sleep(PAUSE_MILLIS);
            }
            double expected = IntStream.range(0, SIDE)
                    .mapToDouble(k -> values[SIDE + k] * values[k * SIDE + 2])
                    .sum();
            if (Math.abs(c.get(1, 2) / expected - 1) > 1e-4) {
                throw new IllegalStateException("The product is wrong");
            }
        }
        Arrays.sort(ours);
        Arrays.sort(theirs);
        print("best", ours[0], theirs[0]);
        print("median", ours[ROUNDS / 2], theirs[ROUNDS / 2]);
    }

    private static void print(String which, double ours, double theirs) {
        double work = 2e-9 * SIDE * SIDE * SIDE;
        System.out.printf(
                Locale.ROOT,
                "%-6s Zonda %.0f GFLOP/s, OpenBLAS %.0f, ratio %.2f%n",
                which,
                work / ours,
                work / theirs,
                theirs / ours);
    }
}
