package dev.zonda;

/** Looking inside a running kernel. */
public final class Debug {
    private Debug() {}

    /**
     * As {@code System.out.printf}. In a kernel the format must be a constant, and the arguments primitives or constant
     * strings. The text appears when the launch ends, even by an exception; only the first megabyte of values is kept.
     */
    public static void printf(String format, Object... arguments) {
        System.out.printf(format, arguments);
    }
}
