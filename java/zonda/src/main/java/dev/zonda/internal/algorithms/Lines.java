package dev.zonda.internal.algorithms;

import dev.zonda.internal.tensor.Expression;
import dev.zonda.internal.tensor.Formula;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Term;
import dev.zonda.internal.tensor.Views;
import java.util.Arrays;

/**
 * A shape's flat indices, as lines along some of its axes.
 *
 * @param across where each line starts
 * @param along how far from there each of its elements is
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public record Lines(long[] remainingShape, Layout across, Layout along) {
    public static Lines of(long[] shape, int... axes) {
        Layout flat = Layout.rowMajor(shape);
        int[] taken = new int[axes.length];
        Arrays.setAll(taken, place -> Views.axis(flat, axes[place]));
        Arrays.sort(taken);
        int[] others = new int[shape.length];
        int count = 0;
        for (int axis = 0; axis < shape.length; axis++) {
            if (Arrays.binarySearch(taken, axis) < 0) {
                others[count++] = axis;
            }
        }
        if (count + taken.length != shape.length) {
            throw new IllegalArgumentException("An axis is named twice among " + Arrays.toString(taken));
        }
        Layout across = Views.keep(flat, Arrays.copyOf(others, count), 0);
        return new Lines(across.shape, Views.merged(across), Views.merged(Views.keep(flat, taken, 0)));
    }

    static Lines whole(long size) {
        return of(new long[] {size}, 0);
    }

    long count() {
        return across.size;
    }

    public long length() {
        return along.size;
    }

    /** Whether each line is one stretch of the indices. */
    boolean areRows() {
        return along.rank == 1 && along.contiguous;
    }

    /** Whether neighbours in memory are in one line. */
    boolean runAlongMemory() {
        return along.rank > 0 && along.strides[along.rank - 1] == 1;
    }

    /** The elements by their line and their step along it. */
    Term.Binary elements(Expression input) {
        Formula formula = input.formula();
        boolean isPlain = input.columns() > 0 && across.rank == 1 && along.rank == 1;
        if (isPlain && along.contiguous && length() == input.columns()) {
            return (line, step) -> formula.at(index(line, step), (int) line, (int) step);
        }
        if (isPlain && across.contiguous && count() == input.columns()) {
            return (line, step) -> formula.at(index(line, step), (int) step, (int) line);
        }
        Term term = input.term();
        return (line, step) -> term.at(index(line, step));
    }

    long index(long line, long step) {
        return across.position(line) + along.position(step);
    }
}
