package dev.zonda.internal.kernel.tornado;

import dev.zonda.internal.kernel.Mirrored;

/** The iterations from some outer turn on, of a nest that is too long for one launch. */
public record PieceKernel(PhaseKernel iteration, long passed) implements Iterations, Mirrored {
    @Override
    public long iterate(int first, int second, int third) {
        return iteration.phase(passed, first, second, third);
    }

    @Override
    public long mirror(Object host, long bytes) {
        return iteration.mirror(host, bytes);
    }
}
