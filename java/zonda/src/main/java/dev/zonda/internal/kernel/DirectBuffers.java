package dev.zonda.internal.kernel;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Objects;

/** Stands in for the absolute {@code get} and {@code put} of direct buffers. */
final class DirectBuffers {
    private DirectBuffers() {}

    private static long load(Buffer buffer, ByteOrder order, int size, int index, int stride) {
        check(buffer, size, index, stride);
        return NativeMemory.load(buffer, order, size, index, stride);
    }

    private static void store(Buffer buffer, ByteOrder order, int size, int index, int stride, long bits) {
        check(buffer, size, index, stride);
        NativeMemory.store(buffer, order, size, index, stride, bits);
    }

    private static void check(Buffer buffer, int size, int index, int stride) {
        Objects.checkIndex(index, buffer.limit() - size / stride + 1);
    }

    static final class Bytes {
        private Bytes() {}

        /** The other ways to get and put all ask this for an address. */
        static long ix(ByteBuffer buffer, int index) {
            Intrinsics.refuse(
                    "a kernel can use a direct buffer only at an index", "call get(index) or put(index, value)");
            return 0;
        }

        static byte get(ByteBuffer buffer, int index) {
            return (byte) load(buffer, buffer.order(), 1, index, 1);
        }

        static ByteBuffer put(ByteBuffer buffer, int index, byte value) {
            store(buffer, buffer.order(), 1, index, 1, value);
            return buffer;
        }

        static char getChar(ByteBuffer buffer, int index) {
            return (char) load(buffer, buffer.order(), 2, index, 1);
        }

        static ByteBuffer putChar(ByteBuffer buffer, int index, char value) {
            store(buffer, buffer.order(), 2, index, 1, value);
            return buffer;
        }

        static short getShort(ByteBuffer buffer, int index) {
            return (short) load(buffer, buffer.order(), 2, index, 1);
        }

        static ByteBuffer putShort(ByteBuffer buffer, int index, short value) {
            store(buffer, buffer.order(), 2, index, 1, value);
            return buffer;
        }

        static int getInt(ByteBuffer buffer, int index) {
            return (int) load(buffer, buffer.order(), 4, index, 1);
        }

        static ByteBuffer putInt(ByteBuffer buffer, int index, int value) {
            store(buffer, buffer.order(), 4, index, 1, value);
            return buffer;
        }

        static long getLong(ByteBuffer buffer, int index) {
            return load(buffer, buffer.order(), 8, index, 1);
        }

        static ByteBuffer putLong(ByteBuffer buffer, int index, long value) {
            store(buffer, buffer.order(), 8, index, 1, value);
            return buffer;
        }

        static float getFloat(ByteBuffer buffer, int index) {
            return Float.intBitsToFloat((int) load(buffer, buffer.order(), 4, index, 1));
        }

        static ByteBuffer putFloat(ByteBuffer buffer, int index, float value) {
            store(buffer, buffer.order(), 4, index, 1, Float.floatToRawIntBits(value));
            return buffer;
        }

        static double getDouble(ByteBuffer buffer, int index) {
            return Double.longBitsToDouble(load(buffer, buffer.order(), 8, index, 1));
        }

        static ByteBuffer putDouble(ByteBuffer buffer, int index, double value) {
            store(buffer, buffer.order(), 8, index, 1, Double.doubleToRawLongBits(value));
            return buffer;
        }
    }

    static final class Chars {
        private Chars() {}

        static char get(CharBuffer buffer, int index) {
            return (char) load(buffer, buffer.order(), 2, index, 2);
        }

        static CharBuffer put(CharBuffer buffer, int index, char value) {
            store(buffer, buffer.order(), 2, index, 2, value);
            return buffer;
        }
    }

    static final class Shorts {
        private Shorts() {}

        static short get(ShortBuffer buffer, int index) {
            return (short) load(buffer, buffer.order(), 2, index, 2);
        }

        static ShortBuffer put(ShortBuffer buffer, int index, short value) {
            store(buffer, buffer.order(), 2, index, 2, value);
            return buffer;
        }
    }

    static final class Ints {
        private Ints() {}

        static int get(IntBuffer buffer, int index) {
            return (int) load(buffer, buffer.order(), 4, index, 4);
        }

        static IntBuffer put(IntBuffer buffer, int index, int value) {
            store(buffer, buffer.order(), 4, index, 4, value);
            return buffer;
        }
    }

    static final class Longs {
        private Longs() {}

        static long get(LongBuffer buffer, int index) {
            return load(buffer, buffer.order(), 8, index, 8);
        }

        static LongBuffer put(LongBuffer buffer, int index, long value) {
            store(buffer, buffer.order(), 8, index, 8, value);
            return buffer;
        }
    }

    static final class Floats {
        private Floats() {}

        static float get(FloatBuffer buffer, int index) {
            return Float.intBitsToFloat((int) load(buffer, buffer.order(), 4, index, 4));
        }

        static FloatBuffer put(FloatBuffer buffer, int index, float value) {
            store(buffer, buffer.order(), 4, index, 4, Float.floatToRawIntBits(value));
            return buffer;
        }
    }

    static final class Doubles {
        private Doubles() {}

        static double get(DoubleBuffer buffer, int index) {
            return Double.longBitsToDouble(load(buffer, buffer.order(), 8, index, 8));
        }

        static DoubleBuffer put(DoubleBuffer buffer, int index, double value) {
            store(buffer, buffer.order(), 8, index, 8, Double.doubleToRawLongBits(value));
            return buffer;
        }
    }
}
