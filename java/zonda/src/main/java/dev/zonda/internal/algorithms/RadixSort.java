package dev.zonda.internal.algorithms;

import static dev.zonda.internal.algorithms.GroupScan.GROUP;
import static dev.zonda.internal.algorithms.RadixPass.DIGITS;

import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.KernelOption;
import dev.zonda.Tensor;
import dev.zonda.TensorScope;
import dev.zonda.WorkItem;
import dev.zonda.internal.Access;
import dev.zonda.internal.algorithms.RadixPass.Side;
import dev.zonda.internal.kernel.Intrinsics;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Tensors;
import java.util.Arrays;

/**
 * Sorts each row by one byte of the keys at a time, lowest first. Each group counts the digits in its stretch; a scan of
 * all counts tells where each of its digits goes; and then it moves its keys there.
 *
 * <p>On a GPU the stretch is a {@link RadixTile}. On a CPU it is long, and its group is one work-item.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class RadixSort {
    /** On a CPU, a shorter stretch would not repay its counts. */
    private static final int LEAST_STRETCH = 16 * DIGITS;

    private RadixSort() {}

    /** Fills {@code result} with the sorted rows of this length, or with their indices. */
    static void sort(Tensor input, long length, Tensor result, boolean indices) {
        Device device = Access.get().queueing(input.device().with(KernelOption.UNCHECKED));
        long size = input.size();
        int rows = Math.toIntExact(size / length);
        SortKeys keys = new SortKeys(Tensors.type(input));
        long stretch = device.isCpu()
                ? Math.max(LEAST_STRETCH, size / Math.max(1, 2 * Access.get().lanes(device) / GROUP) + 1)
                : GROUP * RadixTile.share(keys, indices);
        int groups = Math.toIntExact((length - 1) / stretch + 1);
        Grid grid = Grid.groups(groups, rows).ofSize(device.isCpu() ? 1 : GROUP, 1);
        Monoid counting = Monoid.counting(size);
        try (TensorScope scope = TensorScope.open()) {
            Tensor counts = Tensors.allocate(device, counting.type(), rows, DIGITS, groups);
            Elements sums = Elements.of(counts);
            Side last = indices
                    ? new Side(Tensors.allocate(device, Tensors.type(input), size), result)
                    : new Side(result, null);
            Side other = keys.bytes == 1
                    ? null
                    : new Side(
                            Tensors.allocate(device, Tensors.type(input), size),
                            indices ? Tensors.allocate(device, counting.type(), size) : null);
            Side from = new Side(input, null);
            for (int left = keys.bytes; left > 0; left--) {
                Side to = left % 2 == 1 ? last : other;
                RadixPass pass = new RadixPass(counts, length, stretch, keys.bytes - left, from, to);
                RadixTile tile = new RadixTile(pass);
                device.launch(grid, device.isCpu() ? item -> countAlone(item, pass) : tile::count);
                Scan.run(device, Lines.whole(counts.size()), sums.term(), sums, counting);
                device.launch(grid, device.isCpu() ? item -> moveAlone(item, pass) : tile::move);
                from = to;
            }
            scope.keep(result);
        }
    }

    private static void countAlone(WorkItem item, RadixPass pass) {
        long[] tally = Intrinsics.localLongs(DIGITS);
        Arrays.fill(tally, 0);
        long end = pass.first(item) + pass.size(item);
        for (long place = pass.first(item); place < end; place++) {
            tally[pass.digit(pass.key(item, place))]++;
        }
        for (int digit = 0; digit < DIGITS; digit++) {
            pass.setCount(item, digit, tally[digit]);
        }
    }

    private static void moveAlone(WorkItem item, RadixPass pass) {
        long[] targets = Intrinsics.localLongs(DIGITS);
        for (int digit = 0; digit < DIGITS; digit++) {
            targets[digit] = pass.firstTarget(item, digit);
        }
        long end = pass.first(item) + pass.size(item);
        for (long place = pass.first(item); place < end; place++) {
            long key = pass.key(item, place);
            pass.put(targets[pass.digit(key)]++, key, pass.index(item, place));
        }
    }
}
