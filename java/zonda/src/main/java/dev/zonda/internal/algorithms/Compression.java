package dev.zonda.internal.algorithms;

import dev.zonda.ByteTensor;
import dev.zonda.Device;
import dev.zonda.DoubleTensor;
import dev.zonda.FloatTensor;
import dev.zonda.IntElement;
import dev.zonda.IntTensor;
import dev.zonda.LongTensor;
import dev.zonda.Tensor;
import java.util.List;

/** Between a sparse matrix's compressed rows and its entries one by one. The caller's scope frees what is made. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Compression {
    /** What a sparse matrix is made of. Its indices have been checked, and no user can reach them. */
    public record Parts(IntTensor rowStarts, IntTensor columns, Tensor values, IntTensor tileRows) {
        public Parts(IntTensor rowStarts, IntTensor columns, Tensor values) {
            this(rowStarts, columns, values, Compression.tileRows(rowStarts, columns.length()));
        }

        public List<Tensor> all() {
            return List.of(rowStarts, columns, values, tileRows);
        }
    }

    /** Think of each row's entries and then its end, all in one sequence. A tile is so many of those. */
    static final int TILE = 1024;

    private Compression() {}

    /** Sorts the entries by row and column, and sums those that have both in common. The indices are in range. */
    public static Parts of(IntTensor rows, IntTensor columns, Tensor values, int rowCount, int columnCount) {
        Device device = values.device();
        long width = Math.max(1, columnCount);
        LongTensor places = rows.toLong().mul(width).add(columns.toLong());
        // Keys of half the size take half the passes.
        LongTensor order = (rowCount * width <= Integer.MAX_VALUE ? places.toInt() : places).argsort();
        LongTensor sorted = places.gather(0, order);
        ByteTensor isFirst = ByteTensor.zeros(device, sorted.size());
        device.forEach(
                sorted.length(), i -> isFirst.set(i, (byte) (i == 0 || sorted.get(i) != sorted.get(i - 1) ? 1 : 0)));
        IntTensor runStarts = IntTensor.arange(device, sorted.size()).filter(isFirst);
        LongTensor distinct = sorted.gather(0, runStarts);
        return new Parts(
                distinct.searchSorted(LongTensor.arange(device, rowCount + 1L).mul(width))
                        .toInt()
                        .copy(),
                distinct.rem(width).toInt().copy(),
                values instanceof FloatTensor floats
                        ? FloatSparse.sumRuns(floats, order, runStarts)
                        : DoubleSparse.sumRuns((DoubleTensor) values, order, runStarts));
    }

    /** For each tile, and for the end, how many rows have ended before it. */
    private static IntTensor tileRows(IntTensor rowStarts, int entries) {
        Device device = rowStarts.device();
        long rows = rowStarts.size() - 1;
        LongTensor ends = rowStarts.slice(0, 1, rows + 1).toLong().add(LongTensor.arange(device, rows));
        return ends.searchSorted(LongTensor.arange(device, (rows + entries + TILE - 1) / TILE + 1)
                        .mul(TILE))
                .toInt()
                .copy();
    }

    /** The row of each entry. */
    public static IntTensor rowsOf(Parts matrix) {
        IntTensor entries =
                IntTensor.arange(matrix.values().device(), matrix.values().size());
        return matrix.rowStarts().searchSortedRight(entries).sub(1).toInt();
    }

    /** Names the first index that is not from 0 up to the count. */
    public static void requireWithin(IntTensor indices, int count, String what) {
        int bad = first(
                indices, indices.length(), i -> indices.get(i) < 0 || indices.get(i) >= count ? i : Integer.MAX_VALUE);
        if (bad != Integer.MAX_VALUE) {
            throw new IllegalArgumentException("Entry " + bad + " is in " + what + " " + indices.get(bad)
                    + ", but the matrix has " + count + " " + what + "s, counted from 0");
        }
    }

    public static void requireRising(IntTensor starts, int entries) {
        int last = starts.length() - 1;
        if (last < 0 || starts.get(0) != 0 || starts.get(last) != entries) {
            throw new IllegalArgumentException(
                    "rowStarts must begin with 0, and end with the number of entries, " + entries);
        }
        int bad = first(starts, last, i -> starts.get(i) > starts.get(i + 1) ? i : Integer.MAX_VALUE);
        if (bad != Integer.MAX_VALUE) {
            throw new IllegalArgumentException("rowStarts must not fall, but row " + bad + " starts at "
                    + starts.get(bad) + " and ends at " + starts.get(bad + 1));
        }
    }

    private static int first(Tensor tensor, int count, IntElement candidate) {
        return tensor.device().reduceInt(count, Integer.MAX_VALUE, candidate, Math::min);
    }
}
