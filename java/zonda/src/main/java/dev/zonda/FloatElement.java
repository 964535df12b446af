package dev.zonda;

import java.io.Serializable;

/** The {@code float}s that a reduction combines. */
@FunctionalInterface
public interface FloatElement extends Serializable {
    /** Computes one element. It is called once for each index. */
    float at(int index);
}
