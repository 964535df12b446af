package dev.zonda;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.Storage;
import dev.zonda.internal.algorithms.Extremes;
import dev.zonda.internal.algorithms.Monoid;
import dev.zonda.internal.algorithms.Reductions;
import dev.zonda.internal.algorithms.Sorting;
import dev.zonda.internal.tensor.Cast;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Npy;
import dev.zonda.internal.tensor.TensorText;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Term;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * An n-dimensional array that stays on a device. Kernels read and write it through {@code get} and {@code set}.
 *
 * <p>An operation gives a new tensor, which is a snapshot: it outlives its inputs, and later writes to them do not
 * change it. A chain of element-wise operations runs as one kernel, when its elements are first wanted. Shapes are
 * broadcast as in NumPy, and a negative axis counts from the end.
 *
 * <p>A view, such as a transpose or a slice, shares its parent's elements. Closing a view leaves the parent open, and
 * closing the parent ends its views. A tensor that is never closed is freed with its {@link TensorScope}, or else after
 * it is collected.
 */
public abstract sealed class Tensor implements AutoCloseable
        permits ByteTensor, ShortTensor, IntTensor, LongTensor, HalfTensor, BFloat16Tensor, FloatTensor, DoubleTensor {
    final Storage storage;
    final Layout layout;
    /** How many elements the storage has. */
    final long capacity;

    private final Device device;
    private final boolean owner;

    @Specialized
    private boolean closed;

    /** With no parent, it owns the storage. */
    Tensor(Device device, Storage storage, Layout layout, Tensor parent) {
        this.device = device;
        this.storage = storage;
        this.layout = layout;
        owner = parent == null;
        capacity = owner ? layout.size : parent.capacity;
        if (owner) {
            TensorScope.adopt(storage);
        }
    }

    /** A tensor of the class that suits the storage's type. With no parent, it owns the storage. */
    static Tensor over(Device device, Storage storage, Layout layout, Tensor parent) {
        return switch (storage.type()) {
            case BYTE -> new ByteTensor(device, storage, layout, parent);
            case SHORT -> new ShortTensor(device, storage, layout, parent);
            case INT -> new IntTensor(device, storage, layout, parent);
            case LONG -> new LongTensor(device, storage, layout, parent);
            case HALF -> new HalfTensor(device, storage, layout, parent);
            case BFLOAT16 -> new BFloat16Tensor(device, storage, layout, parent);
            case FLOAT -> new FloatTensor(device, storage, layout, parent);
            case DOUBLE -> new DoubleTensor(device, storage, layout, parent);
        };
    }

    /**
     * Reads a file that NumPy saved, as a tensor of its type. Booleans become bytes, and unsigned integers the next
     * wider signed ones. Complex numbers get a last axis of 2, for their real and imaginary parts.
     *
     * @throws IOException also if the file is not a whole {@code .npy} file, or no tensor can hold its type
     */
    public static Tensor load(Device device, Path file) throws IOException {
        return Npy.read(device, file, null);
    }

    /**
     * Writes the tensor as a {@code .npy} file. An old file keeps its contents until the new ones are whole, and keeps
     * its owner and permissions. Links are followed, and a pipe or a device is written to.
     *
     * @throws IOException also if there is a file that this user may not write
     */
    public final void save(Path file) throws IOException {
        Npy.write(this, file);
    }

    /** The device that holds the elements. Operations run with its options. */
    public final Device device() {
        return device;
    }

    /** The extent of each axis. */
    public final long[] shape() {
        return layout.shape.clone();
    }

    /** For each axis, how many elements lie between neighbours in memory. It may be negative. */
    public final long[] strides() {
        return layout.strides.clone();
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

    /** The extent of one axis. Unlike {@link #shape}, it also works in a kernel. */
    public final long size(int axis) {
        return layout.extent(axis);
    }

    /**
     * The extent of one axis, as an {@code int}.
     *
     * @throws ArithmeticException if it does not fit
     */
    public final int length(int axis) {
        return Math.toIntExact(layout.extent(axis));
    }

    /** Whether the elements lie next to each other, in row-major order. */
    public final boolean isContiguous() {
        return layout.contiguous;
    }

    /** Each element, as Java's cast would convert it. */
    public final ByteTensor toByte() {
        return (ByteTensor) cast(ElementType.BYTE);
    }

    /** Each element, as Java's cast would convert it. */
    public final ShortTensor toShort() {
        return (ShortTensor) cast(ElementType.SHORT);
    }

    /** Each element, as Java's cast would convert it. */
    public final IntTensor toInt() {
        return (IntTensor) cast(ElementType.INT);
    }

    /** Each element, as Java's cast would convert it. */
    public final LongTensor toLong() {
        return (LongTensor) cast(ElementType.LONG);
    }

    /** Each element, rounded to the nearest half. */
    public final HalfTensor toHalf() {
        return (HalfTensor) cast(ElementType.HALF);
    }

    /** Each element, rounded to the nearest bfloat16. */
    public final BFloat16Tensor toBFloat16() {
        return (BFloat16Tensor) cast(ElementType.BFLOAT16);
    }

    /** Each element, as Java's cast would convert it. */
    public final FloatTensor toFloat() {
        return (FloatTensor) cast(ElementType.FLOAT);
    }

    /** Each element, as Java's cast would convert it. */
    public final DoubleTensor toDouble() {
        return (DoubleTensor) cast(ElementType.DOUBLE);
    }

    /** Whether any element is not 0. */
    public final boolean any() {
        return Reductions.whole(this, isNonZero(), Monoid.ANY) != 0;
    }

    /** Along these axes, 1 where any element is not 0, else 0. The result lacks those axes. */
    public final ByteTensor any(int axis, int... more) {
        return (ByteTensor) Reductions.along(this, axes(axis, more), isNonZero(), Monoid.ANY);
    }

    /** Whether no element is 0. */
    public final boolean all() {
        return Reductions.whole(this, isNonZero(), Monoid.ALL) != 0;
    }

    /** Along these axes, 1 where no element is 0, else 0. The result lacks those axes. */
    public final ByteTensor all(int axis, int... more) {
        return (ByteTensor) Reductions.along(this, axes(axis, more), isNonZero(), Monoid.ALL);
    }

    /** The flat index of the first smallest element, or of the first NaN. The tensor must not be empty. */
    public final long argmin() {
        return Extremes.indexOfWhole(this, false);
    }

    /** As {@link #argmin()}, along an axis, which the result lacks. */
    public final LongTensor argmin(int axis) {
        return Extremes.indexAlong(this, axis, false);
    }

    /** The flat index of the first largest element, or of the first NaN. The tensor must not be empty. */
    public final long argmax() {
        return Extremes.indexOfWhole(this, true);
    }

    /** As {@link #argmax()}, along an axis, which the result lacks. */
    public final LongTensor argmax(int axis) {
        return Extremes.indexAlong(this, axis, true);
    }

    /** As {@link #argsort(int)}, along the last axis. */
    public final LongTensor argsort() {
        return argsort(-1);
    }

    /** The indices along an axis that would sort the elements, as {@link Arrays#sort} does. Equal ones keep their order. */
    public final LongTensor argsort(int axis) {
        return (LongTensor) Sorting.along(this, axis, true);
    }

    /** As {@link #argsortDescending(int)}, along the last axis. */
    public final LongTensor argsortDescending() {
        return argsortDescending(-1);
    }

    /** As {@link #argsort(int)}, but largest first. Equal ones still keep their order. */
    public final LongTensor argsortDescending(int axis) {
        return (LongTensor) Sorting.descending(this, axis, true);
    }

    /** Frees the elements, unless this is a view. A second call does nothing. */
    @Override
    public final void close() {
        closed = true;
        if (owner) {
            storage.close();
            TensorScope.forget(storage);
        }
    }

    /** The type, shape and device; then the elements, or the first and last few along each axis. */
    @Override
    public final String toString() {
        return TensorText.of(this);
    }

    final ElementType type() {
        return storage.type();
    }

    final long byteOffset() {
        return layout.offset * type().bytes();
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

    final void requireSingle(String what) {
        if (layout.size != 1) {
            throw new IllegalArgumentException(
                    what + " goes to a tensor of one element, not to a " + Tensors.describe(this));
        }
    }

    final long locate(long flatIndex) {
        open();
        return layout.locate(flatIndex);
    }

    /** Whether an array of this many elements can be copied to or from the storage as it is. */
    final boolean copiesDirectly(int arrayLength) {
        requireLength(arrayLength);
        return layout.contiguous && type() != ElementType.HALF && type() != ElementType.BFLOAT16;
    }

    final void requireLength(int length) {
        requireOpen();
        if (length != layout.size) {
            throw new IllegalArgumentException(
                    "There are " + length + " elements, and a " + Tensors.describe(this) + " has " + layout.size);
        }
    }

    static long[] shapeFor(int length, long[] shape) {
        if (shape.length == 0) {
            return new long[] {length};
        }
        if (Layout.sizeOf(shape) != length) {
            throw new IllegalArgumentException(length + " elements do not have the shape " + Arrays.toString(shape));
        }
        return shape;
    }

    static long[] widen(int[] shape) {
        return Arrays.stream(shape).asLongStream().toArray();
    }

    static int[] axes(int axis, int[] more) {
        int[] axes = Arrays.copyOf(more, more.length + 1);
        axes[more.length] = axis;
        return axes;
    }

    private Tensor cast(ElementType to) {
        return Fusion.map(this, to, new Cast(type(), to));
    }

    private Term.Unary isNonZero() {
        // Only a float's sign can be set in a zero.
        long significant = type().isFloating() ? type() == ElementType.DOUBLE ? Long.MAX_VALUE : Integer.MAX_VALUE : -1;
        return bits -> (bits & significant) != 0 ? 1 : 0;
    }
}
