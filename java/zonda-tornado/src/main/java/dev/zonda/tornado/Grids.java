package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.Grid;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import uk.ac.manchester.tornado.api.WorkerGrid;

/** From one task's {@code WorkerGrid} to Zonda's. */
final class Grids {
    private static final int PREFERRED_GROUP = 256;
    private static final int MAX_DEPTH = 64;

    private final String task;
    private final Device device;
    private boolean hasWarned;
    /** A plan of many graphs asks for the same grids again and again. */
    private long[][] lastSizes;

    private Grid last;

    Grids(String task, Device device) {
        this.task = task;
        this.device = device;
    }

    /**
     * With no grid there is one work-item. As in TornadoVM, a local size that is missing, or that does not fit the
     * grid or the device, is replaced by one that does.
     */
    Grid of(WorkerGrid workers) {
        if (workers == null) {
            return Grid.groups(1).ofSize(1);
        }
        long[][] sizes = {workers.getGlobalWork(), workers.getLocalWork(), workers.getGlobalOffset()};
        if (!Arrays.deepEquals(sizes, lastSizes)) {
            last = fitted(workers);
            lastSizes =
                    Stream.of(sizes).map(it -> it == null ? null : it.clone()).toArray(long[][]::new);
        }
        return last;
    }

    private Grid fitted(WorkerGrid workers) {
        if (Arrays.stream(workers.getGlobalOffset()).anyMatch(offset -> offset != 0)) {
            throw Unsupported.feature("A grid's global offset");
        }
        int[] global = Arrays.stream(workers.getGlobalWork())
                .mapToInt(Math::toIntExact)
                .toArray();
        long[] wanted = workers.getLocalWork();
        boolean fits = wanted != null
                && wanted[0] * wanted[1] * wanted[2] <= device.maxGroupSize()
                && wanted[2] <= MAX_DEPTH
                && IntStream.range(0, 3).allMatch(axis -> wanted[axis] > 0 && global[axis] % wanted[axis] == 0);
        int[] local = fits ? Arrays.stream(wanted).mapToInt(size -> (int) size).toArray() : choose(global, device);
        if (wanted != null && !fits && !hasWarned) {
            hasWarned = true;
            System.getLogger("dev.zonda.tornado")
                    .log(
                            System.Logger.Level.WARNING,
                            "The task " + task + " has the local size " + Arrays.toString(wanted)
                                    + ", which does not fit; using " + Arrays.toString(local));
        }
        return Grid.groups(global[0] / local[0], global[1] / local[1], global[2] / local[2])
                .ofSize(local[0], local[1], local[2]);
    }

    private static int[] choose(int[] global, Device device) {
        int[] local = new int[3];
        int room = Math.min(PREFERRED_GROUP, device.maxGroupSize());
        for (int axis = 0; axis < 3; axis++) {
            local[axis] = Math.max(1, Math.min(global[axis], axis == 2 ? Math.min(room, MAX_DEPTH) : room));
            while (global[axis] % local[axis] != 0) {
                local[axis]--;
            }
            room /= local[axis];
        }
        return local;
    }
}
