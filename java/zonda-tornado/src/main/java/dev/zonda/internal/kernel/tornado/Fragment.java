package dev.zonda.internal.kernel.tornado;

import dev.zonda.internal.kernel.ArrayStandIn;
import dev.zonda.internal.kernel.Intrinsics;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.HalfFloatArray;

/**
 * An operand of the mma methods, which the API keeps opaque. A lane's four results lie in two rows and two columns, so
 * it holds the whole of those, and needs nothing from other lanes. Each row and column is 16 slots of 16 bits, and a slot
 * is one number or two of 8 bits.
 *
 * @param words two slots each: of A, one row and then the other; of B, the same slot of both columns
 */
record Fragment(int[] words) implements ArrayStandIn {
    static final int SLOTS = 16;
    private static final int WORDS_IN_ROW = SLOTS / 2;

    /** The other one is 8 below. */
    static int firstRow() {
        return Warp.lane() / 4;
    }

    /** The other one is next to it. */
    static int firstColumn() {
        return Warp.lane() % 4 * 2;
    }

    /** The tile has 16 rows of 16 slots. */
    static Fragment rowsOf(int[] tile, int byteOffset) {
        int[] words = new int[SLOTS];
        int start = byteOffset / Integer.BYTES + firstRow() * WORDS_IN_ROW;
        for (int word = 0; word < WORDS_IN_ROW; word++) {
            words[word] = tile[start + word];
            words[WORDS_IN_ROW + word] = tile[start + 8 * WORDS_IN_ROW + word];
        }
        return new Fragment(words);
    }

    /** The tile has 16 rows of 8 slots. */
    static Fragment columnsOf(int[] tile, int byteOffset) {
        int[] words = new int[SLOTS];
        for (int slot = 0; slot < SLOTS; slot++) {
            words[slot] = tile[byteOffset / Integer.BYTES + slot * 4 + firstColumn() / 2];
        }
        return new Fragment(words);
    }

    static Fragment columnsOfSwizzled(HalfFloat[] tile, int byteOffset) {
        int[] words = new int[SLOTS];
        for (int slot = 0; slot < SLOTS; slot++) {
            int at = swizzled(slot * 8 + firstColumn(), byteOffset);
            words[slot] = word(tile[at], tile[at + 1]);
        }
        return new Fragment(words);
    }

    /** The tile starts at this element of a row-major matrix. */
    static Fragment rowsOf(HalfFloatArray matrix, int start, int stride) {
        int[] words = new int[SLOTS];
        for (int word = 0; word < SLOTS; word++) {
            int at = start + (firstRow() + word / WORDS_IN_ROW * 8) * stride + word % WORDS_IN_ROW * 2;
            words[word] = word(matrix.get(at), matrix.get(at + 1));
        }
        return new Fragment(words);
    }

    static Fragment columnsOf(HalfFloatArray matrix, int start, int stride) {
        int[] words = new int[SLOTS];
        for (int slot = 0; slot < SLOTS; slot++) {
            int at = start + slot * stride + firstColumn();
            words[slot] = word(matrix.get(at), matrix.get(at + 1));
        }
        return new Fragment(words);
    }

    private static int word(HalfFloat low, HalfFloat high) {
        return low.getHalfFloatValue() & 0xffff | high.getHalfFloatValue() << 16;
    }

    /** Where the API keeps a half: runs of 8 are exchanged within each 64, by the number of that 64. */
    static int swizzled(int index, int byteOffset) {
        return byteOffset / Short.BYTES + (index ^ (index >> 6 & 7) << 3);
    }

    static Fragment in(Object array) {
        if (!(Intrinsics.standInOf(array) instanceof Fragment fragment)) {
            throw new IllegalArgumentException("An operand of an mma method must come from an mmaLoad method");
        }
        return fragment;
    }

    short inRow(int row, int slot) {
        return (short) (words[row * WORDS_IN_ROW + slot / 2] >> slot % 2 * 16);
    }

    short inColumn(int column, int slot) {
        return (short) (words[slot] >> column * 16);
    }

    @Override
    public int length() {
        Intrinsics.refuse("the operands that the mmaLoad methods give are opaque", "read the tile instead");
        return 0;
    }

    /** The check of the index has been refused already. */
    @Override
    public Object get(int index) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void set(int index, Object value) {
        throw new UnsupportedOperationException();
    }
}
