package dev.zonda;

import dev.zonda.internal.algorithms.Compression;
import dev.zonda.internal.algorithms.Compression.Parts;
import dev.zonda.internal.algorithms.Indexing;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.MatrixMarket;
import dev.zonda.internal.tensor.Tensors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * A matrix of floats or doubles that stores only some of its elements, its entries, in compressed sparse rows (CSR).
 *
 * <p>It has tensors of its own, which are freed by {@link #close}, by the {@link TensorScope} that it was made
 * in, or after it is collected.
 */
public final class SparseMatrix implements AutoCloseable {
    final Parts parts;
    private final IntTensor rowStarts;
    private final IntTensor columns;
    private final Tensor values;
    private final int columnCount;

    private SparseMatrix(Parts parts, int columnCount) {
        this.parts = parts;
        rowStarts = parts.rowStarts();
        columns = parts.columns();
        values = parts.values();
        this.columnCount = columnCount;
    }

    /**
     * Copies compressed rows. Within a row, the entries may have any order, and those in one column add up.
     *
     * @param rowStarts the index of each row's first entry, and then the number of entries
     * @throws IllegalArgumentException if an index is out of range, or the starts fall
     */
    public static SparseMatrix csr(IntTensor rowStarts, IntTensor columns, Tensor values, int columnCount) {
        requireEntries(columns, values, columnCount, "column");
        requireVector(rowStarts, values.device());
        Compression.requireRising(rowStarts, values.length());
        return make(columnCount, () -> new Parts(rowStarts.copy(), columns.copy(), Fusion.copy(values)));
    }

    /**
     * Compresses entries that are given in any order. Those with the same row and column are summed.
     *
     * @throws IllegalArgumentException if an index is out of range
     */
    public static SparseMatrix fromTriplets(
            IntTensor rows, IntTensor columns, Tensor values, int rowCount, int columnCount) {
        requireEntries(rows, values, rowCount, "row");
        requireEntries(columns, values, columnCount, "column");
        return make(columnCount, () -> Compression.of(rows, columns, values, rowCount, columnCount));
    }

    /**
     * Reads a Matrix Market file as doubles. It may be compressed with gzip.
     *
     * @throws IOException also if the file is of another kind, has a mistake, or holds complex numbers
     */
    public static SparseMatrix load(Device device, Path file) throws IOException {
        MatrixMarket.Entries read = MatrixMarket.read(device, file);
        try (IntTensor rows = read.rows();
                IntTensor columns = read.columns();
                Tensor values = read.values()) {
            return fromTriplets(rows, columns, values, read.rowCount(), read.columnCount());
        }
    }

    /** Writes a Matrix Market file, as safely as {@link Tensor#save} does. A name that ends in .gz compresses it. */
    public void save(Path file) throws IOException {
        TensorScope scope = TensorScope.open();
        try (scope) {
            MatrixMarket.write(
                    new MatrixMarket.Entries(Compression.rowsOf(parts), columns, values, rowCount(), columnCount),
                    file);
        }
    }

    /** The device that holds it. */
    public Device device() {
        return values.device();
    }

    /** The number of rows. */
    public int rowCount() {
        return rowStarts.length() - 1;
    }

    /** The number of columns. */
    public int columnCount() {
        return columnCount;
    }

    /** The number of elements that are stored, even if some of them are 0. */
    public int entryCount() {
        return values.length();
    }

    /** The index of each row's first entry, and then the number of entries, in a new tensor. */
    public IntTensor rowStarts() {
        return rowStarts.copy();
    }

    /** The column of each entry, in a new tensor. */
    public IntTensor columns() {
        return columns.copy();
    }

    /** The value of each entry, as floats or doubles. It is the matrix's own, so writing to it changes the matrix. */
    public Tensor values() {
        return values;
    }

    /** The product with a dense vector or matrix of the same type, through {@link SparseProduct}. */
    public <T extends Tensor> T matmul(T dense) {
        long[] shape = dense.rank() == 2 ? new long[] {rowCount(), dense.size(1)} : new long[] {rowCount()};
        return Tensors.createLike(dense, shape, result -> dense.device().call(SparseProduct.of(this, dense, result)));
    }

    /** A new matrix with the rows as its columns. */
    public SparseMatrix transpose() {
        return make(
                rowCount(), () -> Compression.of(columns, Compression.rowsOf(parts), values, columnCount, rowCount()));
    }

    /** A new matrix of floats. */
    public SparseMatrix toFloat() {
        return make(
                columnCount,
                () -> new Parts(
                        rowStarts.copy(), columns.copy(), values.toFloat().copy()));
    }

    /** A new matrix of doubles. */
    public SparseMatrix toDouble() {
        return make(
                columnCount,
                () -> new Parts(
                        rowStarts.copy(), columns.copy(), values.toDouble().copy()));
    }

    /** A tensor with all the elements, of the type of {@link #values}. */
    public Tensor toDense() {
        try (TensorScope scope = TensorScope.open()) {
            LongTensor places =
                    Compression.rowsOf(parts).toLong().mul(columnCount).add(columns.toLong());
            Tensor dense = Tensors.createLike(values, new long[] {rowCount(), columnCount}, it -> it.storage.clear());
            Indexing.scatterAdd(Tensors.view(dense, Layout.rowMajor(new long[] {dense.size()})), 0, places, values);
            return scope.keep(dense);
        }
    }

    /** Frees its tensors. A second call does nothing. */
    @Override
    public void close() {
        parts.all().forEach(Tensor::close);
    }

    @Override
    public String toString() {
        return "SparseMatrix[" + rowCount() + ", " + columnCount + "] with " + entryCount()
                + (values instanceof FloatTensor ? " floats on " : " doubles on ") + device().id();
    }

    private static SparseMatrix make(int columnCount, Supplier<Parts> parts) {
        try (TensorScope scope = TensorScope.open()) {
            return scope.keep(new SparseMatrix(parts.get(), columnCount));
        }
    }

    private static void requireEntries(IntTensor indices, Tensor values, int count, String what) {
        requireVector(values, values.device());
        requireVector(indices, values.device());
        if (!(values instanceof FloatTensor || values instanceof DoubleTensor)) {
            throw new IllegalArgumentException(
                    "A sparse matrix has floats or doubles, not a " + Tensors.describe(values));
        }
        if (indices.size() != values.size()) {
            throw new IllegalArgumentException(
                    "There are " + values.size() + " values, but " + indices.size() + " " + what + "s");
        }
        if (count < 0 || count == Integer.MAX_VALUE) {
            throw new IllegalArgumentException("A sparse matrix cannot have " + count + " " + what + "s");
        }
        Compression.requireWithin(indices, count, what);
    }

    private static void requireVector(Tensor part, Device device) {
        Tensors.requireOn(part, device);
        if (part.rank() != 1 || part.size() > Integer.MAX_VALUE) {
            throw new IllegalArgumentException(
                    "The parts of a sparse matrix have one axis and fewer than 2^31 elements, unlike a "
                            + Tensors.describe(part));
        }
    }
}
