package dev.zonda.benchmarks.cpu;

import dev.zonda.Device;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the CPU's benchmarks and prints their table. Arguments name the workloads to run, and then no more is run. */
final class CpuReport {
    private static final List<String> PEERS = List.of("stream", "opencl", "aparapi");
    private static final List<String> COMPUTE_BOUND =
            List.of("black_scholes", "n_body", "mandelbrot", "convolution", "softmax", "matmul");

    /** Milliseconds, by workload and peer. */
    private final Map<List<String>, Double> times = new HashMap<>();

    private CpuReport() {}

    public static void main(String[] args) throws RunnerException, InterruptedException {
        System.out.printf(
                "%s, %d threads, Java %s. Medians in milliseconds, and each peer's time over Zonda's.%n%n",
                Device.byId("cpu").name(), Runtime.getRuntime().availableProcessors(), Runtime.version());
        new CpuReport().throughput(args.length == 0 ? Workloads.NAMES : List.of(args));
        if (args.length == 0) {
            overheads();
            Neighbours.report();
        }
    }

    private static ChainedOptionsBuilder options(Class<?> benchmark, Mode mode) {
        return new OptionsBuilder()
                .include(benchmark.getName())
                .mode(mode)
                .timeUnit(TimeUnit.MILLISECONDS)
                .forks(1)
                .jvmArgsAppend("--enable-native-access=ALL-UNNAMED", "-Xms2g")
                .warmupIterations(2)
                .warmupTime(TimeValue.milliseconds(400))
                .measurementIterations(5)
                .measurementTime(TimeValue.milliseconds(200))
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
    }

    private static double median(RunResult result) {
        return result.getPrimaryResult().getStatistics().getPercentile(50);
    }

    private double ratio(String workload, String peer) {
        return times.get(List.of(workload, peer)) / times.get(List.of(workload, "zonda"));
    }

    private void throughput(List<String> workloads) throws RunnerException {
        System.out.println("| Workload | Zonda | Parallel stream | OpenCL C | Aparapi |\n|---|--:|--:|--:|--:|");
        for (String workload : workloads) {
            var options = options(Throughput.class, Mode.SampleTime).param("workload", workload);
            for (RunResult result : new Runner(options.build()).run()) {
                times.put(List.of(workload, result.getParams().getParam("peer")), median(result));
            }
            System.out.printf("| %s | %.2f |", workload, times.get(List.of(workload, "zonda")));
            for (String peer : PEERS) {
                System.out.printf(" %.2f (%.2f) |", times.get(List.of(workload, peer)), ratio(workload, peer));
            }
            System.out.println();
        }
        means("geometric mean", workloads);
        means(
                "the same, of the compute-bound",
                workloads.stream().filter(COMPUTE_BOUND::contains).toList());
    }

    private void means(String title, List<String> workloads) {
        System.out.printf("| %s | |", title);
        for (String peer : PEERS) {
            var logarithms = workloads.stream().mapToDouble(workload -> Math.log(ratio(workload, peer)));
            System.out.printf(" %.2f |", Math.exp(logarithms.average().orElse(Double.NaN)));
        }
        System.out.println();
    }

    private static void overheads() throws RunnerException {
        System.out.println();
        for (RunResult result :
                new Runner(options(Overhead.class, Mode.AverageTime).build()).run()) {
            System.out.printf(
                    "100 elements, %s: %.2f us%n", result.getPrimaryResult().getLabel(), 1e3 * median(result));
        }
        Stream.of("nothing", "first")
                .forEach(task -> System.out.printf(
                        "A whole JVM, %s: %.0f ms%n", task, FreshJvm.medianNanos(() -> FreshJvm.run(task)) / 1e6));
        double[] small = FreshJvm.run("job", "4000000");
        double[] large = FreshJvm.run("job", "40000000");
        System.out.printf(
                "Ten times the data: %.1f times the time, %.1f times the memory%n",
                large[0] / small[0], large[1] / small[1]);
    }
}
