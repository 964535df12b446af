package dev.zonda.internal;

/** What a tensor holds. */
public enum ElementType {
    BYTE(1),
    SHORT(2),
    INT(4),
    LONG(8),
    HALF(2),
    FLOAT(4),
    DOUBLE(8),
    BFLOAT16(2);

    private final int bytes;

    ElementType(int bytes) {
        this.bytes = bytes;
    }

    public int bytes() {
        return bytes;
    }

    public boolean isFloating() {
        return compareTo(HALF) >= 0;
    }
}
