package dev.zonda.internal.kernel.tornado;

import dev.zonda.internal.kernel.Intrinsics;
import java.util.function.IntUnaryOperator;
import uk.ac.manchester.tornado.api.types.HalfFloat;

/** The arithmetic of the mma methods. Result {@code i} of a lane is in its row {@code i / 2} and column {@code i % 2}. */
final class TileProducts {
    static final int RESULTS = 4;

    private TileProducts() {}

    static float[] ofHalves(Object a, Object b, float[] c) {
        return add(Intrinsics.HALVES, a, b, c, bits -> bits);
    }

    static float[] ofBFloat16s(Object a, Object b, float[] c) {
        return add(Intrinsics.BFLOAT16S, a, b, c, bits -> bits);
    }

    static float[] ofE4m3s(Object a, Object b, float[] c) {
        return ofSmallFloats(a, b, c, TileProducts::halfOfE4m3);
    }

    /** These are the high bytes of halves. */
    static float[] ofE5m2s(Object a, Object b, float[] c) {
        return ofSmallFloats(a, b, c, bits -> bits << 8);
    }

    /** A half holds each of them exactly. The low bytes of the slots go first. */
    private static float[] ofSmallFloats(Object a, Object b, float[] c, IntUnaryOperator toHalf) {
        float[] low = add(Intrinsics.HALVES, a, b, c, toHalf);
        return add(Intrinsics.HALVES, a, b, low, bits -> toHalf.applyAsInt(bits >> 8));
    }

    /** The low byte, read as a half with 8 less in its exponent. The greatest pattern is NaN. */
    private static int halfOfE4m3(int bits) {
        float number = new HalfFloat((short) ((bits & 0x80) << 8 | (bits & 0x7f) << 7)).getFloat32() * 256;
        return Intrinsics.halfBits((bits & 0x7f) == 0x7f ? Float.NaN : number);
    }

    /** The function gives the 16 bits that a slot stands for. */
    private static float[] add(int kind, Object a, Object b, float[] c, IntUnaryOperator read) {
        Fragment rows = Fragment.in(a);
        Fragment columns = Fragment.in(b);
        float[] d = {c[0], c[1], c[2], c[3]};
        if (Fragment.isForUnits()) {
            onUnits(kind, rows, columns, d, word -> read.applyAsInt(word) & 0xffff | read.applyAsInt(word >> 16) << 16);
            return d;
        }
        for (int slot = 0; slot < Fragment.SLOTS; slot++) {
            for (int i = 0; i < RESULTS; i++) {
                d[i] += widen(kind, read.applyAsInt(rows.slot(i / 2, slot)))
                        * widen(kind, read.applyAsInt(columns.slot(i % 2, slot)));
            }
        }
        return d;
    }

    private static float widen(int kind, int bits) {
        return kind == Intrinsics.HALVES ? new HalfFloat((short) bits).getFloat32() : Float.intBitsToFloat(bits << 16);
    }

    static int[] ofBytes(Object a, Object b, int[] c) {
        Fragment rows = Fragment.in(a);
        Fragment columns = Fragment.in(b);
        int[] d = {c[0], c[1], c[2], c[3]};
        if (Fragment.isForUnits()) {
            onUnits(Intrinsics.BYTES, rows, columns, d, word -> word);
            return d;
        }
        for (int slot = 0; slot < Fragment.SLOTS; slot++) {
            for (int i = 0; i < RESULTS; i++) {
                short left = rows.slot(i / 2, slot);
                short right = columns.slot(i % 2, slot);
                d[i] += (byte) left * (byte) right + (left >> 8) * (right >> 8);
            }
        }
        return d;
    }

    private static void onUnits(int kind, Fragment rows, Fragment columns, Object sums, IntUnaryOperator read) {
        Intrinsics.multiplyFragments(
                kind,
                read.applyAsInt(rows.words()[0]),
                read.applyAsInt(rows.words()[2]),
                read.applyAsInt(rows.words()[1]),
                read.applyAsInt(rows.words()[3]),
                read.applyAsInt(columns.words()[0]),
                read.applyAsInt(columns.words()[1]),
                sums,
                0);
    }

    /** Of a lane's result, in a row-major matrix in which the tile starts at this row and column. */
    static int position(int result, int row, int column, int stride) {
        return (row + Fragment.firstRow() + result / 2 * 8) * stride + column + Fragment.firstColumn() + result % 2;
    }
}
