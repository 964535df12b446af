package dev.zonda.internal.kernel;

/** Stands in for the methods of {@code Enum} that use reflection. */
final class Enums {
    private Enums() {}

    static int compareTo(Enum<?> constant, Enum<?> other) {
        return constant.ordinal() - other.ordinal();
    }
}
