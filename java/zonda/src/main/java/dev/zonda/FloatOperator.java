package dev.zonda;

import java.io.Serializable;

/** What {@code map} makes of each {@code float} of a tensor. It runs in a kernel. */
@FunctionalInterface
public interface FloatOperator extends Serializable {
    /** Computes one element. */
    float apply(float value);
}
