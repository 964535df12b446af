package dev.zonda;

import java.io.Serializable;

/** How a reduction combines two {@code float}s. */
@FunctionalInterface
public interface FloatCombiner extends Serializable {
    /** Combines two values, which may come in any order and grouping. */
    float combine(float a, float b);
}
