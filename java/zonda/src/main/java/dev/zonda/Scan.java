package dev.zonda;

import static dev.zonda.GroupScan.GROUP;

import dev.zonda.internal.Specialized;

/**
 * Inclusive scans along lines. A long line is cut into stretches: one pass finds their totals, those are scanned, and a
 * second pass scans each stretch on from there, tile by tile. Elements are combined in their order, though regrouped.
 */
final class Scan {
    private static final int SHORT_LINE = 64;

    private final Lines lines;
    private final Term input;
    private final Elements output;
    private final long identity;
    private final Term.Binary op;
    private final long stretch;
    private final int stretches;

    @Specialized
    private final boolean wide;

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
        share = lines.length() <= 4 * GROUP ? 2 : wide ? 8 : 16;
        // The totals of a line then fit one tile.
        int tile = GROUP * share;
        stretch = ((lines.length() - 1) / tile / tile + 1) * tile;
        stretches = (int) ((lines.length() - 1) / stretch + 1);
    }

    /** {@code prepare} turns each element into the monoid's type. */
    static Tensor along(Tensor tensor, int axis, Term.Unary prepare, Monoid monoid) {
        return of(tensor, tensor.layout.shape, axis, prepare, monoid);
    }

    /** Over all elements in row-major order, as one axis. */
    static Tensor flat(Tensor tensor, Term.Unary prepare, Monoid monoid) {
        return of(tensor, new long[] {tensor.size()}, 0, prepare, monoid);
    }

    private static Tensor of(Tensor tensor, long[] shape, int axis, Term.Unary prepare, Monoid monoid) {
        Lines lines = Lines.of(shape, axis);
        Device device = tensor.device();
        try (Expression input = Expression.reading(tensor)) {
            return Tensor.create(
                    device,
                    monoid.type(),
                    shape,
                    result -> run(device, lines, input.term().then(prepare), Elements.of(result), monoid));
        }
    }

    /** The input may read the output at the same index. */
    static void run(Device device, Lines lines, Term input, Elements output, Monoid monoid) {
        Scan scan = new Scan(lines, input, output, monoid);
        boolean enoughLines = lines.count() >= device.lanes() / 8 && (device.isCpu() || !lines.runAlongMemory());
        if (lines.length() <= SHORT_LINE || enoughLines || lines.count() > Integer.MAX_VALUE) {
            Term.forEach(device, lines.count(), scan::wholeLine);
            return;
        }
        Grid grid = Grid.groups(scan.stretches, (int) lines.count()).ofSize(GROUP, 1);
        if (scan.stretches == 1) {
            device.launch(grid, item -> scan.stretch(item, null, true));
            return;
        }
        long[] shape = {lines.count(), scan.stretches};
        try (Tensor storage = Tensor.allocate(device, monoid.type(), shape)) {
            Elements totals = Elements.of(storage);
            device.launch(grid, item -> scan.stretch(item, totals, false));
            run(device, Lines.of(shape, 1), totals.term(), totals, monoid);
            device.launch(grid, item -> scan.stretch(item, totals, true));
        }
    }

    private void wholeLine(long line) {
        long total = identity;
        for (long step = 0; step < lines.length(); step++) {
            long index = lines.index(line, step);
            total = op.apply(total, input.at(index));
            output.set(index, total);
        }
    }

    /** Writes the stretch's elements if it {@code finishes}, and else its total. */
    private void stretch(WorkItem item, Elements totals, boolean finishes) {
        long slot = (long) item.groupY() * stretches + item.groupX();
        long total = !finishes || totals == null || item.groupX() == 0 ? identity : totals.get(slot - 1);
        long end = Math.min(lines.length(), (item.groupX() + 1) * stretch);
        for (long first = item.groupX() * stretch; first < end; first += GROUP * share) {
            total = tile(item, first, (int) Math.min(GROUP * share, end - first), total, finishes);
        }
        if (!finishes && item.localX() == 0) {
            totals.set(slot, total);
        }
    }

    /** Gives the total up to the tile's end, from the one up to its start. */
    private long tile(WorkItem item, long first, int length, long earlier, boolean finishes) {
        LocalWords words = LocalWords.of(item, GROUP * share, wide);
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
        for (int i = 0; i < share; i++) {
            long value = words.get(own * share, i);
            values[i] = i == 0 ? value : op.apply(values[i - 1], value);
        }
        GroupScan group = GroupScan.of(item, values[share - 1], identity, op, wide);
        long total = op.apply(earlier, group.total());
        if (!finishes) {
            return total;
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
        return total;
    }
}
