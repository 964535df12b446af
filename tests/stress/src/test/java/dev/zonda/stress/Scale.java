package dev.zonda.stress;

/** Chooses between the quick form of the suites and the long one. */
final class Scale {
    private static final boolean LONG = Boolean.getBoolean("zonda.stress.long");

    private Scale() {}

    static int of(int quick, int full) {
        return LONG ? full : quick;
    }
}
