package dev.zonda.internal.kernel;

import java.util.stream.IntStream;

/** Shares rows between threads. */
final class Batches {
    /** So few that their objects stay in the nearest cache while one column after another is done. */
    private static final int ROWS = 512;

    private static final int LEAST_PARALLEL = 32;

    interface Work {
        void run(int from, int to);
    }

    private Batches() {}

    static void run(int from, int to, Work work) {
        int count = -Math.floorDiv(from - to, ROWS);
        IntStream batches = IntStream.range(0, count);
        (count >= LEAST_PARALLEL ? batches.parallel() : batches).forEach(batch -> {
            int first = from + batch * ROWS;
            work.run(first, first + Math.min(ROWS, to - first));
        });
    }
}
