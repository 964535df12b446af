package dev.zonda.internal.kernel.tornado;

/** The iterations of a nest from some outer turn on. Like any kernel, it takes what it needs of the host's arrays. */
public record BatchKernel(PhaseKernel iteration, long passed) implements Iterations {
    @Override
    public long iterate(int first, int second, int third) {
        return iteration.phase(passed, first, second, third);
    }
}
