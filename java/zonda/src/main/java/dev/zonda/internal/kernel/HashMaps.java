package dev.zonda.internal.kernel;

/** Stands in for the reflection with which {@code HashMap} speeds up a search among keys that have one hash. */
final class HashMaps {
    private HashMaps() {}

    /** The search then looks at all of them, as it does for keys that have no order. */
    static Class<?> comparableClassFor(Object key) {
        return null;
    }
}
