package dev.zonda;

import java.io.Serializable;

/** The {@code long}s that a reduction combines. */
@FunctionalInterface
public interface LongElement extends Serializable {
    /** Computes one element. It is called once for each index. */
    long at(int index);
}
