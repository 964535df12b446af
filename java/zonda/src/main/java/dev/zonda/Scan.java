package dev.zonda;

import static dev.zonda.GroupScan.GROUP;

import dev.zonda.internal.Specialized;

/**
 * Inclusive scans along lines. A long line is cut into tiles: one pass finds their totals, those are scanned, and a
 * second pass scans each tile on from there. Elements are combined in their order, though regrouped.
 */
final class Scan {
    private static final int SHORT_LINE = 64;

    private final Lines lines;
    private final Term input;
    private final Elements output;
    private final long identity;
    private final Term.Binary op;
    private final int tiles;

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
        tiles = Math.toIntExact((lines.length() - 1) / (GROUP * share) + 1);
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
        Grid grid = Grid.groups(scan.tiles, (int) lines.count()).ofSize(GROUP, 1);
        if (scan.tiles == 1) {
            device.launch(grid, item -> scan.tile(item, null, true));
            return;
        }
        long[] shape = {lines.count(), scan.tiles};
        try (Tensor storage = Tensor.allocate(device, monoid.type(), shape)) {
            Elements totals = Elements.of(storage);
            device.launch(grid, item -> scan.tile(item, totals, false));
            run(device, Lines.of(shape, 1), totals.term(), totals, monoid);
            device.launch(grid, item -> scan.tile(item, totals, true));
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

    /** Writes the tile's elements if it {@code finishes}, and else its total. */
    private void tile(WorkItem item, Elements totals, boolean finishes) {
        LocalWords words = LocalWords.of(item, GROUP * share, wide);
        int own = item.localX();
        long first = (long) item.groupX() * GROUP * share;
        int length = (int) Math.min(GROUP * share, lines.length() - first);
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
        long slot = (long) item.groupY() * tiles + item.groupX();
        if (!finishes) {
            if (own == 0) {
                totals.set(slot, group.total());
            }
            return;
        }
        long before =
                totals == null || item.groupX() == 0 ? group.before() : op.apply(totals.get(slot - 1), group.before());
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
    }
}
