package dev.zonda;

import java.io.Serializable;

/** The {@code double}s that a reduction combines. */
@FunctionalInterface
public interface DoubleElement extends Serializable {
    /** Computes one element. It is called once for each index. */
    double at(int index);
}
