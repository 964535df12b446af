package dev.zonda.conformance;

/** Uses Zonda, and then ends with no chance to clean up. */
public final class Killed {
    private Killed() {}

    public static void main(String[] arguments) {
        Saxpy.main(arguments);
        Runtime.getRuntime().halt(9);
    }
}
