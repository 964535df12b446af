package dev.zonda.internal.kernel.tornado;

import dev.zonda.Atomics;
import dev.zonda.internal.kernel.Intrinsics;
import java.util.concurrent.atomic.AtomicInteger;

/** Stands in for {@code AtomicInteger}. One that a task makes for itself is an ordinary object of one work-item. */
final class Counters {
    private Counters() {}

    static int get(AtomicInteger number) {
        return number instanceof Counter shared
                ? Atomics.add(shared.cell, 0, 0)
                : (int) Intrinsics.field(number, "value");
    }

    static int getAndAdd(AtomicInteger number, int amount) {
        if (number instanceof Counter shared) {
            return Atomics.add(shared.cell, 0, amount);
        }
        int old = get(number);
        number.set(old + amount);
        return old;
    }

    static int addAndGet(AtomicInteger number, int amount) {
        return getAndAdd(number, amount) + amount;
    }

    static int intValue(AtomicInteger number) {
        return get(number);
    }

    static int getAndIncrement(AtomicInteger number) {
        return getAndAdd(number, 1);
    }

    static int getAndDecrement(AtomicInteger number) {
        return getAndAdd(number, -1);
    }

    static int incrementAndGet(AtomicInteger number) {
        return addAndGet(number, 1);
    }

    static int decrementAndGet(AtomicInteger number) {
        return addAndGet(number, -1);
    }
}
