package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Tensor;
import dev.zonda.WorkItem;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Tensors;

/**
 * What the kernels of one pass of a radix sort work on. Each group has a stretch of a row, and a count for each digit.
 * Places are counted from the start of the group's row; targets from the start of the result.
 */
final class RadixPass {
    static final int DIGITS = 256;

    /** Elements, and where in its row each started. The indices are null if not wanted, and before the first pass. */
    record Side(Tensor elements, Tensor indices) {}

    final SortKeys keys;

    @Specialized
    final boolean wideCounts;

    /** Whether keys with the same digit must keep their order. Before the first pass, only indices tell them apart. */
    @Specialized
    final boolean isStable;

    final long length;
    final long stretch;
    private final int stretches;
    private final int shift;
    private final Elements counts;
    private final Elements from;
    private final Elements to;
    private final Elements indicesFrom;
    private final Elements indicesTo;

    RadixPass(Tensor counts, long length, long stretch, int pass, Side from, Side to) {
        keys = new SortKeys(Tensors.type(from.elements));
        wideCounts = Tensors.type(counts) == ElementType.LONG;
        this.length = length;
        this.stretch = stretch;
        stretches = (int) layout(counts).shape[2];
        shift = 8 * pass;
        isStable = pass > 0 || to.indices != null;
        this.counts = Elements.of(counts);
        this.from = Elements.of(from.elements);
        this.to = Elements.of(to.elements);
        indicesFrom = from.indices == null ? null : Elements.of(from.indices);
        indicesTo = to.indices == null ? null : Elements.of(to.indices);
    }

    boolean hasIndices() {
        return indicesTo != null;
    }

    long first(WorkItem item) {
        return item.groupX() * stretch;
    }

    long size(WorkItem item) {
        return Math.min(stretch, length - first(item));
    }

    long key(WorkItem item, long place) {
        return keys.key(from.get(item.groupY() * length + place));
    }

    long index(WorkItem item, long place) {
        return indicesFrom == null ? place : indicesFrom.get(item.groupY() * length + place);
    }

    int digit(long key) {
        return (keys.isWide() ? (int) (key >>> shift) : (int) key >>> shift) & DIGITS - 1;
    }

    void setCount(WorkItem item, int digit, long count) {
        counts.set(countSlot(item, item.groupX(), digit), count);
    }

    /** Where a stretch's first key with this digit goes, once the counts have been scanned. */
    long firstTarget(WorkItem item, int stretch, int digit) {
        long slot = countSlot(item, stretch, digit);
        return slot == 0 ? 0 : counts.get(slot - 1);
    }

    private long countSlot(WorkItem item, int stretch, int digit) {
        return ((long) item.groupY() * DIGITS + digit) * stretches + stretch;
    }

    void put(long target, long key, long index) {
        to.set(target, keys.element(key));
        if (hasIndices()) {
            indicesTo.set(target, index);
        }
    }
}
