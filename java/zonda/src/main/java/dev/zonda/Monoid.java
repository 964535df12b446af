package dev.zonda;

import dev.zonda.internal.ElementType;

/** An associative operation on the bits of one element type, and the value that it leaves others unchanged with. */
record Monoid(ElementType type, long identity, Term.Binary op) {
    static final Monoid ANY = new Monoid(ElementType.BYTE, 0, (a, b) -> a | b);
    static final Monoid ALL = new Monoid(ElementType.BYTE, 1, (a, b) -> a & b);

    /** Adds counts that stay within {@code largest}. */
    static Monoid counting(long largest) {
        return largest <= Integer.MAX_VALUE ? IntTensor.summing() : LongTensor.summing();
    }

    boolean isWide() {
        return type.bytes() == Long.BYTES;
    }
}
