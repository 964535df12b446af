package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.Kernel1D;
import dev.zonda.Kernel2D;
import dev.zonda.Kernel3D;
import dev.zonda.KernelCompileException;
import dev.zonda.LongTensor;
import dev.zonda.internal.Mirror;
import dev.zonda.internal.kernel.Mirrored;
import dev.zonda.internal.kernel.Phases;
import dev.zonda.internal.kernel.tornado.BatchKernel;
import dev.zonda.internal.kernel.tornado.Iterations;
import dev.zonda.internal.kernel.tornado.PhaseKernel;
import dev.zonda.internal.kernel.tornado.PieceKernel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import uk.ac.manchester.tornado.api.WorkerGrid;
import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;

/** Launches a Java task: stage by stage if it has parallel loops, and else as a whole over its grid. */
final class Staged implements Task.Bound {
    private final String name;
    private final Device device;
    private final Object function;
    private final List<Object> arguments;
    private final Memory memory;
    private final Grids grids;
    private final LongTensor record;
    private final Map<List<Integer>, PhaseKernel> kernels = new HashMap<>();
    /** Null until the task has been surveyed, and empty if it runs as a whole. */
    private List<Stage> stages;

    private static final class Stage {
        final long[] words;
        /** Null until the stretch has run. */
        Turns turns;

        Stage(long[] words) {
            this.words = words;
        }

        boolean has(int anyOfFlags) {
            return (words[Phases.FLAGS] & anyOfFlags) != 0;
        }

        /** A stretch before a loop runs at least once, to count it, and again if it could then go another way. */
        boolean runsEachTime() {
            return has(depth() == 0 ? Phases.WRITES | Phases.THROWS : Phases.WRITES);
        }

        boolean reduces() {
            return words[Phases.REDUCTIONS] != 0;
        }

        int depth() {
            return (int) words[Phases.DEPTH];
        }
    }

    Staged(String name, Device device, Object function, List<Object> arguments, Memory memory) {
        this.name = name;
        this.device = device;
        this.function = function;
        this.arguments = arguments;
        this.memory = memory;
        grids = new Grids(name, device);
        record = LongTensor.zeros(device, Phases.MAX_STAGES * Phases.WORDS);
    }

    private PhaseKernel kernel(int mode, int stage, int reduction) {
        return kernels.computeIfAbsent(List.of(mode, stage, reduction), key -> {
            // A fold touches only the array that its total goes to.
            Mirrored copies = mode == Phases.FOLD ? memory.totalsOn(device) : memory.on(device);
            return new PhaseKernel(function, arguments, Mirror.storageOf(record), copies, mode, stage, reduction);
        });
    }

    private List<Stage> stages() {
        if (stages == null) {
            stages = survey();
            warnOf(Phases.SEQUENTIAL_MARK, "a @Parallel loop whose form or dependences keep it sequential");
            warnOf(
                    Phases.UNKNOWN_MARKS,
                    "a loop that runs sequentially, with or without @Parallel: its class file is missing or has changed");
        }
        return stages;
    }

    private void warnOf(int flag, String what) {
        if (stages.stream().anyMatch(stage -> stage.has(flag))) {
            System.getLogger("dev.zonda.tornado").log(System.Logger.Level.WARNING, "The task " + name + " has " + what);
        }
    }

    private List<Stage> survey() {
        try {
            device.forEach(1, kernel(Phases.SURVEY, 0, 0));
        } catch (KernelCompileException e) {
            // A task that asks where its work-item is can be compiled only for a grid, which also reports any other
            // fault.
            if (e.getMessage().contains("WorkItem can be used only")) {
                return List.of();
            }
            throw e;
        }
        long[] words = record.toArray();
        List<Stage> found = new ArrayList<>();
        do {
            found.add(new Stage(
                    Arrays.copyOfRange(words, found.size() * Phases.WORDS, (found.size() + 1) * Phases.WORDS)));
        } while (found.get(found.size() - 1).depth() > 0);
        return found;
    }

