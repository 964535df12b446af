package dev.zonda.internal.kernel;

import dev.zonda.internal.Storage;

/** What the compiler turns into instructions. None of it can run as plain Java. */
public final class Intrinsics {
    /** What the words of a fragment hold. */
    public static final int HALVES = 0;

    public static final int BFLOAT16S = 1;
    public static final int BYTES = 2;

    private Intrinsics() {}

    public static native int local(int axis);

    public static native int group(int axis);

    public static native int groupSize(int axis);

    public static native int groupCount(int axis);

    public static native void barrier();

    /** Makes a local array hold zeros when the group starts. Without this it holds anything. */
    public static native <T> T zeroed(T localArray);

    public static native byte[] localBytes(int length);

    public static native short[] localShorts(int length);

    public static native int[] localInts(int length);

    public static native long[] localLongs(int length);

    public static native float[] localFloats(int length);

    public static native double[] localDoubles(int length);

    public static native int subGroupWidth();

    /**
     * Gives the kernel sub-groups of this constant width, if the device has them, the group is a whole number of them,
     * and the kernel has not yet shuffled at another width. It must come before any {@link #subGroupWidth}.
     */
    public static native boolean requireSubGroups(int width);

    public static native int shuffle(int value, int lane);

    public static native long shuffle(long value, int lane);

    public static native float shuffle(float value, int lane);

    public static native double shuffle(double value, int lane);

    /** Whether the device has NVIDIA's matrix units, as a constant. */
    public static native boolean hasFragments();

    /**
     * Adds a product of 16 rows with 8 columns to four of each lane's sums, which are floats or ints. The whole of a
     * required sub-group of 32 must get here. Lane {@code 4g + t} has words t and t + 4 of rows g and g + 8, and of column
     * g. Its sums are in those rows, and in columns 2t and 2t + 1.
     */
    public static native void multiplyFragments(
            int kind,
            int upperLow,
            int lowerLow,
            int upperHigh,
            int lowerHigh,
            int columnLow,
            int columnHigh,
            Object sums,
            int first);

    /** Has each later loop of a known length unrolled, however large its turns are, so that its counter is a constant. */
    public static native void unrollLoops();

    /** The hardware's approximation of a power of two. */
    public static native float roughExp2(float exponent);

    /** The bits of the nearest half. */
    public static native int halfBits(float value);

    /**
     * Reads {@code size} aligned bytes, {@code index * stride} bytes into some memory, unchecked. That is a direct
     * buffer, a segment, or an object that the kernel has made with more than four longs in its field {@code words}.
     */
    static native long load(Object memory, int size, long index, int stride);

    static native void store(Object memory, int size, long index, int stride, long bits);

    /** Adds atomically to an element of a segment that is aligned, unchecked. */
    public static native int add(Object memory, int index, int value);

    public static native long add(Object memory, int index, long value);

    public static native float add(Object memory, int index, float value);

    public static native double add(Object memory, int index, double value);

    /** Atomic, as the methods of {@code Atomics} are; it gives the old value. */
    public static native int compareAndExchange(int[] array, int index, int expected, int value);

    static native long compareAndExchange(long[] array, int index, long expected, long value);

    /** The number in an {@code AtomicInteger} or its like, as an array's one element. See {@link Cells}. */
    static native int[] intCell(Object variable);

    static native long[] longCell(Object variable);

    static native double[] doubleCell(Object variable);

    /** How many fields a record has, as a constant. */
    public static native int fieldCount(Object record);

    /** Writes the bits of a record's primitives to {@code words}, {@code step} apart. It has the class of {@code like}. */
    public static native void writeRecord(Object like, long[] words, int first, int step, Object record);

    /** Reads what {@link #writeRecord} wrote. */
    public static native <T> T readRecord(T like, long[] words, int first, int step);

    /** The low three bits of the address of a direct buffer or a segment, as a constant. */
    static native int misalignment(Object memory);

    /** An integer or boolean field, whatever its access, which is taken never to change. */
    public static native long field(Object owner, String name);

    public static native Object objectField(Object owner, String name);

    /** Sets a field, whatever its access; and whatever its type, in an object that the kernel has made. */
    public static native void setField(Object owner, String name, Object value);

    /** An array of this class, whose length and elements are the stand-in's. */
    public static native <T> T asArray(Class<T> type, ArrayStandIn standIn);

    /** What {@link #asArray} was given; or null, for any other array. */
    public static native ArrayStandIn standInOf(Object array);

    static native Object newArray(Class<?> arrayType, int length);

    static native int textLength(String text);

    /** The index is not checked. */
    static native char textChar(String text, int index);

    /** The next of this iteration's own numbers, which are to be mixed as SplitMix64's are. */
    static native long nextSeed();

    /** Ends the launch with an {@code UnsupportedOperationException}, which no handler sees. The text is a constant. */
    static native <T> T giveUp(String reason);

    /** Refuses the kernel. Both texts are constants. */
    public static native void refuse(String reason, String hint);

    /**
     * Runs one phase of {@code function.apply(arguments)}, whose loops are parallel where their counters have the
     * annotation {@code mark}. Mode, stage and reduction are constants; the indices go from the outermost loop in,
     * and the first counts from that loop's turn {@code passed}.
     * {@link Phases} has the modes and the layout of the record. The kernel must be {@link Mirrored}.
     */
    public static native long runPhase(
            Object function,
            Object[] arguments,
            Class<?> mark,
            Storage record,
            int mode,
            int stage,
            int reduction,
            long passed,
            int first,
            int second,
            int third);
}
