package dev.zonda.internal.kernel;

import java.nio.ByteOrder;
import java.util.Objects;

/** Stands in for the accessors of {@code MemorySegment}, which this class cannot name since it is built for Java 17. */
final class Segments {
    private static final String LAYOUT = "(Ljava/lang/foreign/ValueLayout$Of";

    private Segments() {}

    private static long load(Object segment, Object layout, int size, long index, int stride) {
        check(segment, layout, size, index, stride);
        return NativeMemory.load(segment, order(layout), size, index, stride);
    }

    private static void store(Object segment, Object layout, int size, long index, int stride, long bits) {
        if (Intrinsics.field(segment, "readOnly") != 0) {
            throw new IllegalArgumentException("Attempt to write a read-only segment");
        }
        check(segment, layout, size, index, stride);
        NativeMemory.store(segment, order(layout), size, index, stride, bits);
    }

    private static ByteOrder order(Object layout) {
        return (ByteOrder) Intrinsics.objectField(layout, "order");
    }

    private static void check(Object segment, Object layout, int size, long index, int stride) {
        long length = Intrinsics.field(segment, "length");
        Objects.checkIndex(index, stride == 1 ? length - size + 1 : length >> Integer.numberOfTrailingZeros(size));
        long alignment = Intrinsics.field(layout, "byteAlignment");
        long start = alignment > 8 ? Intrinsics.field(segment, "min") : Intrinsics.misalignment(segment);
        long offset = alignment <= stride ? 0 : index * stride;
        if (((start + offset) & (alignment - 1)) != 0) {
            throw new IllegalArgumentException("Misaligned access");
        }
    }

    @Replaces("get" + LAYOUT + "Byte;J)")
    static byte getByte(Object segment, Object layout, long index) {
        return (byte) load(segment, layout, 1, index, 1);
    }

    @Replaces("set" + LAYOUT + "Byte;JB)")
    static void setByte(Object segment, Object layout, long index, byte value) {
        store(segment, layout, 1, index, 1, value);
    }

    @Replaces("getAtIndex" + LAYOUT + "Byte;J)")
    static byte getByteAtIndex(Object segment, Object layout, long index) {
        return (byte) load(segment, layout, 1, index, 1);
    }

    @Replaces("setAtIndex" + LAYOUT + "Byte;JB)")
    static void setByteAtIndex(Object segment, Object layout, long index, byte value) {
        store(segment, layout, 1, index, 1, value);
    }

    @Replaces("get" + LAYOUT + "Char;J)")
    static char getChar(Object segment, Object layout, long index) {
        return (char) load(segment, layout, 2, index, 1);
    }

    @Replaces("set" + LAYOUT + "Char;JC)")
    static void setChar(Object segment, Object layout, long index, char value) {
        store(segment, layout, 2, index, 1, value);
    }

    @Replaces("getAtIndex" + LAYOUT + "Char;J)")
    static char getCharAtIndex(Object segment, Object layout, long index) {
        return (char) load(segment, layout, 2, index, 2);
    }

    @Replaces("setAtIndex" + LAYOUT + "Char;JC)")
    static void setCharAtIndex(Object segment, Object layout, long index, char value) {
        store(segment, layout, 2, index, 2, value);
    }

    @Replaces("get" + LAYOUT + "Short;J)")
    static short getShort(Object segment, Object layout, long index) {
        return (short) load(segment, layout, 2, index, 1);
    }

    @Replaces("set" + LAYOUT + "Short;JS)")
    static void setShort(Object segment, Object layout, long index, short value) {
        store(segment, layout, 2, index, 1, value);
    }

    @Replaces("getAtIndex" + LAYOUT + "Short;J)")
    static short getShortAtIndex(Object segment, Object layout, long index) {
        return (short) load(segment, layout, 2, index, 2);
    }

    @Replaces("setAtIndex" + LAYOUT + "Short;JS)")
    static void setShortAtIndex(Object segment, Object layout, long index, short value) {
        store(segment, layout, 2, index, 2, value);
    }

    @Replaces("get" + LAYOUT + "Int;J)")
    static int getInt(Object segment, Object layout, long index) {
        return (int) load(segment, layout, 4, index, 1);
    }

