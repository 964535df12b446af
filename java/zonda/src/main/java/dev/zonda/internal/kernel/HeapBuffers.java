package dev.zonda.internal.kernel;

import java.nio.ByteBuffer;

/** Stands in for how a heap {@code ByteBuffer} and its views get and put several bytes. They have checked the index. */
final class HeapBuffers {
    /** Its address is the offset of an array's first element. */
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private HeapBuffers() {}

    private static long load(Object array, long offset, int size, boolean bigEndian) {
        long bits = 0;
        for (int part = 0; part < size; part++) {
            bits |= (bytes(array)[index(offset) + part] & 0xFFL) << 8 * (bigEndian ? size - 1 - part : part);
        }
        return bits;
    }

    private static void store(Object array, long offset, int size, boolean bigEndian, long bits) {
        for (int part = 0; part < size; part++) {
            bytes(array)[index(offset) + part] = (byte) (bits >> 8 * (bigEndian ? size - 1 - part : part));
        }
    }

    /** A buffer in the arena is not known to have an array, so this cannot refuse. {@link DirectBuffers} does. */
    private static byte[] bytes(Object array) {
        return array instanceof byte[] bytes
                ? bytes
                : Intrinsics.giveUp("A kernel cannot use this view of a direct buffer; use the ByteBuffer itself");
    }

    private static int index(long offset) {
        return (int) offset - (int) Intrinsics.field(EMPTY, "address");
    }

    static char getCharUnaligned(Object access, Object scope, Object array, long offset, boolean bigEndian) {
        return (char) load(array, offset, 2, bigEndian);
    }

    static void putCharUnaligned(
            Object access, Object scope, Object array, long offset, char value, boolean bigEndian) {
        store(array, offset, 2, bigEndian, value);
    }

    static short getShortUnaligned(Object access, Object scope, Object array, long offset, boolean bigEndian) {
        return (short) load(array, offset, 2, bigEndian);
    }

    static void putShortUnaligned(
            Object access, Object scope, Object array, long offset, short value, boolean bigEndian) {
        store(array, offset, 2, bigEndian, value);
    }

    static int getIntUnaligned(Object access, Object scope, Object array, long offset, boolean bigEndian) {
        return (int) load(array, offset, 4, bigEndian);
    }

    static void putIntUnaligned(Object access, Object scope, Object array, long offset, int value, boolean bigEndian) {
        store(array, offset, 4, bigEndian, value);
    }

    static long getLongUnaligned(Object access, Object scope, Object array, long offset, boolean bigEndian) {
        return load(array, offset, 8, bigEndian);
    }

    static void putLongUnaligned(
            Object access, Object scope, Object array, long offset, long value, boolean bigEndian) {
        store(array, offset, 8, bigEndian, value);
    }
}
