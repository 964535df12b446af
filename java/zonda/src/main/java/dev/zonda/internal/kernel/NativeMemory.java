package dev.zonda.internal.kernel;

import java.nio.ByteOrder;

/** Unchecked access to a direct buffer or a segment in a kernel, at any alignment and in either byte order. */
final class NativeMemory {
    private NativeMemory() {}

    static long load(Object memory, ByteOrder order, int size, long index, int stride) {
        long bits = 0;
        if (isAligned(memory, size, index, stride)) {
            bits = Intrinsics.load(memory, size, index, stride);
        } else {
            for (int part = 0; part < size; part++) {
                bits |= (Intrinsics.load(memory, 1, index * stride + part, 1) & 0xFF) << (8 * part);
            }
        }
        return inOrder(bits, size, order);
    }

    static void store(Object memory, ByteOrder order, int size, long index, int stride, long value) {
        long bits = inOrder(value, size, order);
        if (isAligned(memory, size, index, stride)) {
            Intrinsics.store(memory, size, index, stride, bits);
        } else {
            for (int part = 0; part < size; part++) {
                Intrinsics.store(memory, 1, index * stride + part, 1, bits >> (8 * part));
            }
        }
    }

    private static boolean isAligned(Object memory, int size, long index, int stride) {
        return ((Intrinsics.misalignment(memory) + (stride == size ? 0 : (int) index)) & (size - 1)) == 0;
    }

    /** Every device is little-endian. */
    private static long inOrder(long bits, int size, ByteOrder order) {
        if (size == 1 || order == ByteOrder.LITTLE_ENDIAN) {
            return bits;
        }
        return size == 8 ? Long.reverseBytes(bits) : Integer.reverseBytes((int) bits) >> (32 - 8 * size);
    }
}
