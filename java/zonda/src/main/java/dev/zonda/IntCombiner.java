package dev.zonda;

import java.io.Serializable;

/** How a reduction combines two {@code int}s. */
@FunctionalInterface
public interface IntCombiner extends Serializable {
    /** Combines two values, which may come in any order and grouping. */
    int combine(int a, int b);
}
