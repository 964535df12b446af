package dev.zonda.internal.tensor;

import dev.zonda.internal.Specialized;
import java.util.Arrays;

/** Finds a layout's elements by their row and their column, where a row is the last axis. */
final class Rows {
    private final Layout starts;
    private final int step;

    /** The step between columns if that is 0 or 1, and else -1. */
    @Specialized
    private final int knownStep;

    Rows(Layout layout) {
        int outer = layout.rank - 1;
        starts = Views.merged(
                new Layout(Arrays.copyOf(layout.shape, outer), Arrays.copyOf(layout.strides, outer), layout.offset));
        step = layout.shape[layout.rank - 1] == 1 ? 0 : (int) layout.strides[layout.rank - 1];
        knownStep = step == 0 || step == 1 ? step : -1;
    }

    /** The length of a layout's rows, if a flat index would have to be divided to find its elements; and else 0. */
    static int lengthIfNeeded(Layout layout) {
        return !layout.contiguous && layout.narrow && Views.merged(layout).rank > 1
                ? (int) layout.shape[layout.rank - 1]
                : 0;
    }

    long position(int row, int column) {
        return (int) starts.position(row) + column * (knownStep < 0 ? step : knownStep);
    }
}
