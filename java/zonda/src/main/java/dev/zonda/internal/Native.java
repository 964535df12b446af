package dev.zonda.internal;

/**
 * The entry points of the native library. {@link #load} comes before any other. An array of words holds a message of the
 * {@link Schema}.
 */
public final class Native {
    private static volatile boolean loaded;

    private Native() {}

    /** Loads the library once. A failure is thrown at each call, and not as an error in a class's initializer. */
    public static void load() {
        if (!loaded) {
            loadOnce();
        }
    }

    private static synchronized void loadOnce() {
        if (!loaded) {
            NativeLibrary.load();
            for (String name : System.getProperties().stringPropertyNames()) {
                if (name.startsWith("zonda.")) {
                    setting(name, System.getProperty(name, ""));
                }
            }
            NativeLibrary.start();
            loaded = true;
        }
    }

    static native String version();

    private static native void setting(String name, String value);

    public static native int[] allDevices();

    public static native int deviceById(String id);

    public static native int fastestDevice();

    /** Gives a {@link Schema.DeviceFacts}. */
    public static native long[] deviceFacts(int device);

    /**
     * Gives the bits of a reduction's result. {@code caller} is a number for {@link #stop}, or 0. From {@code form} on,
     * the arguments are those of a {@link Schema.Loop}.
     */
    public static native long launch(
            long caller,
            int device,
            boolean fastMath,
            boolean unchecked,
            boolean queues,
            Object kernel,
            Object combiner,
            int form,
            long x,
            int y,
            int z,
            int groupX,
            int groupY,
            int groupZ,
            long identity);

    /** Stops the kernels that are running on the CPU for this caller. */
    public static native void stop(long caller);

    /** Calls a constructor that takes primitives, whatever its access and its module. */
    public static native Object construct(Class<?> type, String descriptor, long[] bits);

    /** Takes a {@link Schema.Loop}, and gives {@link Schema.Stages}. */
    public static native long[] inspect(
            int device, boolean fastMath, boolean unchecked, Object kernel, Object combiner, long[] range);

    /**
     * The kernel, or a copy of it, that cannot throw and reads nothing that can change but one tensor; or null. How many
     * arguments it has goes to {@code arguments[0]}.
     */
    public static native Object freeze(int device, boolean fastMath, boolean unchecked, Object kernel, int[] arguments);

    public static native void runStep(long caller, int device, long[] words, Object[] objects);

    public static native long newPlan(int device);

    /** Gives the nanoseconds that each step took to compile. */
    public static native long[] buildPlan(long plan, long[] words, Object[] objects, Object marks);

    /** If it is profiled, gives a list of {@link Schema.Span}. */
    public static native long[] runPlan(
            long caller, long plan, long[] words, Object[] objects, Object marks, boolean profiled);

    public static native void requirePlan(long plan);

    public static native void closePlan(long plan);

    /** Gives a list of {@link Schema.Vendor}. */
    public static native long[] providers(int device);

    public static native long[] providerSupports(int device, int provider, long[] call);

    public static native long loadModule(int device, byte[] spirv);

    /** Gives a list of {@link Schema.Signature}. */
    public static native long[] moduleKernels(long module);

    public static native void closeModule(long module);

    /** Gives a {@link Schema.NpyHeader}. */
    public static native long[] readNpyHeader(byte[] start);

    public static native byte[] writeNpyHeader(String type, long[] shape);

    /** How many kernels this process has compiled. */
    public static native long compilations();

    /** How long that took, from class files to SPIR-V. */
    public static native long compileNanos();

    static native long allocate(int device, long bytes);

    static native long snapshot(long storage);

    static native void detach(long storage);

    static native long address(long storage, boolean exposes);

    /** What tensors, plans and running work hold. */
    public static native long usedBytes(int device);

    /** Frees the memory that has lain unused in the device's pool since the last sweep. */
    static native void sweep(int device);

    /** As {@link System#gc}, which a flag of the JVM can turn off. */
    static native void forceCollection();

    static native void free(long storage);

    static native void clear(long storage);

    static native void transfer(
            long storage, long byteOffset, Object array, int length, int elementBytes, boolean toDevice);

    static native float halfToFloat(short bits);

    static native short floatToHalf(float value);
}
