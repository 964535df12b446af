package dev.zonda.internal;

import dev.zonda.DeviceException;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Every open {@link Storage}. The collector does not feel a device's memory running out, so this asks it to look for
 * forgotten tensors, as the JDK does for direct buffers.
 */
final class Storages {
    private static final Map<Long, WeakReference<Storage>> OPEN = new ConcurrentHashMap<>();
    private static final Map<Integer, Budget> BUDGETS = new ConcurrentHashMap<>();

    private Storages() {}

    static Cleaner.Cleanable register(Storage storage, long handle) {
        OPEN.put(handle, new WeakReference<>(storage));
        return Resource.register(storage, handle, Storages::free);
    }

    static long allocate(int device, long bytes) {
        Budget budget = BUDGETS.computeIfAbsent(device, Budget::new);
        if (bytes > budget.memory) {
            return Native.allocate(device, bytes);
        }
        makeRoom(budget, bytes);
        try {
            return Native.allocate(device, bytes);
        } catch (DeviceException shortage) {
            // Other programs may hold the rest of the device.
            collect();
            return Native.allocate(device, bytes);
        }
    }

    /** A snapshot gets its memory later, from the native library, so a loop may fill a device with nothing else. */
    static long snapshot(long handle) {
        BUDGETS.values().forEach(budget -> makeRoom(budget, 0));
        return Native.snapshot(handle);
    }

    private static void makeRoom(Budget budget, long bytes) {
        if (budget.allows(bytes)) {
            return;
        }
        synchronized (budget) {
            // Another thread may just have collected.
            if (!budget.allows(bytes)) {
                // Blocks of sizes that the loop no longer asks for would pile up in the pool.
                Native.sweep(budget.device);
                collect();
                budget.renew(bytes);
            }
        }
    }

    /** The cleaner's thread would free the same storages, but only some time later. */
    private static void collect() {
        WeakReference<Object> witness = new WeakReference<>(new Object());
        System.gc();
        // -XX:+DisableExplicitGC turns that call off.
        if (!witness.refersTo(null)) {
            Native.forceCollection();
        }
        OPEN.forEach((handle, storage) -> {
            if (storage.refersTo(null)) {
                free(handle);
            }
        });
    }

    private static void free(long handle) {
        Native.free(handle);
        OPEN.remove(handle);
    }
}
