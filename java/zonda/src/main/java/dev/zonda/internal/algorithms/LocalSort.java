package dev.zonda.internal.algorithms;

import static dev.zonda.internal.algorithms.GroupScan.GROUP;

import dev.zonda.Grid;
import dev.zonda.KernelOption;
import dev.zonda.Tensor;
import dev.zonda.WorkItem;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Tensors;

/** Sorts rows that fit in local memory, each by one group, with a bitonic network. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class LocalSort {
    private static final int LONGEST = 2048;

    private final Elements input;
    private final Elements output;
    private final SortKeys keys;
    private final int length;

    /** A power of two that holds a row. */
    @Specialized
    private final int padded;

    /** Whether a word has the element's index below its key, which makes the sort stable. */
    @Specialized
    private final boolean indices;

    LocalSort(Tensor tensor, int length, Tensor result, boolean indices) {
        input = Elements.of(tensor);
        output = Elements.of(result);
        keys = new SortKeys(Tensors.type(tensor));
        this.length = length;
        padded = Math.max(2 * GROUP, 2 * Integer.highestOneBit(length - 1));
        this.indices = indices;
    }

    /** A CPU does better with fewer passes than a network has. */
    static boolean suits(Tensor tensor, long length, boolean indices) {
        boolean fitsAWord = !indices || Tensors.type(tensor).bytes() < Long.BYTES;
        return !tensor.device().isCpu()
                && fitsAWord
                && length <= LONGEST
                && tensor.size() / length <= Integer.MAX_VALUE;
    }

    void run(Tensor tensor) {
        Grid grid = Grid.groups((int) (tensor.size() / length)).ofSize(GROUP);
        tensor.device().with(KernelOption.UNCHECKED).launch(grid, this::sortRow);
    }

    private void sortRow(WorkItem item) {
        boolean wide = indices || keys.isWide();
        LocalWords words = LocalWords.of(padded, wide);
        long first = (long) item.groupX() * length;
        for (int part = 0; part < padded; part += GROUP) {
            int place = part + item.localX();
            long key = place < length ? keys.key(input.get(first + place)) : -1;
            words.set(place, indices ? key << 32 | place : key);
        }
        for (int size = 2; size <= padded; size *= 2) {
            for (int gap = size / 2; gap > 0; gap /= 2) {
                item.barrier();
                for (int part = 0; part < padded / 2; part += GROUP) {
                    int pair = part + item.localX();
                    int low = 2 * pair - (pair & gap - 1);
                    // Merging with the second half reversed lets every comparison go the same way.
                    int high = gap == size / 2 ? low ^ size - 1 : low + gap;
                    long a = words.get(low);
                    long b = words.get(high);
                    if (wide ? Long.compareUnsigned(a, b) > 0 : Integer.compareUnsigned((int) a, (int) b) > 0) {
                        words.set(low, b);
                        words.set(high, a);
                    }
                }
            }
        }
        item.barrier();
        for (int place = item.localX(); place < length; place += GROUP) {
            long word = words.get(place);
            output.set(first + place, indices ? (int) word : keys.element(word));
        }
    }
}
