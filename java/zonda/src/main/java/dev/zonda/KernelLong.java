package dev.zonda;

import java.io.Serializable;

/** The body of a parallel loop whose count may exceed an {@code int}. */
@FunctionalInterface
public interface KernelLong extends Serializable {
    /** Runs one iteration. */
    void run(long index);
}
