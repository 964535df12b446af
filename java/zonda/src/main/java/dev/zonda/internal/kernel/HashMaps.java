package dev.zonda.internal.kernel;

/** Stands in for how {@code HashMap} orders many keys that share a bucket, which takes reflection. */
final class HashMaps {
    private HashMaps() {}

    /** A search then looks at all of them, as it does for keys that have no order. */
    static Class<?> comparableClassFor(Object key) {
        return null;
    }

    /** Any other way to keep them would change the order in which the map is iterated. */
    static Object replacementTreeNode(Object map, Object node, Object next) {
        return Intrinsics.giveUp("A kernel cannot add a ninth key to one bucket of a HashMap; use a TreeMap");
    }

    /** Stands in for a bucket that has them already. */
    static final class Trees {
        private Trees() {}

        static Object putTreeVal(Object root, Object map, Object table, int hash, Object key, Object value) {
            return replacementTreeNode(map, root, null);
        }
    }
}
