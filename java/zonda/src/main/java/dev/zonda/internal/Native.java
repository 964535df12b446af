package dev.zonda.internal;

/** The entry points of the native library. {@link #load} comes before any other. */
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
            loaded = true;
        }
    }

    static native String version();

    private static native void setting(String name, String value);

    public static native int[] allDevices();

    public static native int deviceById(String id);

    public static native int fastestDevice();

    public static native String deviceId(int device);

    public static native String deviceName(int device);

    /** Doubles, group size, local memory, memory, and whether it is a CPU. */
    public static native long[] deviceProperties(int device);

    /** Gives the bits of a reduction's result. */
    public static native long launch(
            int device, int options, long shape, Object kernel, Object combiner, long x, int y, int z, long identity);

    /** The SPIR-V as bytes; then the IR, the SPIR-V and the device's code as strings. */
    public static native Object[] inspect(int device, int options, long shape, Object kernel, long x, int y, int z);

    /** How many kernels this process has compiled. */
    public static native long compilations();

    static native long allocate(int device, long bytes);

    static native void free(long storage);

    static native void clear(long storage);

    static native void transfer(
            long storage, long byteOffset, Object array, int length, int elementBytes, boolean toDevice);

    static native float halfToFloat(short bits);

    static native short floatToHalf(float value);
}
