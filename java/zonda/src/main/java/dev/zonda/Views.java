package dev.zonda;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;

/** Other layouts of the same elements. */
final class Views {
    private Views() {}

    /** A negative axis counts from the end. */
    static int axis(Layout layout, int axis) {
        if (axis < -layout.rank || axis >= layout.rank) {
            throw new IllegalArgumentException("The shape " + Arrays.toString(layout.shape) + " has no axis " + axis);
        }
        return axis < 0 ? axis + layout.rank : axis;
    }

    static Layout permute(Layout layout, int[] order) {
        int[] axes = Arrays.stream(order).map(axis -> axis(layout, axis)).toArray();
        if (axes.length != layout.rank || Arrays.stream(axes).distinct().count() != layout.rank) {
            throw new IllegalArgumentException(
                    Arrays.toString(order) + " does not name each of " + layout.rank + " axes once");
        }
        return keep(layout, axes, layout.offset);
    }

    static Layout transpose(Layout layout) {
        int rank = layout.rank;
        if (rank < 2) {
            return layout;
        }
        int[] order = IntStream.range(0, rank).toArray();
        order[rank - 2] = rank - 1;
        order[rank - 1] = rank - 2;
        return keep(layout, order, layout.offset);
    }

    static Layout slice(Layout layout, int along, long from, long to, long step) {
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

    static Layout select(Layout layout, int along, long index) {
        int axis = axis(layout, along);
        long offset = layout.offset + Objects.checkIndex(index, layout.shape[axis]) * layout.strides[axis];
        return keep(
                layout, IntStream.range(0, layout.rank).filter(a -> a != axis).toArray(), offset);
    }

    static Layout reshape(Layout layout, long[] wanted) {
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

    private static Layout keep(Layout layout, int[] axes, long offset) {
        return new Layout(
                Arrays.stream(axes).mapToLong(axis -> layout.shape[axis]).toArray(),
                Arrays.stream(axes).mapToLong(axis -> layout.strides[axis]).toArray(),
                offset);
    }
}
