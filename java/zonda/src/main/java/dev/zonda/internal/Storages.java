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
    /** No collection is asked for while tensors take less than this part of a device. */
    private static final int QUIET_SHARE = 4;

    private static final Map<Long, WeakReference<Storage>> OPEN = new ConcurrentHashMap<>();
    private static final Map<Integer, Budget> BUDGETS = new ConcurrentHashMap<>();

    private Storages() {}

    static Cleaner.Cleanable register(Storage storage, long handle) {
        OPEN.put(handle, new WeakReference<>(storage));
        return Resource.register(storage, handle, Storages::free);
    }

    static Storage find(long handle) {
        WeakReference<Storage> known = OPEN.get(handle);
        return known == null ? null : known.get();
    }

    static long allocate(int device, long bytes) {
        Budget budget = BUDGETS.computeIfAbsent(device, Budget::new);
        if (bytes > budget.memory) {
            return Native.allocate(device, bytes);
        }
        if (Native.usedBytes(device) + bytes <= budget.limit) {
            try {
                return Native.allocate(device, bytes);
            } catch (DeviceException shortage) {
                // Other programs may hold the rest of the device.
                collect();
                return Native.allocate(device, bytes);
            }
        }
        collect();
        long used = Native.usedBytes(device) + bytes;
        budget.limit = Math.max(budget.memory / QUIET_SHARE, Math.min(2 * used, (used + budget.memory) / 2));
        return Native.allocate(device, bytes);
    }

    /** The cleaner's thread would free the same storages, but only some time later. */
    private static void collect() {
        System.gc();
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

    private static final class Budget {
        final long memory;
        /** The use at which the next collection is due. */
        volatile long limit;

        Budget(int device) {
            memory = Native.deviceProperties(device)[3];
            limit = memory / QUIET_SHARE;
        }
    }
}
