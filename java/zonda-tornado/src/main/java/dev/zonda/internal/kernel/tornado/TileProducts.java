package dev.zonda.internal.kernel.tornado;

import uk.ac.manchester.tornado.api.types.HalfFloat;

/** The arithmetic of the mma methods. Result {@code i} of a lane is in its row {@code i / 2} and column {@code i % 2}. */
final class TileProducts {
    static final int RESULTS = 4;

    private TileProducts() {}

    /** Adds the products in one slot of a row and of a column. */
    interface Step {
        float add(float sum, short a, short b);
    }

    static float halves(float sum, short a, short b) {
        return sum + new HalfFloat(a).getFloat32() * new HalfFloat(b).getFloat32();
    }

    static float brainFloats(float sum, short a, short b) {
        return sum + Float.intBitsToFloat(a << 16) * Float.intBitsToFloat(b << 16);
    }

    static float e4m3(float sum, short a, short b) {
        return sum + fromE4m3(a) * fromE4m3(b) + fromE4m3(a >> 8) * fromE4m3(b >> 8);
    }

    /** The low byte, read as a half with 8 less in its exponent. The greatest pattern is NaN. */
    private static float fromE4m3(int bits) {
        float number = new HalfFloat((short) ((bits & 0x80) << 8 | (bits & 0x7f) << 7)).getFloat32() * 256;
        return (bits & 0x7f) == 0x7f ? Float.NaN : number;
    }

    /** These are the high bytes of halves. */
    static float e5m2(float sum, short a, short b) {
        return halves(halves(sum, (short) (a << 8), (short) (b << 8)), (short) (a & 0xff00), (short) (b & 0xff00));
    }

    static float[] ofFloats(Object a, Object b, float[] c, Step step) {
        Fragment rows = Fragment.in(a);
        Fragment columns = Fragment.in(b);
        float[] d = {c[0], c[1], c[2], c[3]};
        for (int slot = 0; slot < Fragment.SLOTS; slot++) {
            for (int i = 0; i < RESULTS; i++) {
                d[i] = step.add(d[i], rows.inRow(i / 2, slot), columns.inColumn(i % 2, slot));
            }
        }
        return d;
    }

    static int[] ofBytes(Object a, Object b, int[] c) {
        Fragment rows = Fragment.in(a);
        Fragment columns = Fragment.in(b);
        int[] d = {c[0], c[1], c[2], c[3]};
        for (int slot = 0; slot < Fragment.SLOTS; slot++) {
            for (int i = 0; i < RESULTS; i++) {
                short left = rows.inRow(i / 2, slot);
                short right = columns.inColumn(i % 2, slot);
                d[i] += (byte) left * (byte) right + (left >> 8) * (right >> 8);
            }
        }
        return d;
    }

    /** Of a lane's result, in a row-major matrix in which the tile starts at this row and column. */
    static int position(int result, int row, int column, int stride) {
        return (row + Fragment.firstRow() + result / 2 * 8) * stride + column + Fragment.firstColumn() + result % 2;
    }
}
