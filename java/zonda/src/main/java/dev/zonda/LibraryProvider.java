package dev.zonda;

/**
 * Adds a native library to the hybrid API. Zonda finds providers with {@link java.util.ServiceLoader}, through the
 * class loader of the call's class, and asks them before its own.
 */
public interface LibraryProvider {
    /** What {@link Device#withProvider} and a {@link Profile} call it. */
    String name();

    /** Whether it can carry out this call on this device. */
    boolean supports(Device device, LibraryCall call);

    /**
     * Puts the call's work on the queue, where it comes after all earlier tasks and before all later ones. It need not
     * wait for that work. On the CPU engine, which has no queue, it does the work. It is called for each run, on the
     * thread that runs the plan; what it throws is thrown there.
     */
    void enqueue(NativeQueue queue, LibraryCall call);
}
