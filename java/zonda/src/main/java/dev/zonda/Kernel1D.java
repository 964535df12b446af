package dev.zonda;

import java.io.Serializable;

/** The body of a parallel loop. It is serializable only so that Zonda can find its bytecode. */
@FunctionalInterface
public interface Kernel1D extends Serializable {
    /** Runs one iteration. */
    void run(int index);
}
