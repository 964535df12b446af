package dev.zonda.internal.tensor;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;

/** Other layouts of the same elements. */
public final class Views {
    private Views() {}

    /** A negative axis counts from the end. */
    public static int axis(Layout layout, int axis) {
        if (axis < -layout.rank || axis >= layout.rank) {
            throw new IllegalArgumentException("The shape " + Arrays.toString(layout.shape) + " has no axis " + axis);
        }
        return axis < 0 ? axis + layout.rank : axis;
    }

    public static Layout permute(Layout layout, int[] order) {
        int[] axes = Arrays.stream(order).map(axis -> axis(layout, axis)).toArray();
        if (axes.length != layout.rank || Arrays.stream(axes).distinct().count() != layout.rank) {
            throw new IllegalArgumentException(
                    Arrays.toString(order) + " does not name each of " + layout.rank + " axes once");
        }
        return keep(layout, axes, layout.offset);
    }

    public static Layout transpose(Layout layout) {
        int rank = layout.rank;
        if (rank < 2) {
            return layout;
        }
        int[] order = IntStream.range(0, rank).toArray();
        order[rank - 2] = rank - 1;
        order[rank - 1] = rank - 2;
        return keep(layout, order, layout.offset);
    }

    public static Layout slice(Layout layout, int along, long from, long to, long step) {
        int axis = axis(layout, along);
        if (step == 0) {
            throw new IllegalArgumentException("A slice's step cannot be 0");
        }
        // Going down, the slice starts at `from` and stops above `to`.
        long low = step > 0 ? from : to + 1;
        long high = step > 0 ? to : from + 1;
        Objects.checkFromToIndex(low, high, layout.shape[axis]);
        long[] shape = layout.shape.clone();
        long[] strides = layout.strides.clone();
        shape[axis] = low == high ? 0 : Math.abs((high - low - 1) / step) + 1;
        strides[axis] *= shape[axis] > 1 ? step : 1;
        return new Layout(shape, strides, layout.offset + (low == high ? 0 : from * layout.strides[axis]));
    }

    public static Layout select(Layout layout, int along, long index) {
        int axis = axis(layout, along);
        long offset = layout.offset + Objects.checkIndex(index, layout.shape[axis]) * layout.strides[axis];
        return keep(
                layout, IntStream.range(0, layout.rank).filter(a -> a != axis).toArray(), offset);
    }

    public static Layout unsqueeze(Layout layout, int along) {
        int rank = layout.rank + 1;
        if (along < -rank || along >= rank) {
            throw new IllegalArgumentException(
                    "The shape " + Arrays.toString(layout.shape) + " cannot get an axis " + along);
        }
        int axis = Math.floorMod(along, rank);
        long[] shape = new long[rank];
        long[] strides = new long[rank];
        for (int old = 0; old < layout.rank; old++) {
            shape[old < axis ? old : old + 1] = layout.shape[old];
            strides[old < axis ? old : old + 1] = layout.strides[old];
        }
        shape[axis] = 1;
        strides[axis] = axis < layout.rank ? layout.shape[axis] * layout.strides[axis] : 1;
        return new Layout(shape, strides, layout.offset);
    }

    /** That of an element-wise result of the two. */
    static Layout common(Layout a, Layout b) {
        if (a.isRowMajor && (a == b || Arrays.equals(a.shape, b.shape))) {
            return a;
        }
        long[] shape = commonShape(a.shape, b.shape);
        return a.isRowMajor && Arrays.equals(a.shape, shape) ? a : Layout.rowMajor(shape);
    }

    /** The shape that both are broadcast to. */
    public static long[] commonShape(long[] a, long[] b) {
        long[] shape = new long[Math.max(a.length, b.length)];
        for (int back = 1; back <= shape.length; back++) {
            long first = back <= a.length ? a[a.length - back] : 1;
            long second = back <= b.length ? b[b.length - back] : 1;
            if (first != second && first != 1 && second != 1) {
                throw new IllegalArgumentException("The shapes " + Arrays.toString(a) + " and " + Arrays.toString(b)
                        + " cannot be broadcast together");
            }
            shape[shape.length - back] = first == 1 ? second : first;
        }
        return shape;
    }

