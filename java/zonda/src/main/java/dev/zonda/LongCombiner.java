package dev.zonda;

import java.io.Serializable;

/** How a reduction combines two {@code long}s. */
@FunctionalInterface
public interface LongCombiner extends Serializable {
    /** Combines two values, which may come in any order and grouping. */
    long combine(long a, long b);
}
