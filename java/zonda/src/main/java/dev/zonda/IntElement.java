package dev.zonda;

import java.io.Serializable;

/** The {@code int}s that a reduction combines. */
@FunctionalInterface
public interface IntElement extends Serializable {
    /** Computes one element. It is called once for each index. */
    int at(int index);
}
