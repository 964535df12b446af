package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Tensor;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Schema.Axis;
import dev.zonda.internal.Schema.Element;
import dev.zonda.internal.Schema.Operand;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.Storage;
import dev.zonda.internal.bridge.Uses;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;
import java.util.Arrays;
import java.util.List;

/** An operand of a library call, as a batch of matrices. The built-in kernels read it, and check nothing. */
public final class Matrix {
    public final long batch;
    public final long rows;
    public final long columns;
    final long batchStride;
    final long rowStride;
    final long columnStride;

    /** Whether neighbours in memory are in one row, rather than in one column. */
    @Specialized
    final boolean byRows;

    /** Of the matrix or of its transpose, so that its last axis is the one along which neighbours lie. */
    private final Layout inMemory;

    @Specialized
    private final boolean half;

    @Specialized
    private final boolean bfloat16;

    private final Storage storage;
    private final long offset;

    private Matrix(Storage storage, long offset, long[] shape, long[] strides) {
        this.storage = storage;
        this.offset = offset;
        half = storage.type() == ElementType.HALF;
        bfloat16 = storage.type() == ElementType.BFLOAT16;
        batch = shape[0];
        rows = shape[1];
        columns = shape[2];
        batchStride = batch > 1 ? strides[0] : 0;
        rowStride = strides[1];
        columnStride = strides[2];
        byRows = rows == 1 || columns > 1 && Math.abs(columnStride) <= Math.abs(rowStride);
        inMemory = byRows
                ? new Layout(shape, new long[] {batchStride, rowStride, columnStride}, offset)
                : new Layout(
                        new long[] {batch, columns, rows}, new long[] {batchStride, columnStride, rowStride}, offset);
    }

    /** A tensor with two axes or more. Of the axes before the last two, only the last counts. */
    public static Matrix of(Tensor tensor) {
        Layout layout = layout(tensor);
        if (layout.rank < 2) {
            throw new IllegalArgumentException(
                    "A matrix has two axes, or more in a batch, unlike a " + Tensors.describe(tensor));
        }
        Layout batched = layout.rank > 2 ? layout : Views.unsqueeze(layout, 0);
        return new Matrix(
                Tensors.storage(tensor),
                layout.offset,
                Arrays.copyOfRange(batched.shape, batched.rank - 3, batched.rank),
                Arrays.copyOfRange(batched.strides, batched.rank - 3, batched.rank));
    }

    /** A tensor with one axis, or a contiguous one with any, as one column. */
    public static Matrix column(Tensor tensor) {
        Layout layout = layout(tensor);
        if (layout.rank != 1 && !layout.contiguous) {
            throw new IllegalArgumentException(
                    "A vector has one axis or is contiguous, unlike this " + Tensors.describe(tensor));
        }
        long[] strides = {0, layout.contiguous ? 1 : layout.strides[0], 1};
        return new Matrix(Tensors.storage(tensor), layout.offset, new long[] {1, layout.size, 1}, strides);
    }

    public Matrix transposed() {
        return new Matrix(
                storage, offset, new long[] {batch, columns, rows}, new long[] {batchStride, columnStride, rowStride});
    }

    /** Matrices of the same shape, elsewhere in the same storage. */
    Matrix at(long first, long count, long stride) {
        return new Matrix(
                storage, first, new long[] {count, rows, columns}, new long[] {stride, rowStride, columnStride});
    }

    Storage storage() {
        return storage;
    }

    long size() {
        return batch * rows * columns;
    }

    long byteOffset() {
        return offset * storage.type().bytes();
    }

    long position(int matrix, long row, long column) {
        return offset + matrix * batchStride + row * rowStride + column * columnStride;
    }

    /** As {@link #position}, in a form that shows the compiler which elements are neighbours. */
    long positionInLoop(int matrix, int row, int column) {
        return byRows ? inMemory.position(matrix, row, column) : inMemory.position(matrix, column, row);
    }

    float getFloat(long position) {
        return half ? storage.getHalf(position) : bfloat16 ? storage.getBFloat16(position) : storage.getFloat(position);
    }

    void setFloat(long position, float value) {
        if (half) {
            storage.setHalf(position, value);
        } else if (bfloat16) {
            storage.setBFloat16(position, value);
        } else {
            storage.setFloat(position, value);
        }
    }

    double getDouble(long position) {
        return storage.getDouble(position);
    }

    void setDouble(long position, double value) {
        storage.setDouble(position, value);
    }

    Operand asBatch(boolean writes) {
        return operand(
                writes, new Axis(batch, batchStride), new Axis(rows, rowStride), new Axis(columns, columnStride));
    }

    Operand asMatrix() {
        return operand(false, new Axis(rows, rowStride), new Axis(columns, columnStride));
    }

    Operand asColumn(boolean writes) {
        return operand(writes, new Axis(rows, rowStride));
    }

    Operand asResult() {
        return operand(true);
    }

    private Operand operand(boolean writes, Axis... axes) {
        return new Operand(Uses.of(storage, byteOffset(), writes), elementOf(storage.type()), List.of(axes));
    }

    static Element elementOf(ElementType type) {
        return switch (type) {
            case HALF -> Element.F16;
            case BFLOAT16 -> Element.BF16;
            case FLOAT -> Element.F32;
            case DOUBLE -> Element.F64;
            case BYTE -> Element.I8;
            case INT -> Element.I32;
            case LONG -> Element.I64;
            default -> throw new IllegalArgumentException("No vendor's library is given " + type);
        };
    }
}
