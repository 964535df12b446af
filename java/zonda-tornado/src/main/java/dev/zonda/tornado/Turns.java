package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.TaskGraph;
import dev.zonda.internal.kernel.tornado.Iterations;
import java.util.ArrayList;
import java.util.List;
import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;

/** How many turns each loop of a nest has, and the launches that cover them. */
final class Turns {
    /** All launches of a nest are queued at once, so there must not be too many. */
    private static final long MAX_OUTER = 1L << 40;

    private final long[] counts;

    /** One launch, which comes after {@code passed} turns of the outer loop. */
    record Piece(long passed, List<Integer> counts) {
        void addTo(TaskGraph graph, String name, Iterations kernel) {
            switch (counts.size()) {
                case 1 -> graph.forEach(name, counts.get(0), kernel);
                case 2 -> graph.forEach(name, counts.get(0), counts.get(1), kernel);
                default -> graph.forEach(name, counts.get(0), counts.get(1), counts.get(2), kernel);
            }
        }

        void run(Device device, Iterations kernel) {
            switch (counts.size()) {
                case 1 -> device.forEach(counts.get(0), kernel);
                case 2 -> device.forEach(counts.get(0), counts.get(1), kernel);
                default -> device.forEach(counts.get(0), counts.get(1), counts.get(2), kernel);
            }
        }
    }

    /** The counts are as the task's record has them, outermost first. */
    Turns(String task, long[] counts) {
        for (int level = 0; level < counts.length; level++) {
            long most = level == 0 ? MAX_OUTER : Integer.MAX_VALUE;
            if (Long.compareUnsigned(counts[level], most) > 0) {
                throw new TornadoBailoutRuntimeException(task + " has a @Parallel loop "
                        + (counts[level] == -1 ? "whose counter overflows" : "with more than " + most + " turns"));
            }
        }
        this.counts = counts;
    }

    long outer() {
        return counts[0];
    }

    /** Each has at most this many turns of the outer loop. */
    List<Piece> pieces(int most) {
        List<Piece> pieces = new ArrayList<>();
        for (long passed = 0; passed < outer(); passed += most) {
            List<Integer> own = new ArrayList<>(counts.length);
            own.add((int) Math.min(most, outer() - passed));
            for (int level = 1; level < counts.length; level++) {
                own.add((int) counts[level]);
            }
            pieces.add(new Piece(passed, own));
        }
        return pieces;
    }
}
