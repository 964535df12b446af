package dev.zonda.benchmarks.cpu;

import dev.zonda.Device;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What must be measured in a JVM of its own: the start, and the memory that a job takes. */
final class FreshJvm {
    private static final int RUNS = 9;

    private FreshJvm() {}

    /** Does nothing, gets a first result, or prints the nanoseconds and peak kilobytes of a job of some size. */
    public static void main(String[] args) throws IOException {
        if (args[0].equals("first")) {
            int[] squares = new int[1000];
            Device.byId("cpu").forEach(squares.length, i -> squares[i] = i * i);
            System.out.println(squares[999]);
        } else if (args[0].equals("job")) {
            Peer job = Peer.of("zonda", "", Workloads.blackScholesOf(Integer.parseInt(args[1])));
            System.out.println(medianNanos(job));
            String status = Files.readString(Path.of("/proc/self/status"));
            System.out.println(status.replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1"));
        }
    }

    static long medianNanos(Runnable work) {
        long[] times = new long[RUNS];
        for (int i = 0; i < RUNS; i++) {
            long start = System.nanoTime();
            work.run();
            times[i] = System.nanoTime() - start;
        }
        Arrays.sort(times);
        return times[RUNS / 2];
    }

    /** Gives the numbers that the JVM printed. */
    static double[] run(String... args) {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        List<String> command = new ArrayList<>(List.of(java.toString(), "--enable-native-access=ALL-UNNAMED"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), FreshJvm.class.getName()));
        command.addAll(List.of(args));
        try {
            Process process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IOException("The JVM failed: " + command);
            }
            return output.lines().mapToDouble(Double::parseDouble).toArray();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
