package dev.zonda.internal.algorithms;

import dev.zonda.WorkItem;
import dev.zonda.internal.tensor.Term;

/** Passes the bits of elements between the work-items of a sub-group. */
final class SubGroups {
    private SubGroups() {}

    static long shuffle(WorkItem item, long bits, int lane, boolean wide) {
        return wide ? item.subGroupShuffle(bits, lane) : item.subGroupShuffle((int) bits, lane);
    }

    /** The values of this work-item and of those before it, combined. */
    static long scan(WorkItem item, long value, Term.Binary op, boolean wide) {
        int lane = item.subGroupLane();
        long through = value;
        for (int distance = 1; distance < item.subGroupSize(); distance *= 2) {
            long earlier = shuffle(item, through, lane - distance, wide);
            if (lane >= distance) {
                through = op.apply(earlier, through);
            }
        }
        return through;
    }
}
