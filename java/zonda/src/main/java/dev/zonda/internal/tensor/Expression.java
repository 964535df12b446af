package dev.zonda.internal.tensor;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.internal.Access;
import dev.zonda.internal.Storage;
import java.util.List;

/**
 * A tensor's elements as a formula, with the snapshots that it reads. It holds those until it is closed.
 *
 * @param columns the length of the rows that the formula must be told of; 0 if it looks only at the index
 * @param weight how many operations and inputs the formula has
 * @param awaited what else it reads and holds, which must be computed before it is
 * @param loops whether the formula has a loop, and so is taken only into element-wise work, which writes it out once
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public record Expression(
        Formula formula, int columns, int weight, List<Storage> snapshots, List<RowValues> awaited, boolean loops)
        implements AutoCloseable {
    /** Shorter rows would not fill a vector. */
    private static final int LEAST_COLUMNS = 16;

    /** A view this many times smaller than its storage is copied, so that a later write need not copy the whole. */
    private static final int SMALL_VIEW = 8;

    /** The kind of work that takes an expression into its own. */
    enum Taker {
        ELEMENT_WISE,
        ROW_TOTALS,
        OTHER
    }

    Expression(Formula formula, int columns, int weight, List<Storage> snapshots, List<RowValues> awaited) {
        this(formula, columns, weight, snapshots, awaited, false);
    }

    /** For a kernel that runs at once, and writes nothing that the formula reads. */
    public static Expression reading(Tensor tensor, long[] shape) {
        return current(tensor, shape).ready();
    }

    public static Expression reading(Tensor tensor) {
        return reading(tensor, layout(tensor).shape);
    }

    /** For a kernel that runs at once, and writes {@code destination}, which is detached before it does. */
    public static Expression readingInto(Tensor tensor, long[] shape, Tensor destination) {
        return writingInto(tensor, shape, destination).ready();
    }

    /** The same, but only for {@link #writeTo}. */
    static Expression writingInto(Tensor tensor, long[] shape, Tensor destination) {
        Tensors.requireOn(tensor, destination.device());
        return Overlap.exists(tensor, destination) ? lasting(tensor, shape) : current(tensor, shape);
    }

    private static Expression current(Tensor tensor, long[] shape) {
        Expression fused = fused(tensor, shape, Taker.OTHER);
        return fused != null ? fused : read(Tensors.storage(tensor), layout(tensor), shape, List.of());
    }

    /** The elements as they are now, broadcast to a shape. What it awaits is not computed. */
    public static Expression lasting(Tensor tensor, long[] shape) {
        return lasting(tensor, shape, Taker.OTHER);
    }

    /** The same, for totals of its rows that will wait. */
    public static Expression lastingForRows(Tensor tensor) {
        return lasting(tensor, layout(tensor).shape, Taker.ROW_TOTALS);
    }

    static Expression lasting(Tensor tensor, long[] shape, Taker taker) {
        Expression fused = fused(tensor, shape, taker);
        if (fused != null) {
            return fused;
        }
        // A shape that does not fit is refused before anything is held.
        Views.broadcast(layout(tensor), shape);
        boolean small = tensor.size() < Access.get().capacity(tensor) / SMALL_VIEW;
        if (!small) {
            Storage snapshot = Tensors.storage(tensor).snapshot();
            return read(snapshot, layout(tensor), shape, List.of(snapshot));
        }
        Expression view = read(Tensors.storage(tensor), layout(tensor), layout(tensor).shape, List.of());
        Storage copy = Fusion.evaluate(tensor.device(), Tensors.type(tensor), tensor.size(), view);
        return read(copy, Layout.rowMajor(layout(tensor).shape), shape, List.of(copy));
    }

    private static Expression read(Storage storage, Layout layout, long[] shape, List<Storage> snapshots) {
        Layout spread = Views.broadcast(layout, shape);
        Elements elements = new Elements(storage, spread);
        int columns = Rows.lengthIfNeeded(spread);
        if (columns == 0) {
            return new Expression((index, row, column) -> elements.get(index), 0, 1, snapshots, List.of());
        }
        Rows rows = new Rows(spread);
        return new Expression(
                (index, row, column) -> elements.load(rows.position(row, column)), columns, 1, snapshots, List.of());
    }

    /** Computes what it awaits. */
    public Expression ready() {
        try {
            computeAwaited();
            return this;
        } catch (RuntimeException | Error failure) {
            close();
            throw failure;
        }
    }

    void computeAwaited() {
        if (!awaited.isEmpty()) {
            RowValues.compute(awaited, null);
        }
    }

    private RowValues firstWaiting() {
        for (RowValues values : awaited) {
            if (values.isWaiting()) {
                return values;
            }
        }
        return null;
    }

    /** The elements by their flat index alone. */
    public Term term() {
        Formula own = formula;
        int length = columns;
        if (length == 0) {
            return index -> own.at(index, 0, 0);
        }
        return index -> {
            int row = (int) index / length;
            return own.at(index, row, (int) index - row * length);
        };
    }

    /** The formula for rows of this length, which a reshape may have changed. */
    public Formula inRowsOf(long length) {
        if (columns == 0 || columns == length) {
            return formula;
        }
        Term flat = term();
        return (index, row, column) -> flat.at(index);
    }

    /** Gives each element of a layout its value, which reads none of the others. */
    void writeTo(Device device, Storage storage, Layout layout) {
        Elements out = new Elements(storage, layout);
        int needed = Rows.lengthIfNeeded(layout);
        RowValues waiting = firstWaiting();
        if (waiting != null) {
            RowStep last = needed > 0
                    ? null
                    : asRowStep(new RowStep.Matrix(device, waiting.rows, waiting.length), out, layout.size);
            RowValues.compute(awaited, last);
            if (last != null) {
                return;
            }
        }
        int length = needed > 0 ? needed : columns;
        if (length < LEAST_COLUMNS) {
            out.fill(device, term());
            return;
        }
        Formula values = inRowsOf(length);
        Rows rows = needed > 0 ? new Rows(layout) : null;
        Access.get().queueing(device).forEach((int) (layout.size / length), length, (row, column) -> {
            int index = row * length + column;
            if (rows == null) {
                out.set(index, values.at(index, row, column));
            } else {
                out.store(rows.position(row, column), values.at(index, row, column));
            }
        });
    }

    private RowStep asRowStep(RowStep.Matrix matrix, Elements out, long size) {
        if (size == matrix.rows()) {
            return RowStep.ofRows(matrix, out, this);
        }
        return size == (long) matrix.rows() * matrix.length() ? RowStep.ofElements(matrix, out, this) : null;
    }

    /** The expression that the tensor still is, if that can be used as it stands, or spread along its rows. */
    private static Expression fused(Tensor tensor, long[] shape, Taker taker) {
        Tensors.requireOpen(tensor);
        Layout layout = layout(tensor);
        if (!layout.contiguous || layout.size != Access.get().capacity(tensor)) {
            return null;
        }
        Layout spread = Views.broadcast(layout, shape);
        synchronized (Tensors.storage(tensor)) {
            if (!(Tensors.storage(tensor).pending() instanceof Fusion fusion && fusion.canGrow())
                    || fusion.expression.loops && taker != Taker.ELEMENT_WISE) {
                return null;
            }
            if (spread.size == layout.size) {
                // Totals that wait may yet share a launch with the next taker. Computing the tensor for that would take
                // another.
                return taker == Taker.ROW_TOTALS ? fusion.expression.retain() : fusion.take();
            }
            RowValues waiting = fusion.expression.firstWaiting();
            boolean fillsRows = waiting != null
                    && !fusion.expression.loops
                    && waiting.rows == layout.size
                    && waiting.length == shape[shape.length - 1]
                    && spread.strides[shape.length - 1] == 0
                    && spread.size == layout.size * waiting.length;
            return fillsRows ? RowValues.spread(fusion, waiting.length) : null;
        }
    }

    /** It then takes one more {@link #close} to let go of what it reads. */
    Expression retain() {
        snapshots.forEach(Storage::retain);
        awaited.forEach(RowValues::retain);
        return this;
    }

    @Override
    public void close() {
        snapshots.forEach(Storage::close);
        awaited.forEach(RowValues::release);
    }
}
