package dev.zonda.benchmarks.gpu;

import dev.zonda.Device;
import dev.zonda.KernelOption;
import dev.zonda.TensorScope;
import dev.zonda.benchmarks.Measurement;
import dev.zonda.benchmarks.gpu.Extras.Extra;
import dev.zonda.benchmarks.gpu.Workloads.Workload;
import dev.zonda.internal.Native;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Checks and times Zonda beside CUDA C on {@code cuda:0}, and prints Markdown tables. It needs {@code nvcc} on the path.
 * {@code --pytorch} adds the tensor operations, and {@code --chart=FILE} draws the loops.
 */
public final class GpuReport {
    /** Of the norm. Sums are regrouped, and the two math libraries round differently. */
    static final double EXACT_TOLERANCE = 2e-5;
    /** Fused operations move the edge of the Mandelbrot set. */
    static final double FAST_TOLERANCE = 3e-2;
    /** The card's clock and the host's load drift, so the close measures take turns with their peers. */
    private static final int ROUNDS = 5;

    private final Device device = Device.byId("cuda");
    private final double bytesPerMillisecond;
    private final double flopsPerMillisecond;

    private GpuReport(Map<String, Measurement> limits) {
        bytesPerMillisecond = 8.0 * (1 << 28) / limits.get("copy").milliseconds();
        flopsPerMillisecond = 2 * Math.pow(4096, 3) / limits.get("cublas").milliseconds();
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (Peers peers = new Peers()) {
            GpuReport report = new GpuReport(peers.cuda("limits"));
            Map<String, double[]> ratios = report.loops(List.of(peers.cuda("exact"), peers.cuda("fast")));
            Extras extras = new Extras(report.device);
            print("%n| Measure | Zonda, ms | Peer, ms | Ratio | Lowest to highest |%n|---|--:|--:|--:|--:|");
            extras(extras.againstC(), () -> peers.cuda("limits"));
            for (String argument : arguments) {
                if (argument.equals("--pytorch")) {
                    extras(extras.againstPyTorch(), peers::pytorch);
                } else if (argument.startsWith("--chart=")) {
                    String title = "Java loops on Zonda, as multiples of the speed of CUDA C: " + report.device.name();
                    Files.writeString(Path.of(argument.substring("--chart=".length())), Chart.of(title, ratios));
                } else {
                    throw new IllegalArgumentException(argument + " is neither --pytorch nor --chart=FILE");
                }
            }
        }
    }

    /** Gives each workload's ratio with exact floats and with fast ones. */
    private Map<String, double[]> loops(List<Map<String, Measurement>> peers) {
        print(
                "%s copies at %.0f GB/s, and cuBLAS reaches %.1f TFLOP/s in FP32.%n",
                device.name(), bytesPerMillisecond / 1e6, flopsPerMillisecond / 1e9);
        print(
                "| Workload | Zonda, ms | CUDA C, ms | Ratio | Of the limit | Fast math: Zonda | CUDA C | Ratio | To SPIR-V, ms |");
        print("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
        Map<String, double[]> ratios = new LinkedHashMap<>();
        for (String name : new Workloads(device).all().keySet()) {
            Run exact = run(device, name);
            Run fast = run(device.with(KernelOption.FAST_MATH), name);
            Measurement exactPeer = peers.get(0).get(name);
            Measurement fastPeer = peers.get(1).get(name);
            double[] both = {
                exact.time.against(exactPeer, name, EXACT_TOLERANCE), fast.time.against(fastPeer, name, FAST_TOLERANCE)
            };
            ratios.put(name, both);
            print(
                    "| %s | %.3f | %.3f | **%.2f** | %.0f%% | %.3f | %.3f | **%.2f** | %.1f |",
                    name,
                    exact.time.milliseconds(),
                    exactPeer.milliseconds(),
                    both[0],
                    100 * exact.floor / exact.time.milliseconds(),
                    fast.time.milliseconds(),
                    fastPeer.milliseconds(),
                    both[1],
                    Math.max(exact.compiling, fast.compiling));
        }
        double[] means = new double[2];
        Arrays.setAll(
                means,
                mode -> Math.exp(ratios.values().stream()
                        .mapToDouble(both -> Math.log(both[mode]))
                        .average()
                        .orElseThrow()));
        print("| geometric mean | | | **%.2f** | | | | **%.2f** | |", means[0], means[1]);
        return ratios;
    }

    /** {@code floor} is the time that the card's memory or arithmetic would need. All are milliseconds. */
    private record Run(Measurement time, double floor, double compiling) {}

    private Run run(Device on, String name) {
        return inScope(() -> {
            Workload workload = new Workloads(on).all().get(name).get();
            long before = Native.compileNanos();
            double[] compiling = new double[1];
            Measurement time = Measurement.of(workload.run(), () -> {
                compiling[0] = (Native.compileNanos() - before) / 1e6;
                return workload.result().get();
            });
            return new Run(
                    time,
                    Math.max(
                            workload.bytes() / bytesPerMillisecond,
                            workload.flops().getAsDouble() / flopsPerMillisecond),
                    compiling[0]);
        });
    }

    private interface PeerProgram {
        Map<String, Measurement> run() throws IOException, InterruptedException;
    }

    private record Round(double own, double peer, double ratio) {}

    /** Prints each measure's round with the median ratio. */
    private static void extras(List<Extra> extras, PeerProgram program) throws IOException, InterruptedException {
        Round[][] rounds = new Round[extras.size()][ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            Map<String, Measurement> peers = program.run();
            for (int row = 0; row < extras.size(); row++) {
                Extra extra = extras.get(row);
                Measurement own = inScope(extra.measure());
                Measurement peer = peers.get(extra.peer());
                double ratio = own.against(peer, extra.title(), EXACT_TOLERANCE);
                rounds[row][round] = new Round(own.milliseconds(), peer.milliseconds(), ratio);
            }
        }
        for (int row = 0; row < extras.size(); row++) {
            Round[] all = rounds[row];
            Arrays.sort(all, Comparator.comparingDouble(Round::ratio));
            Round median = all[ROUNDS / 2];
            print(
                    "| %s | %.4f | %.4f | **%.2f** | %.2f to %.2f |",
                    extras.get(row).title(),
                    median.own,
                    median.peer,
                    median.ratio,
                    all[0].ratio,
                    all[ROUNDS - 1].ratio);
        }
    }

    private static <T> T inScope(Supplier<T> work) {
        TensorScope scope = TensorScope.open();
        try (scope) {
            return work.get();
        }
    }

    private static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }
}
