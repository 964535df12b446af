package dev.zonda.internal.kernel;

/** Stands in for the methods of {@code Enum} and of its collections that use reflection. */
final class Enums {
    private Enums() {}

    static int compareTo(Enum<?> constant, Enum<?> other) {
        return constant.ordinal() - other.ordinal();
    }

    private static boolean isAmong(Object constants, Object key) {
        Enum<?>[] all = (Enum<?>[]) constants;
        return key instanceof Enum<?> constant && constant.ordinal() < all.length && all[constant.ordinal()] == key;
    }

    /** Stands in for {@code EnumMap}. */
    static final class Maps {
        private Maps() {}

        static boolean isValidKey(Object map, Object key) {
            return isAmong(Intrinsics.objectField(map, "keyUniverse"), key);
        }
    }

    /** Stands in for an {@code EnumSet} of up to 64 constants. */
    static final class Sets {
        private Sets() {}

        static boolean contains(Object set, Object key) {
            return isAmong(Intrinsics.objectField(set, "universe"), key)
                    && (Intrinsics.field(set, "elements") >>> ((Enum<?>) key).ordinal() & 1) != 0;
        }
    }
}
