package dev.zonda.kernel.random;

import java.util.Arrays;
import java.util.SplittableRandom;

/** What a generated kernel captures. Equal seeds give equal data. */
public final class Data {
    /** Inputs have at least this many elements. */
    static final int LEAST_LENGTH = 64;
    /** How many elements of each output belong to one iteration. */
    static final int OWN = 4;

    static final long[] INTEGERS = {
        0,
        1,
        -1,
        2,
        3,
        7,
        31,
        32,
        33,
        63,
        64,
        127,
        -128,
        255,
        256,
        32767,
        -32768,
        65535,
        46341,
        16777217,
        Integer.MAX_VALUE,
        Integer.MIN_VALUE,
        1L << 32,
        (1L << 53) + 1,
        Long.MAX_VALUE,
        Long.MIN_VALUE
    };
    static final double[] REALS = {
        0,
        -0.0,
        1,
        -1,
        0.5,
        -0.5,
        1.5,
        2.5,
        0.1,
        3,
        1e10,
        -1e19,
        0x1p31,
        0x1p63,
        0.49999997f,
        Float.MIN_VALUE,
        Float.MIN_NORMAL,
        Float.MAX_VALUE,
        Double.MIN_VALUE,
        Double.MAX_VALUE,
        Double.NaN,
        Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY
    };

    public final int count;
    public final int small;
    public final int anyInt;
    public final long anyLong;
    public final float anyFloat;
    public final boolean[] live;
    public final boolean[] booleans;
    public final byte[] bytes;
    public final short[] shorts;
    public final char[] chars;
    public final int[] ints;
    public final long[] longs;
    public final float[] floats;
    public final double[] doubles;
    public final int[][] jagged = new int[4][];
    public final Subject.Pair[] pairs = new Subject.Pair[8];
    public final Subject.Step[] steps = {new Subject.Add(5), Subject.Mode.FLIP, Subject.Mode.HALVE, value -> value * 3};
    public final boolean[] booleanOut;
    public final byte[] byteOut;
    public final short[] shortOut;
    public final char[] charOut;
    public final int[] intOut;
    public final long[] longOut;
    public final float[] floatOut;
    public final double[] doubleOut;
    /** The same array as {@link #intOut}, or else another. */
    public final int[] twin;

    public final long[] digest;
    public final String[] words = Texts.WORDS.toArray(String[]::new);
    public final Subject.Pair[] pairOut;
    public final Integer[] boxOut;
    public final Object[] anyOut;
    public final String[] textOut;
    /** Each iteration has one of these, and one row. */
    public final Subject.Cell[] cells;

    public final int[][] rows;
    public final Nodes nodes;
    public final CapturedCollections held;
    public final Buffers buffers;
    public final Pictures pictures;
    /** All iterations add to this. */
    public int hits;

    Data(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        count = 1 + random.nextInt(150);
        small = random.nextInt(9);
        anyInt = (int) integer(random);
        anyLong = integer(random);
        anyFloat = (float) real(random);
        int length = Math.max(LEAST_LENGTH, count * random.nextInt(1, 5) + random.nextInt(-1, 10));
        booleans = new boolean[length];
        bytes = new byte[length];
        shorts = new short[length];
        chars = new char[length];
        ints = new int[length];
        longs = new long[length];
        floats = new float[length];
        doubles = new double[length];
        for (int i = 0; i < length; i++) {
            booleans[i] = random.nextBoolean();
            bytes[i] = (byte) integer(random);
            shorts[i] = (short) integer(random);
            chars[i] = (char) integer(random);
            ints[i] = (int) integer(random);
            longs[i] = integer(random);
            floats[i] = (float) real(random);
            doubles[i] = real(random);
        }
        Arrays.setAll(jagged, row -> random.ints(2 + row).toArray());
        Arrays.setAll(pairs, i -> random.nextInt(30) == 0 ? null : new Subject.Pair(floats[i], ints[i]));
        live = new boolean[count];
        Arrays.fill(live, true);
        booleanOut = Arrays.copyOf(booleans, OWN * count);
        byteOut = Arrays.copyOf(bytes, OWN * count);
        shortOut = Arrays.copyOf(shorts, OWN * count);
        charOut = Arrays.copyOf(chars, OWN * count);
        intOut = Arrays.copyOf(ints, OWN * count);
        longOut = Arrays.copyOf(longs, OWN * count);
        floatOut = Arrays.copyOf(floats, OWN * count);
        doubleOut = Arrays.copyOf(doubles, OWN * count);
        twin = random.nextBoolean() ? intOut : intOut.clone();
        digest = random.longs(count + 3).toArray();
        pairOut = new Subject.Pair[OWN * count];
        Arrays.setAll(pairOut, i -> pairs[i % pairs.length]);
        cells = new Subject.Cell[count];
        Arrays.setAll(cells, i -> new Subject.Cell(ints[i & 63], floats[i & 63], pairs[i % pairs.length]));
        rows = new int[count][];
        Arrays.setAll(rows, i -> random.ints(8 + i % 3).toArray());
        boxOut = Arrays.stream(intOut).boxed().toArray(Integer[]::new);
        anyOut = new Object[OWN * count];
        textOut = new String[count];
        nodes = new Nodes(random, count);
        held = new CapturedCollections(random, count, words);
        buffers = new Buffers(random, count);
        pictures = new Pictures(random, count);
    }

    private static long integer(SplittableRandom random) {
        return switch (random.nextInt(4)) {
            case 0 -> INTEGERS[random.nextInt(INTEGERS.length)];
            case 1 -> random.nextLong();
            default -> random.nextInt(-40, 100);
        };
    }

    private static double real(SplittableRandom random) {
        return switch (random.nextInt(5)) {
            case 0 -> REALS[random.nextInt(REALS.length)];
            case 1 -> Float.intBitsToFloat(random.nextInt());
            default -> random.nextDouble(-100, 100);
        };
    }
}
