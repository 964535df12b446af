package dev.zonda.internal.kernel.tornado;

import dev.zonda.Kernel1D;
import dev.zonda.Kernel2D;
import dev.zonda.Kernel3D;
import dev.zonda.LongElement;

/** The iterations of a nest, as a kernel for a launch of any depth. */
public interface Iterations extends Kernel1D, Kernel2D, Kernel3D, LongElement {
    /** Gives its part of a reduction. The indices go from the outermost loop in, and spare ones are ignored. */
    long iterate(int first, int second, int third);

    @Override
    default void run(int index) {
        iterate(index, index, index);
    }

    @Override
    default void run(int row, int column) {
        iterate(row, column, column);
    }

    @Override
    default void run(int plane, int row, int column) {
        iterate(plane, row, column);
    }

    @Override
    default long at(int index) {
        return iterate(index, index, index);
    }
}
