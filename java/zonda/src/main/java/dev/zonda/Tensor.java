package dev.zonda;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.Storage;
import java.util.Arrays;

/**
 * An n-dimensional array that stays on a device. Kernels read and write it through {@code get} and {@code set}.
 *
 * <p>A view, such as a transpose or a slice, shares its parent's elements. Closing a view leaves the parent open, and
 * closing the parent ends its views. A tensor that is never closed is freed after it is collected.
 */
public abstract sealed class Tensor implements AutoCloseable
        permits ByteTensor, ShortTensor, IntTensor, LongTensor, HalfTensor, FloatTensor, DoubleTensor {
    final Storage storage;
    final Layout layout;
    private final Device device;
    private final boolean owner;

    @Specialized
    private boolean closed;

    /** A tensor with storage of its own, which holds anything. */
    Tensor(Device device, ElementType type, long[] shape) {
        layout = Layout.rowMajor(shape);
        storage = new Storage(device.handle(), type, layout.size);
        this.device = device;
        owner = true;
    }

    Tensor(Tensor parent, Layout layout) {
        parent.requireOpen();
        storage = parent.storage;
        this.layout = layout;
        device = parent.device;
        owner = false;
    }

    /** The device that holds the elements. */
    public final Device device() {
        return device;
    }

    /** The extent of each axis. */
    public final long[] shape() {
        return layout.shape.clone();
    }

    /** The number of axes. */
    public final int rank() {
        return layout.rank;
    }

    /** The number of elements. */
    public final long size() {
        return layout.size;
    }

    /**
     * The number of elements, as an {@code int}.
     *
     * @throws ArithmeticException if it does not fit
     */
    public final int length() {
        if (layout.size > Integer.MAX_VALUE) {
            throw new ArithmeticException("The tensor has more elements than an int can count; use size()");
        }
        return (int) layout.size;
    }

    /** Whether the elements lie next to each other, in row-major order. */
    public final boolean isContiguous() {
        return layout.contiguous;
    }

    /** Frees the elements, unless this is a view. A second call does nothing. */
    @Override
    public final void close() {
        closed = true;
        if (owner) {
            storage.close();
        }
    }

    @Override
    public String toString() {
        return getClass().getSimpleName() + Arrays.toString(layout.shape) + " on " + device.id();
    }

    /** The storage, if this tensor may still be used. Kernels call it too. */
    final Storage open() {
        if (closed) {
            throw new IllegalStateException("The tensor is closed");
        }
        return storage;
    }

    /** As {@link #open}, but also notices a closed parent, as a launch does for itself. */
    final void requireOpen() {
        open().requireOpen();
    }

    final long locate(long flatIndex) {
        open();
        return layout.locate(flatIndex);
    }

    /** Whether an array of this many elements can be copied to or from the storage as it is. */
    final boolean copiesDirectly(int arrayLength) {
        requireOpen();
        if (arrayLength != layout.size) {
            throw new IllegalArgumentException(
                    "The array has " + arrayLength + " elements, and " + this + " has " + layout.size);
        }
        return layout.contiguous && storage.type() != ElementType.HALF;
    }

    static long[] shapeFor(int arrayLength, long[] shape) {
        if (shape.length == 0) {
            return new long[] {arrayLength};
        }
        if (Layout.sizeOf(shape) != arrayLength) {
            throw new IllegalArgumentException(
                    "An array of " + arrayLength + " elements does not have the shape " + Arrays.toString(shape));
        }
        return shape;
    }

    static long[] widen(int[] shape) {
        return Arrays.stream(shape).asLongStream().toArray();
    }

    /** Closes this new tensor if giving it its elements fails. */
    final void initialize(Runnable filling) {
        boolean done = false;
        try {
            filling.run();
            done = true;
        } finally {
            if (!done) {
                close();
            }
        }
    }
}
