package dev.zonda.internal.kernel;

/**
 * What {@link Intrinsics#runPhase} takes and leaves. A method is a row of stages: each is a stretch of sequential
 * code and then, but for the last, a nest of parallel loops. The record has {@link #WORDS} longs for each stage.
 */
public final class Phases {
    /** Runs nothing, and fills in the flags, depth and reductions of each stage. */
    public static final int SURVEY = 0;
    /** Runs a stage's stretch, and fills in its counts. */
    public static final int STRETCH = 1;
    /** Runs one iteration, and gives its part of one reduction. Only with the last reduction does it write. */
    public static final int ITERATION = 2;
    /** Combines the stage's total with what is in memory. */
    public static final int FOLD = 3;
    /** Runs the whole method, and refuses a parallel loop. */
    public static final int WHOLE = 4;
    /** As {@link #ITERATION}, with no reduction, in a kernel that is not {@link Mirrored}. */
    public static final int ITERATION_ON_HOST = 5;

    public static final int MAX_STAGES = 16;
    public static final int WORDS = 512;
    public static final int FLAGS = 0;
    public static final int DEPTH = 1;
    /** For each loop of the nest, its turns, unsigned; or -1, if its counter overflows. */
    public static final int COUNTS = 2;

    public static final int TOTAL = 5;
    /** For each, a code that is not 0 and the bits of its identity. */
    public static final int REDUCTIONS = 6;

    /** A flag: the stretch writes. */
    public static final int WRITES = 1;
    /** What it leaves in the record may differ from run to run. */
    public static final int UNREPEATABLE = 2;
    /** It or an earlier one reads. */
    public static final int HAS_READ = 4;
    /** It has a marked loop that cannot run in parallel. */
    public static final int SEQUENTIAL_MARK = 8;
    /** It has a loop in a method whose marks cannot be read. */
    public static final int UNKNOWN_MARKS = 16;
    /** It may throw. */
    public static final int THROWS = 32;

    private Phases() {}

    /** Combines the bits of two values. A code is 4 times an operation, plus 0 to 3 for int, long, float or double. */
    public static long combine(int code, long a, long b) {
        int operation = code / 4;
        return switch (code % 4) {
            case 0 -> Integer.toUnsignedLong((int) integers(operation, (int) a, (int) b));
            case 1 -> integers(operation, a, b);
            case 2 ->
                Integer.toUnsignedLong(Float.floatToRawIntBits(
                        floats(operation, Float.intBitsToFloat((int) a), Float.intBitsToFloat((int) b))));
            default ->
                Double.doubleToRawLongBits(doubles(operation, Double.longBitsToDouble(a), Double.longBitsToDouble(b)));
        };
    }

    private static long integers(int operation, long a, long b) {
        return switch (operation) {
            case 1 -> a + b;
            case 2 -> a * b;
            case 3 -> Math.min(a, b);
            case 4 -> Math.max(a, b);
            case 5 -> a & b;
            case 6 -> a | b;
            default -> a ^ b;
        };
    }

    private static float floats(int operation, float a, float b) {
        return operation == 1 ? a + b : operation == 2 ? a * b : operation == 3 ? Math.min(a, b) : Math.max(a, b);
    }

    private static double doubles(int operation, double a, double b) {
        return operation == 1 ? a + b : operation == 2 ? a * b : operation == 3 ? Math.min(a, b) : Math.max(a, b);
    }
}
