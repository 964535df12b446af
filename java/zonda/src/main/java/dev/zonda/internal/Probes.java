package dev.zonda.internal;

/** What Zonda's own tests use to look for leaks, and to make the built-in driver fail. */
public final class Probes {
    private Probes() {}

    /**
     * Makes this thread's coming Level Zero calls, from one number up to another, give this code. Gives the first
     * function that the previous injection failed, or nothing.
     */
    public static native String inject(long from, long to, int code);

    /** Frees a device's idle memory and command lists. */
    public static native void freeIdle(int device);

    /** Frees those, and its modules too. */
    public static native void dropCaches(int device);

    /** The handles and allocations that the built-in driver has given out. */
    public static native long liveObjects();

    /** Frees what the devices keep for the life of the process. Zonda must not be used afterwards. */
    public static native void shutDown();
}
