package dev.zonda.stress;

import dev.zonda.Kernel1D;

/** A kernel with a constant that {@link FreshKernels} replaces in its class file. */
public final class Marked implements Kernel1D {
    static final int MARK = 0x5eedc0de;
    private static final long serialVersionUID = 1;

    private final int[] out;

    public Marked(int[] out) {
        this.out = out;
    }

    @Override
    public void run(int i) {
        out[i] = MARK + i;
    }
}
