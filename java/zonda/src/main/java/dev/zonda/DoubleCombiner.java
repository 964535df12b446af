package dev.zonda;

import java.io.Serializable;

/** How a reduction combines two {@code double}s. */
@FunctionalInterface
public interface DoubleCombiner extends Serializable {
    /** Combines two values, which may come in any order and grouping. */
    double combine(double a, double b);
}