    @Override
    public String compile(WorkerGrid grid) {
        if (stages().isEmpty()) {
            return device.inspect(grids.of(grid), kernel(Phases.WHOLE, 0, 0)).spirvText();
        }
        StringBuilder text = new StringBuilder();
        for (int index = 0; index < stages.size(); index++) {
            Stage stage = stages.get(index);
            PhaseKernel iteration = kernel(stage.depth() == 0 ? Phases.STRETCH : Phases.ITERATION, index, 0);
            if (stage.depth() > 0 || stage.runsEachTime()) {
                text.append((stage.depth() < 2
                                ? device.inspect((Kernel1D) iteration)
                                : stage.depth() == 2
                                        ? device.inspect((Kernel2D) iteration)
                                        : device.inspect((Kernel3D) iteration))
                        .spirvText());
            }
        }
        return text.toString();
    }

    @Override
    public void enqueue(Queue queue, WorkerGrid workers) {
        if (stages().isEmpty()) {
            Grid grid = grids.of(workers);
            PhaseKernel whole = kernel(Phases.WHOLE, 0, 0);
            queue.add(List.of(whole, grid), graph -> graph.launch(name, grid, whole));
        }
        for (int index = 0; index < stages.size(); index++) {
            stretch(queue, index);
            if (stages.get(index).depth() > 0) {
                loops(queue, index);
            }
        }
    }

    @Override
    public void runInBatches(Queue queue, long bytes) {
        if (stages().isEmpty()
                || stages.stream().anyMatch(stage -> stage.has(Phases.WRITES | Phases.HAS_READ) || stage.reduces())) {
            throw new TornadoBailoutRuntimeException(
                    name + " cannot run in batches: it may use its arrays only in @Parallel loops, with no reduction");
        }
        long largest = Buffer.within(arguments.toArray()).stream()
                .mapToLong(Buffer::bytes)
                .max()
                .orElse(1);
        for (int index = 0; stages.get(index).depth() > 0; index++) {
            stretch(queue, index);
            Turns turns = stages.get(index).turns;
            int most = Math.max(1, (int) (turns.outer() * Math.min(1, (double) bytes / largest)));
            for (Turns.Piece piece : turns.pieces(most)) {
                piece.run(device, new BatchKernel(kernel(Phases.ITERATION_ON_HOST, index, 0), piece.passed()));
            }
        }
        stretch(queue, stages.size() - 1);
        queue.flush();
    }

    private void once(Queue queue, PhaseKernel kernel) {
        queue.add(kernel, graph -> graph.forEach(name, 1, kernel));
    }

    private void stretch(Queue queue, int index) {
        Stage stage = stages.get(index);
        boolean measures = stage.depth() > 0 && (stage.turns == null || stage.has(Phases.UNREPEATABLE));
        if (measures || stage.runsEachTime()) {
            once(queue, kernel(Phases.STRETCH, index, 0));
        }
        if (measures) {
            queue.flush();
            long[] counts = new long[stage.depth()];
            Mirror.storageOf(record).download(index * Phases.WORDS + Phases.COUNTS, counts, counts.length);
            stage.turns = new Turns(name, counts);
        }
    }

    private void loops(Queue queue, int index) {
        Stage stage = stages.get(index);
        List<Turns.Piece> pieces = stage.turns.pieces(Integer.MAX_VALUE);
        for (int reduction = 0; stage.words[Phases.REDUCTIONS + 2 * reduction] != 0; reduction++) {
            int at = Phases.REDUCTIONS + 2 * reduction;
            int total = index * Phases.WORDS + Phases.TOTAL;
            for (Turns.Piece piece : pieces) {
                Iterations parts = iterations(index, reduction, piece);
                queue.add(
                        List.of(parts, piece),
                        graph -> graph.reduceLong(
                                name,
                                piece.counts().get(0),
                                stage.words[at + 1],
                                parts,
                                new PhaseKernel.Combiner((int) stage.words[at]),
                                record.slice(0, total, total + 1)));
                once(queue, kernel(Phases.FOLD, index, reduction));
            }
        }
        if (!stage.reduces()) {
            for (Turns.Piece piece : pieces) {
                Iterations iterations = iterations(index, 0, piece);
                queue.add(List.of(iterations, piece), graph -> piece.addTo(graph, name, iterations));
            }
        }
    }

    private Iterations iterations(int index, int reduction, Turns.Piece piece) {
        PhaseKernel fromStart = kernel(Phases.ITERATION, index, reduction);
        return piece.passed() == 0 ? fromStart : new PieceKernel(fromStart, piece.passed());
    }

    @Override
    public void close() {
        record.close();
    }
}
