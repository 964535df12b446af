package dev.zonda;

import java.io.Serializable;

/** What {@code map} makes of each {@code double} of a tensor. It runs in a kernel. */
@FunctionalInterface
public interface DoubleOperator extends Serializable {
    /** Computes one element. */
    double apply(double value);
}
