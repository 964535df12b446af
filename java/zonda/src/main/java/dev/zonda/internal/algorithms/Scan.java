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
 * second pass scans each stretch on from there, tile by tile. Elements are combined in their order, though regrouped.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Scan {
    private static final int SHORT_LINE = 64;
    /** The levels of the cascade over a whole line's runs, and of that over a stretch's tiles. */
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

    private Scan(Lines lines, Term input, Elements output, Monoid monoid) {
        this.lines = lines;
        this.input = input;
        this.output = output;
        identity = monoid.identity();
        op = monoid.op();
        wide = monoid.isWide();
        rounds = monoid.rounds() && lines.length() > Cascade.RUN;
        share = lines.length() <= 4 * GROUP ? 2 : wide ? 8 : 16;
        // The totals of a line then fit one tile.
        int tile = GROUP * share;
        stretch = ((lines.length() - 1) / tile / tile + 1) * tile;
        stretches = (int) ((lines.length() - 1) / stretch + 1);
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
        Scan scan = new Scan(lines, input, output, monoid);
        boolean tooLong = scan.rounds && lines.length() > Cascade.RUN * Cascade.capacity(LINE_LEVELS + 1);
        // A CPU's thread takes a line faster than a group's barriers would let it.
        boolean suitsSubGroups = device.isCpu() && lines.runAlongMemory() && lines.length() > SHORT_LINE;
        if (suitsSubGroups && !tooLong && lines.count() > 1 && lines.count() <= Integer.MAX_VALUE) {
            RowKernel.forEach(device, (int) lines.count(), lines.length(), List.of(scan::together));
            return;
        }
        boolean enoughLines = lines.count() >= Access.get().lanes(device) / 8 && !lines.runAlongMemory();
        if (lines.length() <= SHORT_LINE || enoughLines && !tooLong || lines.count() > Integer.MAX_VALUE) {
            Term.forEach(device, lines.count(), scan::wholeLine);
            return;
        }
        Device queue = Access.get().queueing(device);
        Grid grid = Grid.groups(scan.stretches, (int) lines.count()).ofSize(GROUP, 1);
        if (scan.stretches == 1) {
            queue.launch(grid, item -> scan.stretch(item, null, true));
            return;
        }
        long[] shape = {lines.count(), scan.stretches};
        try (Tensor storage = Tensors.allocate(device, monoid.type(), shape)) {
            Elements totals = Elements.of(storage);
            queue.launch(grid, item -> scan.stretch(item, totals, false));
            run(device, Lines.of(shape, 1), totals.term(), totals, monoid);
            queue.launch(grid, item -> scan.stretch(item, totals, true));
        }
    }

    private void wholeLine(long line) {
        if (!rounds) {
            scanRun(line, 0, lines.length(), identity);
            return;
        }
        Cascade runs = new Cascade(identity, op, wide, LINE_LEVELS);
        for (long first = 0; first < lines.length(); first += Cascade.RUN) {
            runs.add(scanRun(line, first, Math.min(lines.length(), first + Cascade.RUN), runs.total()));
        }
    }

    /** A sub-group scans as many elements at a time as it has work-items. */
    private void together(WorkItem item, int line) {
        int lanes = item.subGroupSize();
        Cascade runs = new Cascade(identity, op, wide, rounds ? LINE_LEVELS + 1 : 1);
        for (long first = 0; first < lines.length(); first += Cascade.FAN_IN * lanes) {
            long earlier = runs.total();
            long inRun = identity;
            for (int part = 0; part < Cascade.FAN_IN; part++) {
                int offset = part * lanes + item.localX();
                boolean exists = offset < (int) Math.min(lines.length() - first, Integer.MAX_VALUE);
                long index = lines.index(line, first + offset);
                long through = SubGroups.scan(item, exists ? input.at(index) : identity, op, wide);
                through = op.apply(inRun, through);
                if (exists) {
                    output.set(index, op.apply(earlier, through));
                }
                inRun = SubGroups.shuffle(item, through, lanes - 1, wide);
            }
            runs.add(inRun);
        }
    }

    /** Writes some elements of a line, from the total of those before them. Gives their own total. */
    private long scanRun(long line, long first, long end, long earlier) {
        long total = identity;
        for (long step = first; step < end; step++) {
            long index = lines.index(line, step);
            total = op.apply(total, input.at(index));
            output.set(index, rounds ? op.apply(earlier, total) : total);
        }
        return total;
    }

    /** Writes the stretch's elements if it {@code finishes}, and else its total. */
    private void stretch(WorkItem item, Elements totals, boolean finishes) {
        long slot = (long) item.groupY() * stretches + item.groupX();
        long earlier = !finishes || totals == null || item.groupX() == 0 ? identity : totals.get(slot - 1);
        long end = Math.min(lines.length(), (item.groupX() + 1) * stretch);
        Cascade tiles = new Cascade(identity, op, wide, rounds ? STRETCH_LEVELS : 1);
        for (long first = item.groupX() * stretch; first < end; first += GROUP * share) {
            int length = (int) Math.min(GROUP * share, end - first);
            tiles.add(tile(item, first, length, op.apply(earlier, tiles.total()), finishes));
        }
        if (!finishes && item.localX() == 0) {
            totals.set(slot, tiles.total());
        }
    }

    /** Writes the tile's elements if it {@code finishes}, from the total of those before them. Gives their own total. */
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
