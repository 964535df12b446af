package dev.zonda.internal.tensor;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.Storage;

/** Java's cast from one element type to another, on the bits that a {@link Term} has. */
public final class Cast implements Term.Unary {
    private static final long serialVersionUID = 1;

    /** Of a floating-point source as it is computed; 0 for an integer. */
    @Specialized
    private final int fromFloatBytes;

    @Specialized
    private final int toBytes;

    @Specialized
    private final boolean toFloating;

    @Specialized
    private final boolean toBFloat16;

    public Cast(ElementType from, ElementType to) {
        fromFloatBytes = from.isFloating() ? Math.max(from.bytes(), Float.BYTES) : 0;
        toBytes = to.bytes();
        toFloating = to.isFloating();
        toBFloat16 = to == ElementType.BFLOAT16;
    }

    @Override
    public long apply(long bits) {
        if (toBytes == 8) {
            return toFloating ? toDoubleBits(bits) : toLong(bits);
        }
        if (toFloating) {
            return Float.floatToRawIntBits(toBFloat16 ? toBFloat16(bits) : toBytes == 2 ? toHalf(bits) : toFloat(bits));
        }
        int whole = toInt(bits);
        return toBytes == 1 ? (byte) whole : toBytes == 2 ? (short) whole : whole;
    }

    private int toInt(long bits) {
        return switch (fromFloatBytes) {
            case 4 -> (int) Float.intBitsToFloat((int) bits);
            case 8 -> (int) Double.longBitsToDouble(bits);
            default -> (int) bits;
        };
    }

    private long toLong(long bits) {
        return switch (fromFloatBytes) {
            case 4 -> (long) Float.intBitsToFloat((int) bits);
            case 8 -> (long) Double.longBitsToDouble(bits);
            default -> bits;
        };
    }

    private float toFloat(long bits) {
        return switch (fromFloatBytes) {
            case 4 -> Float.intBitsToFloat((int) bits);
            case 8 -> (float) Double.longBitsToDouble(bits);
            default -> bits;
        };
    }

    /** An integer that a float cannot hold exactly is far too large for a half, so only a double needs care. */
    private float toHalf(long bits) {
        return Storage.roundToHalf(fromFloatBytes == 8 ? roundToOdd(Double.longBitsToDouble(bits)) : toFloat(bits));
    }

    private float toBFloat16(long bits) {
        return Storage.roundToBFloat16(
                switch (fromFloatBytes) {
                    case 4 -> toFloat(bits);
                    case 8 -> roundToOdd(Double.longBitsToDouble(bits));
                    default -> roundToOdd(bits);
                });
    }

    /** As for a double, but to 23 bits, which a float holds whatever the sign. */
    private static float roundToOdd(long value) {
        int dropped = Math.max(0, 41 - Long.numberOfLeadingZeros(value ^ value >> 63));
        long kept = value >> dropped << dropped;
        return kept == value ? kept : kept | 1L << dropped;
    }

    /**
     * Of the two floats round a value, the one whose last bit is 1. Unlike the nearest, it never lands halfway between
     * two halves, so rounding it again gives the half that is nearest to the value.
     */
    private static float roundToOdd(double value) {
        float nearest = (float) value;
        int bits = Float.floatToRawIntBits(nearest);
        double excess = Math.abs((double) nearest) - Math.abs(value);
        return Float.intBitsToFloat(excess > 0 ? bits - 1 | 1 : excess < 0 ? bits | 1 : bits);
    }

    private long toDoubleBits(long bits) {
        return switch (fromFloatBytes) {
            case 4 -> Double.doubleToRawLongBits(Float.intBitsToFloat((int) bits));
            case 8 -> bits;
            default -> Double.doubleToRawLongBits(bits);
        };
    }
}
