package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.internal.Access;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Expression;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.RowKernel;
import dev.zonda.internal.tensor.RowValues;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Term;
import java.util.Arrays;
import java.util.List;

/** Reductions of tensors, whole or along axes. {@code prepare} turns each element into the monoid's type. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Reductions {
    /** A line this short is left to one work-item. */
    private static final int SHORT_LINE = 64;
    /** As many work-items as read one stretch of memory together. */
    private static final int SIDE_BY_SIDE = 32;

    private static final int LEAST_SHARE = 8;
    /** Up to this many elements, a second launch would cost more than it could save. */
    private static final int FEW = 1 << 16;
    /** A reduction counts its elements in an int. */
    private static final int PART = 1 << 30;

    private Reductions() {}

    public static long whole(Tensor tensor, Term.Unary prepare, Monoid monoid) {
        try (Expression input = Expression.reading(tensor)) {
            return whole(tensor.device(), tensor.size(), input.term().then(prepare), monoid);
        }
    }

    public static Tensor along(Tensor tensor, int[] axes, Term.Unary prepare, Monoid monoid) {
        Lines lines = Lines.of(layout(tensor).shape, axes);
        Device device = tensor.device();
        if (lines.areRows() && suitTeams(device, lines, monoid, Cascade.RUN) && RowValues.mayWaitOn(tensor)) {
            Expression input = Expression.lastingForRows(tensor);
            int turns = RowKernel.knownTurns(device, lines.length());
            Shares each = new Shares(prepared(lines, input, prepare), monoid, lines.length(), Cascade.RUN, turns);
            return RowValues.reduction(
                    device, monoid.type(), lines.remainingShape(), (int) lines.length(), input, each::together);
        }
        // The element-wise work that follows then needs no launch of its own.
        if (areFewAndShort(lines, monoid, Cascade.RUN)
                && !suitTeams(device, lines, monoid, Cascade.RUN)
                && RowValues.mayWaitOn(tensor)) {
            Expression input = Expression.lasting(tensor, layout(tensor).shape).ready();
            Shares each = new Shares(prepared(lines, input, prepare), monoid, lines.length(), Cascade.RUN, 0);
            return Fusion.looping(device, monoid.type(), lines.remainingShape(), input, alone(lines, each));
        }
        try (Expression input = Expression.reading(tensor)) {
            return fold(device, lines, prepared(lines, input, prepare), monoid, Cascade.RUN);
        }
    }

    private static Term.Binary prepared(Lines lines, Expression input, Term.Unary prepare) {
        Term.Binary element = lines.elements(input);
        return (line, step) -> prepare.apply(element.apply(line, step));
    }

    private static boolean areFewAndShort(Lines lines, Monoid monoid, int run) {
        return lines.count() * lines.length() <= FEW
                && lines.length() <= 4 * SHORT_LINE
                && Shares.fewest(monoid, lines.length(), run) == 1;
    }

    /** The total of each line, by one work-item. */
    private static Term alone(Lines lines, Shares each) {
        int length = (int) lines.length();
        return lines.runAlongMemory() && length < SHORT_LINE ? each::alone : line -> each.stretch(line, 0, 1, length);
    }

    /** Whether each line is best given to one team. */
    private static boolean suitTeams(Device device, Lines lines, Monoid monoid, int run) {
        long count = lines.count();
        int team = RowKernel.teamFor(device, lines.length());
        return count > 0
                && count <= Integer.MAX_VALUE
                && lines.runAlongMemory()
                && lines.length() >= SHORT_LINE
                && Shares.fewest(monoid, lines.length(), run) <= team
                && (count * lines.length() <= FEW
                        || count * team >= Access.get().lanes(device) / 4);
    }

    public static long extremeOfWhole(Tensor tensor, Monoid extreme) {
        requireElements(tensor, tensor.size());
        return whole(tensor, bits -> bits, extreme);
    }

    public static Tensor extremeAlong(Tensor tensor, int[] axes, Monoid extreme) {
        requireElements(tensor, Lines.of(layout(tensor).shape, axes).length());
        return along(tensor, axes, bits -> bits, extreme);
    }

    static void requireElements(Tensor tensor, long count) {
        Tensors.requireOpen(tensor);
        if (count == 0) {
            throw new IllegalArgumentException("A " + Tensors.describe(tensor) + " has no elements to choose from");
        }
    }

    private static long whole(Device device, long size, Term term, Monoid monoid) {
        Term.Binary op = monoid.op();
        if (size > Integer.MAX_VALUE) {
            long[] parts = new long[(int) ((size - 1) / PART + 1)];
            Arrays.setAll(parts, part -> {
                long first = (long) part * PART;
                return whole(device, Math.min(PART, size - first), index -> term.at(first + index), monoid);
            });
            return whole(device, parts.length, part -> parts[(int) part], monoid);
        }
        if (monoid.isWide()) {
            return device.reduceLong((int) size, monoid.identity(), term::at, op::apply);
        }
        return device.reduceInt(
                (int) size, (int) monoid.identity(), i -> (int) term.at(i), (a, b) -> (int) op.apply(a, b));
    }

    /**
     * Several work-items share each line where there are too few lines to fill the device, or they run along memory, or
     * they are too long for one to stay accurate.
     */
    private static Tensor fold(Device device, Lines lines, Term.Binary element, Monoid monoid, int run) {
        long count = lines.count();
        long length = lines.length();
        boolean sideBySide = lines.runAlongMemory();
        Shares each = new Shares(element, monoid, length, run, 0);
        int lanes = Access.get().lanes(device);
        long fewest = Shares.fewest(monoid, length, run);
        boolean fits = count > 0 && count <= Integer.MAX_VALUE;
        if (suitTeams(device, lines, monoid, run)) {
            return Tensors.create(device, monoid.type(), lines.remainingShape(), result -> {
                Elements out = Elements.of(result);
                RowKernel.forEach(device, (int) count, length, List.of((item, line) -> {
                    long total = each.together(item, line);
                    if (item.localX() == 0) {
                        out.set(line, total);
                    }
                }));
            });
        }
        long wanted = Math.max(2L * lanes / Math.max(1, count), sideBySide ? SIDE_BY_SIDE : 1);
        long needed = Math.max(fewest, Math.min(wanted, length / LEAST_SHARE));
        int shares = (int) Long.highestOneBit(Math.min(needed, Integer.MAX_VALUE));
        if (length <= SHORT_LINE && fewest == 1 || areFewAndShort(lines, monoid, run) || shares <= 1 || !fits) {
            return Fusion.generate(device, monoid.type(), lines.remainingShape(), alone(lines, each));
        }
        int rows = (int) count;
        int turns = (int) (length / shares);
        long[] shape = sideBySide ? new long[] {rows, shares} : new long[] {shares, rows};
        try (Tensor partials = Tensors.allocate(device, monoid.type(), shape)) {
            Elements out = Elements.of(partials);
            Device queue = Access.get().queueing(device);
            if (sideBySide) {
                queue.forEach(
                        rows,
                        shares,
                        (line, share) ->
                                out.set((long) line * shares + share, each.interleaved(line, share, shares, turns)));
            } else if (rows < SIDE_BY_SIDE) {
                queue.forEach(
                        shares,
                        rows,
                        (share, line) ->
                                out.set((long) share * rows + line, each.interleaved(line, share, shares, turns)));
            } else {
                queue.forEach(
                        shares,
                        rows,
                        (share, line) -> out.set((long) share * rows + line, each.stretch(line, share, shares, turns)));
            }
            Lines rest = Lines.of(shape, sideBySide ? 1 : 0);
            Lines ofPartials = new Lines(lines.remainingShape(), rest.across(), rest.along());
            // The partial results are few, so short runs cost nothing here.
            return fold(device, ofPartials, (line, step) -> out.get(rest.index(line, step)), monoid, Cascade.FAN_IN);
        }
    }
}
