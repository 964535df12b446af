package dev.zonda.internal.kernel.tornado;

import dev.zonda.internal.kernel.ArrayStandIn;
import dev.zonda.internal.kernel.Intrinsics;
import java.util.function.IntBinaryOperator;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.HalfFloatArray;

/**
 * An operand of the mma methods, which the API keeps opaque. Each row and column is 16 slots of 16 bits, and a slot is one
 * number or two of 8 bits. With NVIDIA's matrix units, a lane holds the words that those want of it. Elsewhere it holds the
 * whole of the two rows and two columns that its four results lie in, and needs nothing from other lanes.
 *
 * @param words two slots each: one row or column, and then the other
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

    static boolean isForUnits() {
        return Intrinsics.hasFragments() && Intrinsics.requireSubGroups(Warp.WIDTH);
    }

    /** The function gives a word of a row. */
    private static Fragment rows(IntBinaryOperator wordOf) {
        int length = isForUnits() ? 2 : WORDS_IN_ROW;
        int[] words = new int[2 * length];
        for (int i = 0; i < words.length; i++) {
            words[i] = wordOf.applyAsInt(firstRow() + i / length * 8, heldWord(i % length));
        }
        return new Fragment(words);
    }

    /** The function gives the bits in a slot of a column. */
    private static Fragment columns(IntBinaryOperator slotOf) {
        int[] words = new int[isForUnits() ? 2 : 2 * WORDS_IN_ROW];
        for (int i = 0; i < words.length; i++) {
            int column = isForUnits() ? Warp.lane() / 4 : firstColumn() + i / WORDS_IN_ROW;
            int slot = 2 * heldWord(i % WORDS_IN_ROW);
            words[i] = slotOf.applyAsInt(column, slot) & 0xffff | slotOf.applyAsInt(column, slot + 1) << 16;
        }
        return new Fragment(words);
    }

    private static int heldWord(int number) {
        return isForUnits() ? Warp.lane() % 4 + 4 * number : number;
    }

    /** The tile has 16 rows of 16 slots. */
    static Fragment rowsOf(int[] tile, int byteOffset) {
        return rows((row, word) -> tile[byteOffset / Integer.BYTES + row * WORDS_IN_ROW + word]);
    }

    /** The tile has 16 rows of 8 slots. */
    static Fragment columnsOf(int[] tile, int byteOffset) {
        return columns((column, slot) -> tile[byteOffset / Integer.BYTES + slot * 4 + column / 2] >> column % 2 * 16);
    }

    static Fragment columnsOfSwizzled(HalfFloat[] tile, int byteOffset) {
        return columns((column, slot) -> tile[swizzled(slot * 8 + column, byteOffset)].getHalfFloatValue());
    }

    /** The tile starts at this element of a row-major matrix. */
    static Fragment rowsOf(HalfFloatArray matrix, int start, int stride) {
        return rows((row, word) -> {
            int at = start + row * stride + 2 * word;
            return matrix.get(at).getHalfFloatValue() & 0xffff
                    | matrix.get(at + 1).getHalfFloatValue() << 16;
        });
    }

    static Fragment columnsOf(HalfFloatArray matrix, int start, int stride) {
        return columns(
                (column, slot) -> matrix.get(start + slot * stride + column).getHalfFloatValue());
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

    /** Of the first or the second of the lane's whole rows or columns. */
    short slot(int line, int slot) {
        return (short) (words[line * WORDS_IN_ROW + slot / 2] >> slot % 2 * 16);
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
