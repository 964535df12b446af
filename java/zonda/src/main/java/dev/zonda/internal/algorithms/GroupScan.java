package dev.zonda.internal.algorithms;

import dev.zonda.WorkItem;
import dev.zonda.internal.tensor.Term;

/**
 * A scan over one value from each work-item of a group.
 *
 * @param before the values of the earlier work-items, combined
 * @param total those of them all
 */
record GroupScan(long before, long total) {
    /** The size of the groups that call {@link #of}. */
    static final int GROUP = 256;

    /** Has a barrier. Another must come before the next call from the same place. The flags are a {@link Monoid}'s. */
    static GroupScan of(WorkItem item, long value, long identity, Term.Binary op, boolean wide, boolean rounds) {
        int width = item.subGroupSize();
        int lane = item.subGroupLane();
        LocalWords totals = LocalWords.of(GROUP / width, wide);
        long through = SubGroups.scan(item, value, op, wide);
        long previous = SubGroups.shuffle(item, through, lane - 1, wide);
        int own = item.localX() / width;
        if (lane == width - 1) {
            totals.set(own, through);
        }
        item.barrier();
        long before = identity;
        Cascade cascade = new Cascade(identity, op, wide, !rounds ? 1 : GROUP / width <= Cascade.capacity(2) ? 2 : 4);
        for (int other = 0; other < GROUP / width; other++) {
            long total = cascade.total();
            before = other == own ? total : before;
            cascade.add(totals.get(other));
        }
        return new GroupScan(lane == 0 ? before : op.apply(before, previous), cascade.total());
    }
}
