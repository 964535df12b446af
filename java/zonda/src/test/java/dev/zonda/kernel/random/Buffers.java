package dev.zonda.kernel.random;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Map;
import java.util.SplittableRandom;

/** Heap buffers, in either order of bytes. An iteration owns 32 bytes of {@link #out}, which the views share. */
public final class Buffers {
    static final Topic TOPIC = new Topic(
            "final ByteBuffer bytes = ByteBuffer.allocate(24);\n",
            "bag.mix(Arrays.hashCode(bag.bytes.array()) + bag.bytes.position());",
            Map.of(
                    Kind.BYTE, "d.buffers.in.get(<INDEX>)",
                    Kind.SHORT, "d.buffers.in.getShort(<INDEX>)",
                    Kind.CHAR, "d.buffers.chars.get(i * 16 + (<INT> & 15))",
                    Kind.INT, """
                    d.buffers.in.getInt(<INDEX>)
                    d.buffers.out.getInt(i * 32 + (<INT> & 15))
                    d.buffers.ints.get(i * 8 + (<INT> & 7))
                    d.buffers.wrapped.get(<OWN>)
                    bag.bytes.getInt(<INT> & 15)
                    ByteBuffer.wrap(d.bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(<INT> & 31)
                    """,
                    Kind.LONG, """
                    d.buffers.in.getLong(<INDEX>)
                    d.buffers.longs.get(<OWN>)
                    bag.bytes.asLongBuffer().get(0)
                    """,
                    Kind.FLOAT, """
                    d.buffers.in.getFloat(<INDEX>)
                    d.buffers.floats.get(i * 8 + (<INT> & 7))
                    """,
                    Kind.DOUBLE, "d.buffers.out.getDouble(i * 32 + (<INT> & 15))"),
            """
            d.buffers.out.put(i * 32 + (<INT> & 31), <BYTE>);
            d.buffers.out.putChar(i * 32 + 30, <CHAR>);
            d.buffers.out.putInt(i * 32 + (<INT> & 15), <INT>);
            d.buffers.out.putLong(i * 32 + 3, <LONG>);
            d.buffers.out.putFloat(i * 32 + 8, (float) Buffers.number(<FLOAT>));
            d.buffers.shorts.put(i * 16 + (<INT> & 15), <SHORT>);
            d.buffers.ints.put(i * 8 + (<INT> & 7), <INT>);
            d.buffers.doubles.put(<OWN>, Buffers.number(<DOUBLE>));
            d.buffers.wrapped.put(<OWN>, <INT>);
            d.buffers.wrapped.put(i * 4, <INTS>, <INT> & 3, 4);
            d.buffers.ints.put(i * 8 + 1, <INTS>, <INT> & 3, <INT> & 3);
            d.buffers.floats.get(i * 8 + (<INT> & 3), <FLOATS>);
            bag.bytes.put(<INT> & 7, d.buffers.in, <INT> & 31, 9);
            bag.bytes.order(<BOOLEAN> ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
            bag.bytes.putLong(<INT> & 15, <LONG>);
            if (bag.bytes.position() < 12) bag.bytes.putInt(<INT>);
            """);

    public final ByteBuffer in;
    public final ByteBuffer out;
    public final ShortBuffer shorts;
    public final CharBuffer chars;
    public final IntBuffer ints;
    public final LongBuffer longs;
    public final FloatBuffer floats;
    public final DoubleBuffer doubles;
    public final IntBuffer wrapped;

    Buffers(SplittableRandom random, int count) {
        ByteBuffer input = bytes(random, Data.LEAST_LENGTH + count + 8);
        in = (random.nextBoolean() ? input : input.asReadOnlyBuffer()).order(order(random));
        out = bytes(random, 32 * count);
        shorts = out.order(order(random)).asShortBuffer();
        chars = out.order(order(random)).asCharBuffer();
        ints = out.order(order(random)).asIntBuffer();
        longs = out.order(order(random)).asLongBuffer();
        floats = out.order(order(random)).asFloatBuffer();
        doubles = out.order(order(random)).asDoubleBuffer();
        wrapped = IntBuffer.wrap(random.ints(Data.OWN * count + 3).toArray()).slice(2, Data.OWN * count);
    }

    /** The bytes of a NaN may differ. */
    public static double number(double value) {
        return Double.isNaN(value) ? 0 : value;
    }

    /** It lies inside its array, which shows a write that strays. */
    private static ByteBuffer bytes(SplittableRandom random, int length) {
        byte[] array = new byte[length + 8];
        random.nextBytes(array);
        return ByteBuffer.wrap(array).slice(random.nextInt(8), length);
    }

    private static ByteOrder order(SplittableRandom random) {
        return random.nextBoolean() ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    }
}
