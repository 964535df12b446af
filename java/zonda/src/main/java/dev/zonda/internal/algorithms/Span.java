package dev.zonda.internal.algorithms;

import dev.zonda.internal.Specialized;
import dev.zonda.internal.tensor.Layout;
import java.io.Serializable;
import java.util.Arrays;

/** A row-major shape, seen as the axes before one axis, that axis, and the axes after it. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class Span {
    /** Flat indices, of both parts of a complex number too, fit an int. */
    static final int MAX_SIZE = (1 << 30) - 1;

    interface Body extends Serializable {
        void run(int outer, int step, int inner);
    }

    final int outer;
    final int length;
    final int inner;

    @Specialized
    private final boolean last;

    private Span(long outer, long length, long inner) {
        if ((double) outer * length * inner > MAX_SIZE) {
            throw new IllegalArgumentException(
                    "The built-in Fft takes fewer than 2^30 numbers, counting those that pad an awkward length");
        }
        this.outer = (int) outer;
        this.length = (int) length;
        this.inner = (int) inner;
        last = inner == 1;
    }

    static Span of(long[] shape, int axis) {
        return new Span(
                Layout.sizeOf(Arrays.copyOf(shape, axis)),
                shape[axis],
                Layout.sizeOf(Arrays.copyOfRange(shape, axis + 1, shape.length)));
    }

    Span withLength(long other) {
        return new Span(outer, other, inner);
    }

    int size() {
        return outer * length * inner;
    }

    int index(int before, int step, int after) {
        return last ? before * length + step : (before * length + step) * inner + after;
    }

    void forEach(Script script, Body body) {
        if (last) {
            script.forEach(outer, length, (before, step) -> body.run(before, step, 0));
        } else {
            script.forEach(outer, length, inner, body::run);
        }
    }
}
