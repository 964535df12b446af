package dev.zonda.internal.tensor;

import dev.zonda.internal.Specialized;
import java.util.Arrays;
import java.util.Objects;

/** Where a tensor's elements lie in its storage. The {@code locate} methods also run in kernels. */
public final class Layout {
    /** A kernel gets this many axes as plain numbers, and reads any more from arrays. */
    private static final int INLINE_AXES = 4;

    public final long[] shape;
    public final long[] strides;
    public final long offset;
    public final long size;

    @Specialized
    public final int rank;

    /** Whether flat index i is at offset + i. */
    @Specialized
    public final boolean contiguous;

    /** The last axis's stride if that is 0 or 1, and else -1. */
    @Specialized
    private final int knownStride;

    @Specialized
    private final boolean atStart;

    /** Whether every index and position fits an int. */
    @Specialized
    public final boolean narrow;

    // Counted from the last axis.
    private final long extent0;
    private final long extent1;
    private final long extent2;
    private final long extent3;
    private final long stride0;
    private final long stride1;
    private final long stride2;
    private final long stride3;

    /** Whether it is what {@link #rowMajor} gives. */
    final boolean isRowMajor;

    /** What {@link Views#merged} has made of it. A chain of operations shares one layout, and each of them asks. */
    Layout merged;

    public Layout(long[] shape, long[] strides, long offset) {
        this.shape = shape;
        this.strides = strides;
        size = sizeOf(shape);
        // An empty view may have stepped past the end of its storage, which may itself be empty.
        this.offset = size == 0 ? 0 : offset;
        rank = shape.length;
        long[] packed = rowMajorStrides(shape);
        boolean inOrder = true;
        long last = this.offset;
        boolean smallAxes = true;
        for (int axis = 0; axis < rank; axis++) {
            inOrder &= shape[axis] == 1 || strides[axis] == packed[axis];
            last += Math.max(0, (shape[axis] - 1) * strides[axis]);
            smallAxes &= shape[axis] <= Integer.MAX_VALUE;
        }
        contiguous = inOrder || size == 0;
        atStart = this.offset == 0;
        narrow = smallAxes && Math.max(size, last) <= Integer.MAX_VALUE;
        extent0 = fromEnd(shape, 0);
        extent1 = fromEnd(shape, 1);
        extent2 = fromEnd(shape, 2);
        extent3 = fromEnd(shape, 3);
        stride0 = fromEnd(strides, 0);
        stride1 = fromEnd(strides, 1);
        stride2 = fromEnd(strides, 2);
        stride3 = fromEnd(strides, 3);
        knownStride = stride0 == 0 || stride0 == 1 ? (int) stride0 : -1;
        isRowMajor = atStart && Arrays.equals(strides, packed);
    }

    public static Layout rowMajor(long[] shape) {
        return new Layout(shape.clone(), rowMajorStrides(shape), 0);
    }

    public static long sizeOf(long[] shape) {
        long size = 1;
        double bound = 1;
        for (long extent : shape) {
            if (extent < 0) {
                throw new IllegalArgumentException("A shape cannot be negative: " + Arrays.toString(shape));
            }
            size *= extent;
            bound *= Math.max(1, extent);
        }
        // Leaves room to count bytes in a long.
        if (bound > 0x1p59) {
            throw new IllegalArgumentException("The shape " + Arrays.toString(shape) + " has too many elements");
        }
        return size;
    }

    static long[] rowMajorStrides(long[] shape) {
        long[] strides = new long[shape.length];
        long stride = 1;
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            strides[axis] = stride;
            stride *= Math.max(1, shape[axis]);
        }
        return strides;
    }

    private static long fromEnd(long[] values, int index) {
        return index < values.length ? values[values.length - 1 - index] : 1;
    }

    public long extent(int axis) {
        int fromEnd = rank - 1 - Views.axis(this, axis);
        return fromEnd == 0
                ? extent0
                : fromEnd == 1 ? extent1 : fromEnd == 2 || rank <= 3 ? extent2 : shape[rank - 1 - fromEnd];
    }

    public long locate(int index) {
        if (!narrow) {
            return locate((long) index);
        }
        Objects.checkIndex(index, (int) size);
        return narrowPosition(index);
    }

    /** As {@link #locate(long)}, with no check. */
    public long position(long index) {
        return narrow ? narrowPosition((int) index) : contiguous ? start() + index : unravel(index);
    }

    private long narrowPosition(int index) {
        if (contiguous) {
            return (int) start() + index;
        }
        if (rank > INLINE_AXES) {
            return unravel(index);
        }
        int rest1 = rank > 1 ? index / (int) extent0 : 0;
        int rest2 = rank > 2 ? rest1 / (int) extent1 : 0;
        int rest3 = rank > 3 ? rest2 / (int) extent2 : 0;
        return (int) start()
                + (index - rest1 * (int) extent0) * (int) columnStride()
                + (rest1 - rest2 * (int) extent1) * (int) stride1
                + (rest2 - rest3 * (int) extent2) * (int) stride2
                + rest3 * (int) stride3;
    }

    public long locate(long index) {
        Objects.checkIndex(index, size);
        return position(index);
    }

    public long locate(int row, int column) {
        if (rank != 2) {
            throw new IllegalArgumentException("Two indices need a tensor with two axes");
        }
        check(row, extent1);
        check(column, extent0);
        return position(0, row, column);
    }

    public long locate(int plane, int row, int column) {
        if (rank != 3) {
            throw new IllegalArgumentException("Three indices need a tensor with three axes");
        }
        check(plane, extent2);
        check(row, extent1);
        check(column, extent0);
        return position(plane, row, column);
    }

    public long locate(int block, int plane, int row, int column) {
        if (rank != 4) {
            throw new IllegalArgumentException("Four indices need a tensor with four axes");
        }
        check(block, extent3);
        check(plane, extent2);
        check(row, extent1);
        check(column, extent0);
        long inner = position(plane, row, column);
        return narrow ? (int) inner + block * (int) stride3 : inner + block * stride3;
    }

    public long locate(int[] indices) {
        if (indices.length != rank) {
            throw new IllegalArgumentException(indices.length + " indices do not suit a tensor with " + rank + " axes");
        }
        long position = start();
        for (int axis = 0; axis < indices.length; axis++) {
            check(indices[axis], shape[axis]);
            position += indices[axis] * strides[axis];
        }
        return position;
    }

    private void check(int index, long extent) {
        if (narrow) {
            Objects.checkIndex(index, (int) extent);
        } else {
            Objects.checkIndex(index, extent);
        }
    }

    /** Of an element of a layout with three axes. It checks nothing. */
    public long position(int plane, int row, int column) {
        if (narrow) {
            return (int) start() + plane * (int) stride2 + row * (int) stride1 + column * (int) columnStride();
        }
        return start() + plane * stride2 + row * stride1 + column * columnStride();
    }

    private long unravel(long index) {
        long position = start();
        long rest = index;
        for (int axis = rank - 1; axis >= 0; axis--) {
            position += rest % shape[axis] * strides[axis];
            rest /= shape[axis];
        }
        return position;
    }

    private long start() {
        return atStart ? 0 : offset;
    }

    private long columnStride() {
        return knownStride < 0 ? stride0 : knownStride;
    }
}
