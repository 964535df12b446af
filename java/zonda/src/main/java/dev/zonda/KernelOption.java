package dev.zonda;

/** A promise that kernels give up for speed. See {@link Device#with}. */
public enum KernelOption {
    /** Allows fused and approximate float operations. */
    FAST_MATH,
    /** Turns index checks off. A bad index may then corrupt memory or crash the JVM. */
    UNCHECKED
}
