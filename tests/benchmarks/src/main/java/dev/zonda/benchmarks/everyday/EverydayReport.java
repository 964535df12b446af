package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.KernelOption;
import dev.zonda.ZondaException;
import dev.zonda.benchmarks.Scratch;
import dev.zonda.internal.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Checks and times the Java that one would write first, beside the fastest of PyTorch, {@code torch.compile} and the
 * vendor's library. It needs a {@code python3} with PyTorch on the path, and exits with 1 if a workload fails.
 *
 * <p>{@code --device=ID} chooses the device, and {@code --only=REGEX} the workloads that have a match in their names.
 * {@code --libraries} takes narrow products and library calls instead.
 * {@code --no-peer} times Zonda alone and prints its schedules; first launches then include the writing of dumps.
 */
public final class EverydayReport {
    private final Device device;
    private final PyTorch peer;
    private final Schedules schedules;

    private EverydayReport(Device device, PyTorch peer, Schedules schedules) {
        this.device = device;
        this.peer = peer;
        this.schedules = schedules;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = Options.parse(arguments);
        boolean passed;
        try (Scratch scratch = new Scratch()) {
            String set = Settings.get("zonda.dump");
            Path dumps = set.isEmpty() ? scratch.path() : Path.of(set);
            if (!options.peer()) {
                // Zonda reads its settings when it is first used.
                System.setProperty("zonda.dump", dumps.toString());
            }
            passed = run(options, new Schedules(dumps));
        }
        System.exit(passed ? 0 : 1);
    }

    private static boolean run(Options options, Schedules schedules) throws IOException, InterruptedException {
        Device device = options.device() == null ? Device.current() : Device.byId(options.device());
        Catalogue catalogue = new Catalogue(device, options.libraries());
        List<Workload> chosen =
                catalogue.workloads().stream().filter(options::includes).toList();
        if (chosen.isEmpty()) {
            throw new IllegalArgumentException("No workload's name matches " + options.only());
        }
        List<Workload> all =
                Stream.concat(Stream.of(catalogue.copy()), chosen.stream()).toList();
        PyTorch peer = options.peer() ? PyTorch.measure(device, all) : PyTorch.ABSENT;
        return new EverydayReport(device, peer, schedules).print(catalogue.copy(), chosen);
    }

    private boolean print(Workload copy, List<Workload> workloads) throws IOException {
        Table table = new Table(device.name(), measure(copy));
        List<String> failures = new ArrayList<>();
        for (Workload workload : workloads) {
            try {
                table.add(measure(workload));
            } catch (IllegalStateException | ZondaException e) {
                // The other figures are still worth having.
                failures.add("**FAILED** " + workload.name() + ": " + e);
            }
        }
        table.printSummary();
        Stream.concat(peer.notes().stream(), failures.stream()).forEach(line -> System.out.printf("%n%s%n", line));
        return failures.isEmpty();
    }

    private Row measure(Workload workload) throws IOException {
        Trial exact = Trial.of(workload, device, schedules);
        Trial fast = Trial.of(workload, device.with(KernelOption.FAST_MATH), schedules);
        Row row = new Row(workload, exact, fast, peer.formsOf(workload));
        row.check();
        return row;
    }
}
