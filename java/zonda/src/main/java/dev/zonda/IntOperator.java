package dev.zonda;

import java.io.Serializable;

/** What {@code map} makes of each {@code int} of a tensor. It runs in a kernel. */
@FunctionalInterface
public interface IntOperator extends Serializable {
    /** Computes one element. */
    int apply(int value);
}
