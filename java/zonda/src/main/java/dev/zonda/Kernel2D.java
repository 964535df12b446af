package dev.zonda;

import java.io.Serializable;

/** The body of a parallel loop over rows and columns. */
@FunctionalInterface
public interface Kernel2D extends Serializable {
    /** Runs one iteration. Neighbouring columns run side by side. */
    void run(int row, int column);
}
