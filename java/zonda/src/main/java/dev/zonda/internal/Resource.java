package dev.zonda.internal;

import java.lang.ref.Cleaner;
import java.util.function.LongConsumer;

/** Frees native objects once: when they are closed, or else after their owners are collected. */
public final class Resource {
    private static final Cleaner CLEANER = Cleaner.create();

    private Resource() {}

    /** {@code free} must not refer to the owner. */
    public static Cleaner.Cleanable register(Object owner, long handle, LongConsumer free) {
        return CLEANER.register(owner, () -> free.accept(handle));
    }
}