    /** Repeats elements, so it is only to be read. */
    public static Layout broadcast(Layout layout, long[] shape) {
        if (Arrays.equals(layout.shape, shape)) {
            return layout;
        }
        if (!Arrays.equals(commonShape(layout.shape, shape), shape)) {
            throw new IllegalArgumentException(
                    "The shape " + Arrays.toString(layout.shape) + " cannot be broadcast to " + Arrays.toString(shape));
        }
        long[] strides = new long[shape.length];
        for (int axis = 0; axis < layout.rank; axis++) {
            strides[axis + shape.length - layout.rank] = layout.shape[axis] == 1 ? 0 : layout.strides[axis];
        }
        return new Layout(shape, strides, layout.offset);
    }

    /** The same flat indices with the fewest axes, since a kernel divides once for each. */
    public static Layout merged(Layout layout) {
        Layout merged = layout.merged;
        if (merged == null) {
            merged = merge(layout);
            layout.merged = merged;
        }
        return merged;
    }

    private static Layout merge(Layout layout) {
        if (layout.contiguous) {
            return layout.rank == 1 && layout.strides[0] == 1
                    ? layout
                    : new Layout(new long[] {layout.size}, new long[] {1}, layout.offset);
        }
        long[] shape = new long[layout.rank];
        long[] strides = new long[layout.rank];
        int rank = 0;
        for (int axis = 0; axis < layout.rank; axis++) {
            if (layout.shape[axis] > 1) {
                boolean continues = rank > 0 && strides[rank - 1] == layout.shape[axis] * layout.strides[axis];
                long outer = continues ? shape[--rank] : 1;
                shape[rank] = outer * layout.shape[axis];
                strides[rank++] = layout.strides[axis];
            }
        }
        return new Layout(Arrays.copyOf(shape, rank), Arrays.copyOf(strides, rank), layout.offset);
    }

    public static Layout reshape(Layout layout, long[] wanted) {
        long[] shape = inferExtent(layout, wanted);
        long[] strides = Layout.rowMajorStrides(shape);
        if (layout.contiguous) {
            return new Layout(shape, strides, layout.offset);
        }
        // Old axes that follow each other in memory form a run, which new axes may divide but not straddle.
        int old = layout.rank - 1;
        long left = 1;
        long stride = 1;
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            while (left % shape[axis] != 0) {
                if (layout.shape[old] > 1 && left == 1) {
                    stride = layout.strides[old];
                } else if (layout.shape[old] > 1 && layout.strides[old] != stride * left) {
                    throw new IllegalArgumentException("This view's elements cannot be seen in the shape "
                            + Arrays.toString(shape) + "; reshape a copy() of it");
                }
                left *= layout.shape[old--];
            }
            strides[axis] = stride;
            stride *= shape[axis];
            left /= shape[axis];
        }
        return new Layout(shape, strides, layout.offset);
    }

    private static long[] inferExtent(Layout layout, long[] wanted) {
        long[] shape = wanted.clone();
        IntStream.range(0, shape.length).filter(a -> shape[a] == -1).findFirst().ifPresent(axis -> {
            shape[axis] = 1;
            shape[axis] = layout.size / Math.max(1, Layout.sizeOf(shape));
        });
        if (Layout.sizeOf(shape) != layout.size) {
            throw new IllegalArgumentException(
                    "The shape " + Arrays.toString(layout.shape) + " cannot become " + Arrays.toString(wanted));
        }
        return shape;
    }

    public static Layout keep(Layout layout, int[] axes, long offset) {
        long[] shape = new long[axes.length];
        long[] strides = new long[axes.length];
        for (int place = 0; place < axes.length; place++) {
            shape[place] = layout.shape[axes[place]];
            strides[place] = layout.strides[axes[place]];
        }
        return new Layout(shape, strides, offset);
    }
}
