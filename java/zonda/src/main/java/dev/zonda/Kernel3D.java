package dev.zonda;

import java.io.Serializable;

/** The body of a parallel loop over planes, rows and columns. */
@FunctionalInterface
public interface Kernel3D extends Serializable {
    /** Runs one iteration. Neighbouring columns run side by side. */
    void run(int plane, int row, int column);
}
