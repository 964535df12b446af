package dev.zonda.internal.algorithms;

import dev.zonda.WorkItem;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.tensor.RowKernel;
import dev.zonda.internal.tensor.Term;

/** Combines one work-item's share of a line. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class Shares {
    private static final int LEVELS = 3;

    private final Term.Binary element;
    private final long identity;
    private final Term.Binary op;
    private final long length;

    @Specialized
    private final boolean wide;

    /** How many elements are combined one after another; 0 for all of them. */
    @Specialized
    private final int run;

    /** As {@link RowKernel#knownTurns}. */
    @Specialized
    private final int knownTurns;

    /** {@code element} takes a line and a step along it. */
    Shares(Term.Binary element, Monoid monoid, long length, int run, int knownTurns) {
        this.knownTurns = knownTurns;
        this.element = element;
        identity = monoid.identity();
        op = monoid.op();
        wide = monoid.isWide();
        this.length = length;
        this.run = runFor(monoid, length, run);
    }

    private static int runFor(Monoid monoid, long length, int run) {
        return monoid.rounds() && length > run ? run : 0;
    }

    /** How many shares a line needs, so that none is too long to stay accurate, or to count in an int. It is a power of two. */
    static long fewest(Monoid monoid, long length, int run) {
        long longest = runFor(monoid, length, run) == 0 ? 1 << 30 : (long) run * Cascade.capacity(LEVELS);
        return Math.max(1, 2 * Long.highestOneBit((length - 1) / longest));
    }

    /** Of the elements {@code first}, {@code first + shares} and so on. There are {@code each} for every share. */
    long interleaved(long line, int first, int shares, int each) {
        return total(line, first, shares, each, first + (long) each * shares);
    }

    /** Of {@code each} neighbours. The elements after all the shares' are dealt out one by one. */
    long stretch(long line, int share, int shares, int each) {
        return total(line, (long) share * each, 1, each, share + (long) each * shares);
    }

    /** Of a whole line of a few runs. No loop has a known length, so they stay loops, which load along the lines. */
    long alone(long line) {
        int step = run == 0 ? (int) length : run;
        long total = identity;
        for (int done = 0; done < length; done += step) {
            total = op.apply(total, fold(line, done, 1, Math.min(step, (int) length - done)));
        }
        return total;
    }

    /** Of a whole line, for all work-items of its team. One of several sub-groups is a whole group, and has a barrier here. */
    long together(WorkItem item, int line) {
        int lanes = item.groupSizeX();
        int turns = knownTurns > 0 ? knownTurns : (int) (length / lanes);
        long total = inSubGroup(item, interleaved(line, item.localX(), lanes, turns));
        int parts = lanes / item.subGroupSize();
        if (parts == 1) {
            return total;
        }
        LocalWords totals = LocalWords.of(parts, wide);
        if (item.subGroupLane() == 0) {
            totals.set(item.localX() / item.subGroupSize(), total);
        }
        item.barrier();
        Cascade cascade = new Cascade(identity, op, wide, parts <= Cascade.capacity(2) ? 2 : 4);
        for (int part = 0; part < parts; part++) {
            cascade.add(totals.get(part));
        }
        return cascade.total();
    }

    private long inSubGroup(WorkItem item, long own) {
        return wide
                ? item.subGroupReduceLong(own, op::apply)
                : item.subGroupReduceInt((int) own, (a, b) -> (int) op.apply(a, b));
    }

    /** All shares take the same turns of these loops, which lets a CPU keep them in one vector. */
    private long total(long line, long first, int stride, int count, long extra) {
        int done = 0;
        Cascade cascade = new Cascade(identity, op, wide, run == 0 ? 1 : LEVELS);
        for (; run > 0 && done <= count - run; done += run) {
            cascade.add(fold(line, first + (long) done * stride, stride, run));
        }
        long rest = fold(line, first + (long) done * stride, stride, count - done);
        return op.apply(cascade.total(), extra < length ? op.apply(rest, element.apply(line, extra)) : rest);
    }

    private long fold(long line, long first, int stride, int count) {
        // An int takes half the registers.
        int narrow = (int) identity;
        long total = identity;
        for (int turn = 0; turn < count; turn++) {
            long value = element.apply(line, first + (long) turn * stride);
            if (wide) {
                total = op.apply(total, value);
            } else {
                narrow = (int) op.apply(narrow, value);
            }
        }
        return wide ? total : narrow;
    }
}
