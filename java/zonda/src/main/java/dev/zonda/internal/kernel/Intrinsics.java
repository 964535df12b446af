package dev.zonda.internal.kernel;

/** What the compiler turns into instructions. None of it can run as plain Java. */
public final class Intrinsics {
    private Intrinsics() {}

    public static native int local(int axis);

    public static native int group(int axis);

    public static native int groupSize(int axis);

    public static native int groupCount(int axis);

    public static native void barrier();

    public static native int[] localInts(int length);

    public static native long[] localLongs(int length);

    public static native float[] localFloats(int length);

    public static native double[] localDoubles(int length);

    public static native int subGroupWidth();

    public static native int shuffle(int value, int lane);

    public static native long shuffle(long value, int lane);

    public static native float shuffle(float value, int lane);

    public static native double shuffle(double value, int lane);

    /** Reads {@code size} aligned bytes, {@code index * stride} bytes into a direct buffer or a segment, unchecked. */
    static native long load(Object memory, int size, long index, int stride);

    static native void store(Object memory, int size, long index, int stride, long bits);

    /** The low three bits of the address of a direct buffer or a segment, as a constant. */
    static native int misalignment(Object memory);

    /** An integer or boolean field, whatever its access. */
    static native long field(Object owner, String name);

    static native Object objectField(Object owner, String name);
}
