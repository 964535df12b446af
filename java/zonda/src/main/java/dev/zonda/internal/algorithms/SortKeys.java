package dev.zonda.internal.algorithms;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.Specialized;

/** Maps elements to keys whose low bytes, read as unsigned numbers, are in the order of {@code Arrays.sort}. */
final class SortKeys {
    /** How many bytes of a key matter. */
    @Specialized
    final int bytes;

    @Specialized
    private final boolean floating;

    SortKeys(ElementType type) {
        floating = type.isFloating();
        bytes = floating ? Math.max(type.bytes(), Float.BYTES) : type.bytes();
    }

    boolean isWide() {
        return bytes == Long.BYTES;
    }

    /** All NaNs become the one that Java names, which comes last. */
    long key(long bits) {
        if (!floating) {
            return bits ^ signBit();
        }
        if (isWide()) {
            long value = (bits & Long.MAX_VALUE) > 0x7ff0000000000000L ? 0x7ff8000000000000L : bits;
            return value ^ (value >> 63 | Long.MIN_VALUE);
        }
        int value = ((int) bits & Integer.MAX_VALUE) > 0x7f800000 ? 0x7fc00000 : (int) bits;
        return value ^ (value >> 31 | Integer.MIN_VALUE);
    }

    /** As {@link #key}, but the two zeros are equal. It is for {@link Long#compareUnsigned}. */
    long rank(long bits) {
        return key(floating && bits == signBit() ? 0 : bits);
    }

    long element(long key) {
        return floating ? key ^ (~key >> 63 | signBit()) : key ^ signBit();
    }

    /** With every bit above it, so that keys of one type are extended alike. */
    private long signBit() {
        return -1L << 8 * bytes - 1;
    }
}
