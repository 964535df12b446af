package dev.zonda.internal.algorithms;

import dev.zonda.Attention;
import dev.zonda.FloatMath;
import dev.zonda.FloatTensor;
import dev.zonda.Grid;
import dev.zonda.WorkItem;
import dev.zonda.internal.Access;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.Storage;
import dev.zonda.internal.kernel.Intrinsics;

/**
 * Attention for any device. A work-item has one key of the tile while it scores, and one element of the values while it
 * sums.
 *
 * <p>Where the rows are too few to fill the device, as in decoding, groups share the keys, and a second kernel joins
 * their sums.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class FusedAttention extends AttentionKernel {
    /** The size of a group, and the number of keys in a tile. */
    private static final int TILE = 64;

    private static final int MAX_SHARES = 32;

    private final int querySize;
    private final int valueSize;
    private final int blocks;
    private final int shares;
    /** For each row and share: its sums, then its largest score and its total weight. Null with only one share. */
    private final FloatTensor partials;

    /** How many a group takes. */
    @Specialized
    private final int rows;

    /** How many tiles' worth of elements a query has, and a value. */
    @Specialized
    private final int queryParts;

    @Specialized
    private final int valueParts;

    FusedAttention(Script script, Attention call) {
        super(call);
        querySize = q.extent(3);
        valueSize = v.extent(3);
        queryParts = (querySize - 1) / TILE + 1;
        valueParts = (valueSize - 1) / TILE + 1;
        boolean roomy = Access.get().hasWideRegisterFile(script.device()) && valueParts <= 2;
        rows = queries * sharing <= 4 ? 4 : roomy ? 16 : 8;
        blocks = (queries * sharing - 1) / rows + 1;
        int groups = blocks * planes;
        int wanted = Math.min(MAX_SHARES, Access.get().lanes(script.device()) / TILE / groups);
        shares = Math.max(1, Math.min(wanted, keyRoom / (4 * TILE)));
        partials = shares == 1
                ? null
                : (FloatTensor) script.scratch(ElementType.FLOAT, planes, queries * sharing, shares, valueSize + 2);
    }

    void write(Script script) {
        script.launch(Grid.groups(planes * blocks, shares).ofSize(TILE, 1), this::attend);
        if (partials != null) {
            script.forEach(planes, queries * sharing, valueSize, this::join);
        }
    }

    private void attend(WorkItem item) {
        int keys = keys();
        // In each of these, the numbers of all the rows lie together.
        float[] scaled = Intrinsics.localFloats(queryParts * TILE * rows);
        float[] weights = Intrinsics.localFloats(TILE * rows);
        float[] peaks = Intrinsics.localFloats(rows);
        float[] fades = Intrinsics.localFloats(rows);
        int own = item.localX();
        int plane = item.groupX() / blocks;
        int firstRow = item.groupX() % blocks * rows;
        int lastRow = Math.min(firstRow + rows, queries * sharing) - 1;
        for (int at = own; at < querySize * rows; at += TILE) {
            int row = Math.min(firstRow + at % rows, lastRow);
            scaled[at] = scale * q.get(plane / keyHeads, headOf(plane, row), row / sharing, at / rows);
        }
        item.barrier();

        float[] sums = new float[valueParts * rows];
        // The first work-items each keep these for one row.
        float peak = Float.NEGATIVE_INFINITY;
        float total = 0;
        int end = keysSeenBy(lastRow, keys);
        for (int first = item.groupY() * TILE; first < end; first += shares * TILE) {
            int count = Math.min(TILE, end - first);
            float[] scores = score(plane, Math.min(first + own, end - 1), scaled);
            for (int row = 0; row < rows; row++) {
                scores[row] = first + own < keysSeenBy(firstRow + row, keys) ? scores[row] : Float.NEGATIVE_INFINITY;
                weights[own * rows + row] = scores[row];
            }
            item.barrier();
            if (own < rows) {
                float old = peak;
                for (int key = 0; key < count; key++) {
                    peak = Math.max(peak, weights[key * rows + own]);
                }
                peaks[own] = peak;
                fades[own] = weight(old, peak);
            }
            item.barrier();
            for (int row = 0; row < rows; row++) {
                weights[own * rows + row] = weight(scores[row], peaks[row]);
            }
            item.barrier();
            if (own < rows) {
                float added = 0;
                for (int key = 0; key < count; key++) {
                    added += weights[key * rows + own];
                }
                total = Math.fma(total, fades[own], added);
            }
            for (int at = 0; at < valueParts * rows; at++) {
                sums[at] *= fades[at % rows];
            }
            addValues(plane, first, count, own, weights, sums);
            item.barrier();
        }

        if (own < rows) {
            fades[own] = total;
        }
        if (partials != null && firstRow + own <= lastRow) {
            partials.set(plane, firstRow + own, item.groupY(), valueSize, peak);
            partials.set(plane, firstRow + own, item.groupY(), valueSize + 1, total);
        }
        item.barrier();
        for (int at = 0; at < valueParts * rows; at++) {
            int row = firstRow + at % rows;
            int element = at / rows * TILE + own;
            if (row <= lastRow && element < valueSize && partials != null) {
                partials.set(plane, row, item.groupY(), element, sums[at]);
            } else if (row <= lastRow && element < valueSize) {
                finish(plane, row, element, sums[at], fades[at % rows]);
            }
        }
    }

    private float[] score(int plane, int key, float[] scaled) {
        float[] scores = new float[rows];
        for (int element = 0; element < querySize; element++) {
            float value = k.get(plane / keyHeads, plane % keyHeads, key, element);
            for (int row = 0; row < rows; row++) {
                scores[row] = Math.fma(value, scaled[element * rows + row], scores[row]);
            }
        }
        return scores;
    }

    private void addValues(int plane, int first, int count, int own, float[] weights, float[] sums) {
        for (int key = 0; key < count; key++) {
            for (int part = 0; part < valueParts; part++) {
                int element = part * TILE + own;
                float value = element < valueSize ? v.get(plane / keyHeads, plane % keyHeads, first + key, element) : 0;
                for (int row = 0; row < rows; row++) {
                    sums[part * rows + row] = Math.fma(value, weights[key * rows + row], sums[part * rows + row]);
                }
            }
        }
    }

    private void join(int plane, int row, int element) {
        float peak = Float.NEGATIVE_INFINITY;
        for (int share = 0; share < shares; share++) {
            peak = Math.max(peak, partials.get(plane, row, share, valueSize));
        }
        float sum = 0;
        float total = 0;
        for (int share = 0; share < shares; share++) {
            float fade = weight(partials.get(plane, row, share, valueSize), peak);
            sum = Math.fma(fade, partials.get(plane, row, share, element), sum);
            total = Math.fma(fade, partials.get(plane, row, share, valueSize + 1), total);
        }
        finish(plane, row, element, sum, total);
    }

    private void finish(int plane, int row, int element, float sum, float total) {
        float mean = total == 0 ? 0 : sum / total;
        output.elements()
                .store(
                        output.layout().locate(plane / keyHeads, headOf(plane, row), row / sharing, element),
                        Float.floatToRawIntBits(toBFloat16 ? Storage.roundToBFloat16(mean) : mean));
    }

    /** A row that has seen no key yet has an infinite peak, which must not make a NaN. */
    private static float weight(float score, float peak) {
        return score == Float.NEGATIVE_INFINITY ? 0 : FloatMath.exp(score - peak);
    }
}
