package dev.zonda;

import java.io.Serializable;

/** What {@code map} makes of each {@code long} of a tensor. It runs in a kernel. */
@FunctionalInterface
public interface LongOperator extends Serializable {
    /** Computes one element. */
    long apply(long value);
}
