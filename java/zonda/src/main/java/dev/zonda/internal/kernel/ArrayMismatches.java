package dev.zonda.internal.kernel;

/** Stands in for the search behind {@code Arrays.equals}, {@code compare} and {@code mismatch}, which uses Unsafe. */
final class ArrayMismatches {
    private ArrayMismatches() {}

    static int mismatch(Object a, Object b, int length) {
        return mismatch(a, 0, b, 0, length);
    }

    static int mismatch(Object a, int aStart, Object b, int bStart, int length) {
        for (int i = 0; i < length; i++) {
            if (bits(a, aStart + i) != bits(b, bStart + i)) {
                return i;
            }
        }
        return -1;
    }

    static long bits(Object array, int index) {
        if (array instanceof boolean[] elements) {
            return elements[index] ? 1 : 0;
        } else if (array instanceof byte[] elements) {
            return elements[index];
        } else if (array instanceof char[] elements) {
            return elements[index];
        } else if (array instanceof short[] elements) {
            return elements[index];
        } else if (array instanceof int[] elements) {
            return elements[index];
        } else if (array instanceof float[] elements) {
            return Float.floatToIntBits(elements[index]);
        } else if (array instanceof double[] elements) {
            return Double.doubleToLongBits(elements[index]);
        }
        return ((long[]) array)[index];
    }
}
