package dev.zonda.internal.algorithms;

import static dev.zonda.internal.algorithms.GroupScan.GROUP;
import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.Tensor;
import dev.zonda.WorkItem;
import dev.zonda.internal.Access;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Expression;
import dev.zonda.internal.tensor.RowKernel;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Term;
import java.util.List;

/**
 * Inclusive scans along lines. A long line is cut into stretches: one pass finds their totals, those are scanned, and a
 * second pass scans each stretch on from there. Elements are combined in their order, though regrouped.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Scan {
    /** Who scans a stretch. */
    private enum Way {
        WORK_ITEM,
        SUB_GROUP,
        /** It goes tile by tile. */
        GROUP
    }

    private static final int SHORT_LINE = 64;
    /** A GPU's group would have too little to do with a shorter one. */
    private static final int LONG_LINE = 4096;
    /** As many lines as make work-items that lie side by side read whole sectors of memory. */
    private static final int SIDE_BY_SIDE = 8;
    /** A CPU's thread is not worth waking for fewer elements. */
    private static final int LEAST_FOR_THREAD = 1 << 16;
    /** The levels of the cascade over a stretch's runs, and of that over a stretch's tiles. */
    private static final int LINE_LEVELS = 7;

    private static final int STRETCH_LEVELS = 3;

    private final Lines lines;
    private final Term input;
    private final Elements output;
    private final long identity;
    private final Term.Binary op;
    private final long stretch;
    private final int stretches;

    @Specialized
    private final boolean wide;

    /** Whether the lines are long enough for rounding errors to build up. */
    @Specialized
    private final boolean rounds;

    /** How many neighbours of a tile each work-item takes. */
    @Specialized
    private final int share;

    /** Whether a group combines the totals of the stretches before its own, which spares the launch that scans them. */
    @Specialized
    private final boolean hasFewStretches;

    private Scan(Device device, Way way, Lines lines, Term input, Elements output, Monoid monoid) {
        this.lines = lines;
        this.input = input;
        this.output = output;
        identity = monoid.identity();
        op = monoid.op();
        wide = monoid.isWide();
        rounds = monoid.rounds() && lines.length() > Cascade.RUN;
        share = lines.length() <= 4 * GROUP ? 2 : wide ? 8 : 16;
        stretch = stretchFor(device, way);
        stretches = (int) ((lines.length() - 1) / stretch + 1);
        hasFewStretches = way == Way.GROUP && stretches > 1 && stretches <= GROUP;
    }

    /** {@code prepare} turns each element into the monoid's type. */
    public static Tensor along(Tensor tensor, int axis, Term.Unary prepare, Monoid monoid) {
        return of(tensor, layout(tensor).shape, axis, prepare, monoid);
    }

    /** Over all elements in row-major order, as one axis. */
    public static Tensor flat(Tensor tensor, Term.Unary prepare, Monoid monoid) {
        return of(tensor, new long[] {tensor.size()}, 0, prepare, monoid);
    }

    private static Tensor of(Tensor tensor, long[] shape, int axis, Term.Unary prepare, Monoid monoid) {
        Lines lines = Lines.of(shape, axis);
        Device device = tensor.device();
        try (Expression input = Expression.reading(tensor)) {
            return Tensors.create(
                    device,
                    monoid.type(),
                    shape,
                    result -> run(device, lines, input.term().then(prepare), Elements.of(result), monoid));
        }
    }

    /** The input may read the output at the same index. */
    static void run(Device device, Lines lines, Term input, Elements output, Monoid monoid) {
        if (lines.count() == 0 || lines.length() == 0) {
            return;
        }
        Way way = wayFor(device, lines);
        Scan scan = new Scan(device, way, lines, input, output, monoid);
        if (scan.stretches == 1) {
            scan.pass(device, way, null, true);
            return;
        }
        long[] shape = {lines.count(), scan.stretches};
        try (Tensor storage = Tensors.allocate(device, monoid.type(), shape)) {
            Elements totals = Elements.of(storage);
            scan.pass(device, way, totals, false);
            if (!scan.hasFewStretches) {
                run(device, Lines.of(shape, 1), totals.term(), totals, monoid);
            }
            scan.pass(device, way, totals, true);
        }
    }

    private static Way wayFor(Device device, Lines lines) {
        boolean areSideBySide = !lines.runAlongMemory() && lines.count() >= SIDE_BY_SIDE;
        if (lines.length() <= SHORT_LINE || areSideBySide || lines.count() > Integer.MAX_VALUE) {
            return Way.WORK_ITEM;
        }
        // A CPU's thread takes a line faster than a group's barriers would let it.
        boolean areMany = lines.count() * Access.get().subGroupSize(device)
                >= Access.get().lanes(device) / 4;
        return device.isCpu() || lines.length() < LONG_LINE && areMany ? Way.SUB_GROUP : Way.GROUP;
    }

    private long stretchFor(Device device, Way way) {
        long length = lines.length();
        if (way == Way.GROUP) {
            int tile = GROUP * share;
            // Cutting reads everything twice, which lines that fill the device are spared.
            if (lines.count() * GROUP >= Access.get().lanes(device) / 2
                    && length <= (long) tile * Cascade.capacity(STRETCH_LEVELS)) {
                return length;
            }
            // The totals of a line then fit one tile.
            return ((length - 1) / tile / tile + 1) * tile;
        }
        // Cutting reads everything twice, so it is only for a device that would be mostly idle.
        int each = way == Way.SUB_GROUP ? Access.get().subGroupSize(device) : 1;
        long filling = Access.get().lanes(device) / each / lines.count();
        long least = device.isCpu() ? LEAST_FOR_THREAD / (way == Way.SUB_GROUP ? 1 : SIDE_BY_SIDE) : SHORT_LINE;
        long wanted = filling < 8 ? length : Math.max(least, (length - 1) / (4 * filling) + 1);
        return Math.min(wanted, rounds ? Cascade.RUN * Cascade.capacity(LINE_LEVELS + 1) : Integer.MAX_VALUE);
    }

    /** Writes each stretch's elements if it {@code finishes}, and else its total. */
    private void pass(Device device, Way way, Elements totals, boolean finishes) {
        Device queue = Access.get().queueing(device);
        Pass pass = new Pass(this, totals, finishes);
        if (way == Way.GROUP) {
            queue.launch(Grid.groups(stretches, (int) lines.count()).ofSize(GROUP, 1), pass::byGroup);
        } else if (way == Way.SUB_GROUP) {
            int count = Math.toIntExact(lines.count() * stretches);
            RowKernel.forEach(device, count, Access.get().subGroupSize(device), List.of(pass::bySubGroup));
        } else if (stretches == 1) {
            Term.forEach(device, lines.count(), line -> pass.byWorkItem(line, 0));
        } else {
            queue.forEach(stretches, Math.toIntExact(lines.count()), (part, line) -> pass.byWorkItem(line, part));
        }
    }

    /** @param totals those of each line's stretches; or null, if it has only one */
    private record Pass(
            Scan scan, Elements totals, @Specialized boolean finishes) {
        void byWorkItem(long line, int part) {
            keep(line, part, scan.alone(line, first(part), end(part), earlier(line, part), finishes), true);
        }

        void bySubGroup(WorkItem item, int number) {
            int line = totals == null ? number : number / scan.stretches;
            int part = totals == null ? 0 : number % scan.stretches;
            long total = scan.together(item, line, first(part), end(part), earlier(line, part), finishes);
            keep(line, part, total, item.localX() == 0);
        }

        void byGroup(WorkItem item) {
            int line = item.groupY();
            int part = item.groupX();
            long earlier = finishes && scan.hasFewStretches ? combineEarlier(item, line, part) : earlier(line, part);
            keep(line, part, scan.inTiles(item, first(part), end(part), earlier, finishes), item.localX() == 0);
        }

        private long combineEarlier(WorkItem item, long line, int part) {
            long own = item.localX() < part ? totals.get(line * scan.stretches + item.localX()) : scan.identity;
            return GroupScan.of(item, own, scan.identity, scan.op, scan.wide, scan.rounds)
                    .total();
        }

        private long first(int part) {
            return part * scan.stretch;
        }

        private long end(int part) {
            return totals == null ? scan.lines.length() : Math.min(scan.lines.length(), (part + 1) * scan.stretch);
        }

        private long earlier(long line, int part) {
            return !finishes || totals == null || part == 0
                    ? scan.identity
                    : totals.get(line * scan.stretches + part - 1);
        }

        private void keep(long line, int part, long total, boolean isFirst) {
            if (!finishes && isFirst) {
                totals.set(line * scan.stretches + part, total);
            }
        }
    }

    // Each of the next five takes some elements of a line, and gives their total. If it finishes, it also writes their
    // results, from the total of the earlier ones.

    private long alone(long line, long first, long end, long earlier, boolean finishes) {
        if (!rounds) {
            return inRun(line, first, end, earlier, finishes);
        }
        Cascade runs = new Cascade(identity, op, wide, LINE_LEVELS);
        for (long start = first; start < end; start += Cascade.RUN) {
            runs.add(inRun(line, start, Math.min(end, start + Cascade.RUN), op.apply(earlier, runs.total()), finishes));
        }
        return runs.total();
    }

    /** A sub-group scans as many elements at a time as it has work-items. */
    private long together(WorkItem item, int line, long first, long end, long earlier, boolean finishes) {
        int lanes = item.subGroupSize();
        Cascade runs = new Cascade(identity, op, wide, rounds ? LINE_LEVELS + 1 : 1);
        for (long start = first; start < end; start += Cascade.FAN_IN * lanes) {
            int left = (int) Math.min(end - start, Integer.MAX_VALUE);
            long[] values = new long[Cascade.FAN_IN];
            for (int part = 0; part < Cascade.FAN_IN; part++) {
                int offset = part * lanes + item.localX();
                values[part] = offset < left ? input.at(lines.index(line, start + offset)) : identity;
            }
            long before = op.apply(earlier, runs.total());
            long inRun = identity;
            for (int part = 0; part < Cascade.FAN_IN; part++) {
                int offset = part * lanes + item.localX();
                long through = op.apply(inRun, SubGroups.scan(item, values[part], op, wide));
                if (finishes && offset < left) {
                    output.set(lines.index(line, start + offset), op.apply(before, through));
                }
                inRun = SubGroups.shuffle(item, through, lanes - 1, wide);
            }
            runs.add(inRun);
        }
        return runs.total();
    }

    private long inRun(long line, long first, long end, long earlier, boolean finishes) {
        long total = identity;
        for (int turn = 0; turn < (int) (end - first); turn++) {
            long index = lines.index(line, first + turn);
            total = op.apply(total, input.at(index));
            if (finishes) {
                output.set(index, op.apply(earlier, total));
            }
        }
        return total;
    }

    private long inTiles(WorkItem item, long first, long end, long earlier, boolean finishes) {
        Cascade tiles = new Cascade(identity, op, wide, rounds ? STRETCH_LEVELS : 1);
        for (long start = first; start < end; start += GROUP * share) {
            int length = (int) Math.min(GROUP * share, end - start);
            tiles.add(tile(item, start, length, op.apply(earlier, tiles.total()), finishes));
        }
        return tiles.total();
    }

    private long tile(WorkItem item, long first, int length, long earlier, boolean finishes) {
        LocalWords words = LocalWords.of(GROUP * share, wide);
        int own = item.localX();
        long[] values = new long[share];
        long line = item.groupY();
        if (length == GROUP * share) {
            for (int i = 0; i < share; i++) {
                words.set(own, i * GROUP, input.at(lines.index(line, first + own + i * GROUP)));
            }
        } else {
            for (int step = own; step < GROUP * share; step += GROUP) {
                words.set(step, step < length ? input.at(lines.index(line, first + step)) : identity);
            }
        }
        item.barrier();
        // Where rounding matters, the neighbours are combined in small blocks first.
        int block = rounds ? Cascade.FAN_IN : share;
        long inBlock = identity;
        for (int i = 0; i < share; i++) {
            long value = words.get(own * share, i);
            inBlock = i % block == 0 ? value : op.apply(inBlock, value);
            values[i] = i < block ? inBlock : op.apply(values[i - i % block - 1], inBlock);
        }
        GroupScan group = GroupScan.of(item, values[share - 1], identity, op, wide, rounds);
        if (!finishes) {
            return group.total();
        }
        long before = op.apply(earlier, group.before());
        for (int i = 0; i < share; i++) {
            words.set(own * share, i, op.apply(before, values[i]));
        }
        item.barrier();
        if (length == GROUP * share) {
            for (int i = 0; i < share; i++) {
                output.set(lines.index(line, first + own + i * GROUP), words.get(own, i * GROUP));
            }
        } else {
            for (int step = own; step < length; step += GROUP) {
                output.set(lines.index(line, first + step), words.get(step));
            }
        }
        return group.total();
    }
}