    @Replaces("set" + LAYOUT + "Int;JI)")
    static void setInt(Object segment, Object layout, long index, int value) {
        store(segment, layout, 4, index, 1, value);
    }

    @Replaces("getAtIndex" + LAYOUT + "Int;J)")
    static int getIntAtIndex(Object segment, Object layout, long index) {
        return (int) load(segment, layout, 4, index, 4);
    }

    @Replaces("setAtIndex" + LAYOUT + "Int;JI)")
    static void setIntAtIndex(Object segment, Object layout, long index, int value) {
        store(segment, layout, 4, index, 4, value);
    }

    @Replaces("get" + LAYOUT + "Long;J)")
    static long getLong(Object segment, Object layout, long index) {
        return load(segment, layout, 8, index, 1);
    }

    @Replaces("set" + LAYOUT + "Long;JJ)")
    static void setLong(Object segment, Object layout, long index, long value) {
        store(segment, layout, 8, index, 1, value);
    }

    @Replaces("getAtIndex" + LAYOUT + "Long;J)")
    static long getLongAtIndex(Object segment, Object layout, long index) {
        return load(segment, layout, 8, index, 8);
    }

    @Replaces("setAtIndex" + LAYOUT + "Long;JJ)")
    static void setLongAtIndex(Object segment, Object layout, long index, long value) {
        store(segment, layout, 8, index, 8, value);
    }

    @Replaces("get" + LAYOUT + "Float;J)")
    static float getFloat(Object segment, Object layout, long index) {
        return Float.intBitsToFloat((int) load(segment, layout, 4, index, 1));
    }

    @Replaces("set" + LAYOUT + "Float;JF)")
    static void setFloat(Object segment, Object layout, long index, float value) {
        store(segment, layout, 4, index, 1, Float.floatToRawIntBits(value));
    }

    @Replaces("getAtIndex" + LAYOUT + "Float;J)")
    static float getFloatAtIndex(Object segment, Object layout, long index) {
        return Float.intBitsToFloat((int) load(segment, layout, 4, index, 4));
    }

    @Replaces("setAtIndex" + LAYOUT + "Float;JF)")
    static void setFloatAtIndex(Object segment, Object layout, long index, float value) {
        store(segment, layout, 4, index, 4, Float.floatToRawIntBits(value));
    }

    @Replaces("get" + LAYOUT + "Double;J)")
    static double getDouble(Object segment, Object layout, long index) {
        return Double.longBitsToDouble(load(segment, layout, 8, index, 1));
    }

    @Replaces("set" + LAYOUT + "Double;JD)")
    static void setDouble(Object segment, Object layout, long index, double value) {
        store(segment, layout, 8, index, 1, Double.doubleToRawLongBits(value));
    }

    @Replaces("getAtIndex" + LAYOUT + "Double;J)")
    static double getDoubleAtIndex(Object segment, Object layout, long index) {
        return Double.longBitsToDouble(load(segment, layout, 8, index, 8));
    }

    @Replaces("setAtIndex" + LAYOUT + "Double;JD)")
    static void setDoubleAtIndex(Object segment, Object layout, long index, double value) {
        store(segment, layout, 8, index, 8, Double.doubleToRawLongBits(value));
    }

    @Replaces("get" + LAYOUT + "Boolean;J)")
    static boolean getBoolean(Object segment, Object layout, long index) {
        return load(segment, layout, 1, index, 1) != 0;
    }

    @Replaces("set" + LAYOUT + "Boolean;JZ)")
    static void setBoolean(Object segment, Object layout, long index, boolean value) {
        store(segment, layout, 1, index, 1, value ? 1 : 0);
    }

    @Replaces("getAtIndex" + LAYOUT + "Boolean;J)")
    static boolean getBooleanAtIndex(Object segment, Object layout, long index) {
        return load(segment, layout, 1, index, 1) != 0;
    }

    @Replaces("setAtIndex" + LAYOUT + "Boolean;JZ)")
    static void setBooleanAtIndex(Object segment, Object layout, long index, boolean value) {
        store(segment, layout, 1, index, 1, value ? 1 : 0);
    }
}
