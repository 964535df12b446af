package dev.zonda;

/** A promise that kernels give up for speed. See {@link Device#with}. */
public enum KernelOption {
    /**
     * Allows fused and approximate floating-point operations, and lets a loop's sum or product of floats be grouped in
     * any way. The transcendental functions of {@link Math} keep only
     * the bounds of {@link FloatMath}, for doubles too. On a GPU, float division, roots, {@code exp}, {@code log},
     * {@code log10}, {@code sin} and {@code cos} are the hardware's approximations, and float {@code min} and
     * {@code max} ignore a NaN. {@link StrictMath}'s transcendental functions stay exact.
     */
    FAST_MATH,
    /**
     * Turns off index checks, and the search for a {@link DataRaceException}. A bad index may then corrupt memory or
     * crash the JVM.
     */
    UNCHECKED
}
