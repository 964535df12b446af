package dev.zonda.internal.kernel;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Stands in for how buffers get and put many elements at once, which takes Unsafe. They have checked the ranges. */
final class BufferCopies {
    private BufferCopies() {}

    static Object getArray(Buffer buffer, int index, Object array, int offset, int length) {
        copy(buffer, index, wrap(array), offset, length, false);
        return buffer;
    }

    static Object putArray(Buffer buffer, int index, Object array, int offset, int length) {
        copy(wrap(array), offset, buffer, index, length, false);
        return buffer;
    }

    /** The two may overlap. */
    static void putBuffer(Buffer buffer, int index, Object source, int offset, int length) {
        Buffer from = (Buffer) source;
        copy(from, offset, buffer, index, length, address(buffer, index) > address(from, offset));
    }

    private static long address(Buffer buffer, int index) {
        return Intrinsics.field(buffer, "address") + (long) index * elementSize(buffer);
    }

    private static int elementSize(Buffer buffer) {
        if (buffer instanceof LongBuffer || buffer instanceof DoubleBuffer) {
            return 8;
        } else if (buffer instanceof IntBuffer || buffer instanceof FloatBuffer) {
            return 4;
        }
        return buffer instanceof ByteBuffer ? 1 : 2;
    }

    private static void copy(Buffer from, int start, Buffer to, int index, int length, boolean backwards) {
        for (int turn = 0; turn < length; turn++) {
            int at = backwards ? length - 1 - turn : turn;
            if (to instanceof ByteBuffer bytes) {
                bytes.put(index + at, ((ByteBuffer) from).get(start + at));
            } else if (to instanceof ShortBuffer shorts) {
                shorts.put(index + at, ((ShortBuffer) from).get(start + at));
            } else if (to instanceof CharBuffer chars) {
                chars.put(index + at, ((CharBuffer) from).get(start + at));
            } else if (to instanceof IntBuffer ints) {
                ints.put(index + at, ((IntBuffer) from).get(start + at));
            } else if (to instanceof LongBuffer longs) {
                longs.put(index + at, ((LongBuffer) from).get(start + at));
            } else if (to instanceof FloatBuffer floats) {
                floats.put(index + at, ((FloatBuffer) from).get(start + at));
            } else {
                ((DoubleBuffer) to).put(index + at, ((DoubleBuffer) from).get(start + at));
            }
        }
    }

    private static Buffer wrap(Object array) {
        if (array instanceof byte[] bytes) {
            return ByteBuffer.wrap(bytes);
        } else if (array instanceof short[] shorts) {
            return ShortBuffer.wrap(shorts);
        } else if (array instanceof char[] chars) {
            return CharBuffer.wrap(chars);
        } else if (array instanceof int[] ints) {
            return IntBuffer.wrap(ints);
        } else if (array instanceof long[] longs) {
            return LongBuffer.wrap(longs);
        } else if (array instanceof float[] floats) {
            return FloatBuffer.wrap(floats);
        }
        return DoubleBuffer.wrap((double[]) array);
    }
}
