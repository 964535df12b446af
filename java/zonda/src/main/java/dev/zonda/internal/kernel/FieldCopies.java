package dev.zonda.internal.kernel;

import java.util.Objects;

/**
 * Copies one field of many objects to and from an array of integers of its size. Each size has loops of its own, and each
 * object is known not to be null, since only then does the JIT make a plain load or store of a raw access.
 */
final class FieldCopies {
    private FieldCopies() {}

    static void load(Object[] objects, long offset, Object values, int from, int to) {
        if (values instanceof int[] ints) {
            for (int row = from; row < to; row++) {
                ints[row] = (int) RawFields.get(at(objects, row), offset, Integer.BYTES);
            }
        } else if (values instanceof long[] longs) {
            for (int row = from; row < to; row++) {
                longs[row] = RawFields.get(at(objects, row), offset, Long.BYTES);
            }
        } else if (values instanceof short[] shorts) {
            for (int row = from; row < to; row++) {
                shorts[row] = (short) RawFields.get(at(objects, row), offset, Short.BYTES);
            }
        } else {
            byte[] bytes = (byte[]) values;
            for (int row = from; row < to; row++) {
                bytes[row] = (byte) RawFields.get(at(objects, row), offset, Byte.BYTES);
            }
        }
    }

    /** Only where a value differs from the original. */
    static void store(Object[] objects, long offset, Object values, Object original, int from, int to) {
        if (values instanceof int[] ints && original instanceof int[] before) {
            for (int row = from; row < to; row++) {
                if (ints[row] != before[row]) {
                    RawFields.put(at(objects, row), offset, Integer.BYTES, ints[row]);
                }
            }
        } else if (values instanceof long[] longs && original instanceof long[] before) {
            for (int row = from; row < to; row++) {
                if (longs[row] != before[row]) {
                    RawFields.put(at(objects, row), offset, Long.BYTES, longs[row]);
                }
            }
        } else if (values instanceof short[] shorts && original instanceof short[] before) {
            for (int row = from; row < to; row++) {
                if (shorts[row] != before[row]) {
                    RawFields.put(at(objects, row), offset, Short.BYTES, shorts[row]);
                }
            }
        } else if (values instanceof byte[] bytes && original instanceof byte[] before) {
            for (int row = from; row < to; row++) {
                if (bytes[row] != before[row]) {
                    RawFields.put(at(objects, row), offset, Byte.BYTES, bytes[row]);
                }
            }
        }
    }

    private static Object at(Object[] objects, int row) {
        return Objects.requireNonNull(objects[row]);
    }
}
