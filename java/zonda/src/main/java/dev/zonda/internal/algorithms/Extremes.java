package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.LongTensor;
import dev.zonda.Tensor;
import dev.zonda.internal.Access;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Expression;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Term;

/** Finds where the first largest or smallest element of each line is. A NaN beats all others. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Extremes {
    /** No line is cut into shorter parts than this, nor into longer ones than an int counts. */
    private static final int[] PART_LENGTHS = {256, 1 << 30};

    @Specialized
    private final boolean floating;

    @Specialized
    private final boolean wide;

    @Specialized
    private final boolean largest;

    private Extremes(ElementType type, boolean largest) {
        floating = type.isFloating();
        wide = type.bytes() == Long.BYTES;
        this.largest = largest;
    }

    public static long indexOfWhole(Tensor tensor, boolean largest) {
        try (Tensor index = find(tensor, Lines.whole(tensor.size()), largest)) {
            return Elements.of(index).get(0);
        }
    }

    public static LongTensor indexAlong(Tensor tensor, int axis, boolean largest) {
        return (LongTensor) find(tensor, Lines.of(layout(tensor).shape, axis), largest);
    }

    private static Tensor find(Tensor tensor, Lines lines, boolean largest) {
        Reductions.requireElements(tensor, lines.length());
        try (Expression input = Expression.reading(tensor)) {
            return new Extremes(Tensors.type(tensor), largest).find(tensor.device(), lines, lines.elements(input));
        }
    }

    /** Where there are too few lines to fill the device, each is cut into parts, and the parts' winners meet afterwards. */
    private Tensor find(Device device, Lines lines, Term.Binary element) {
        long count = lines.count();
        long length = lines.length();
        boolean sideBySide = lines.runAlongMemory();
        // With several times as many parts as run at once, the last to start matter little.
        long wanted = 4L * Access.get().lanes(device) / (sideBySide ? 64 : 1) / Math.max(1, count);
        long needed = Math.max(Math.min(wanted, length / PART_LENGTHS[0]), (length - 1) / PART_LENGTHS[1] + 1);
        if (needed <= 1 || count == 0) {
            return Fusion.generate(
                    device, ElementType.LONG, lines.remainingShape(), line -> best(element, line, 0, (int) length));
        }
        int rows = Math.toIntExact(count);
        int each = (int) ((length - 1) / needed + 1);
        int parts = (int) ((length - 1) / each + 1);
        try (Tensor storage = Tensors.allocate(device, ElementType.LONG, 2, rows, parts)) {
            Elements winners = Elements.of(storage);
            long keys = (long) rows * parts;
            // The last part overlaps the one before it, so that all are as long.
            Term.Binary search = (line, part) -> {
                long step = best(element, line, Math.min(part * each, length - each), each);
                winners.set(line * parts + part, step);
                winners.set(keys + line * parts + part, element.apply(line, step));
                return step;
            };
            if (sideBySide) {
                device.forEach(rows, parts, (line, part) -> search.apply(line, part));
            } else {
                device.forEach(parts, rows, (part, line) -> search.apply(line, part));
            }
            Term.Binary values = (line, part) -> winners.get(keys + line * parts + part);
            return Fusion.generate(
                    device,
                    ElementType.LONG,
                    lines.remainingShape(),
                    line -> winners.get(line * parts + best(values, line, 0, parts)));
        }
    }

    private long best(Term.Binary element, long line, long first, int count) {
        // An int takes half the registers.
        int narrowBest = Integer.MIN_VALUE;
        long wideBest = Long.MIN_VALUE;
        int found = 0;
        for (int turn = 0; turn < count; turn++) {
            long bits = element.apply(line, first + turn);
            if (wide) {
                long rank = rank(bits);
                found = rank > wideBest ? turn : found;
                wideBest = rank > wideBest ? rank : wideBest;
            } else {
                int rank = rank((int) bits);
                found = rank > narrowBest ? turn : found;
                narrowBest = rank > narrowBest ? rank : narrowBest;
            }
        }
        return first + found;
    }

    /** Greater for a better element. The two zeros are equal. */
    private int rank(int bits) {
        int size = bits & Integer.MAX_VALUE;
        int value = floating && bits < 0 ? -size : bits;
        return floating && size > 0x7f800000 ? Integer.MAX_VALUE : largest ? value : ~value;
    }

    private long rank(long bits) {
        long size = bits & Long.MAX_VALUE;
        long value = floating && bits < 0 ? -size : bits;
        return floating && size > 0x7ff0000000000000L ? Long.MAX_VALUE : largest ? value : ~value;
    }
}
