package dev.zonda.internal.kernel.tornado;

import dev.zonda.Kernel1D;
import dev.zonda.Kernel2D;
import dev.zonda.Kernel3D;

/** The iterations of a nest from some outer index on. Like any kernel, it takes what it needs of the host's arrays. */
public record BatchKernel(PhaseKernel iteration, int first) implements Kernel1D, Kernel2D, Kernel3D {
    @Override
    public void run(int index) {
        iteration.run(first + index);
    }

    @Override
    public void run(int row, int column) {
        iteration.run(first + row, column);
    }

    @Override
    public void run(int plane, int row, int column) {
        iteration.run(first + plane, row, column);
    }
}
