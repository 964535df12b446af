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
import dev.zonda.internal.ElementType;
import dev.zonda.internal.algorithms.RadixPass.Side;
import dev.zonda.internal.kernel.Intrinsics;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Tensors;
import java.util.Arrays;

/**
 * Sorts each row by one byte of the keys at a time, lowest first. Each group counts the digits in its stretch; a scan of
 * all counts tells where each of its digits goes; and then the keys are moved there.
 *
 * <p>On a GPU the stretch is a few tiles, each moved by a group of its own: see {@link RadixTile}. On a CPU it is long, and
 * its group is one work-item.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class RadixSort {
    /** On a CPU, a shorter stretch would not repay its counts. */
    private static final int LEAST_STRETCH = 16 * DIGITS;

    /** Of a stretch on a GPU. With more, the last groups to start would leave it idle for long. */
    private static final int MOST_TILES = 8;

    private RadixSort() {}

    /** Fills {@code result} with the sorted rows of this length, or with their indices. */
    static void sort(Tensor input, long length, Tensor result, boolean indices) {
        Device device = Access.get().queueing(input.device().with(KernelOption.UNCHECKED));
        long size = input.size();
        int rows = Math.toIntExact(size / length);
        SortKeys keys = new SortKeys(Tensors.type(input));
        int tile = GROUP * RadixTile.share(keys, indices);
        long atOnce = Math.max(1, Access.get().lanes(device) / GROUP);
        long stretch = device.isCpu()
                ? Math.max(LEAST_STRETCH, size / (2 * atOnce) + 1)
                : tile * Math.max(1, Math.min(MOST_TILES, size / tile / atOnce));
        int stretches = Math.toIntExact((length - 1) / stretch + 1);
        int tiles = Math.toIntExact((length - 1) / tile + 1);
        Grid grid = Grid.groups(stretches, rows).ofSize(device.isCpu() ? 1 : GROUP, 1);
        Monoid counting = Monoid.counting(size);
        try (TensorScope scope = TensorScope.open()) {
            Tensor counts = Tensors.allocate(device, counting.type(), rows, DIGITS, stretches);
            Tensor earlier = device.isCpu() ? null : Tensors.allocate(device, ElementType.INT, rows, tiles, DIGITS);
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
                RadixTile tiled = device.isCpu() ? null : new RadixTile(pass, earlier);
                device.launch(grid, device.isCpu() ? item -> countAlone(item, pass) : tiled::count);
                Scan.run(device, Lines.whole(counts.size()), sums.term(), sums, counting);
                if (device.isCpu()) {
                    device.launch(grid, item -> moveAlone(item, pass));
                } else {
                    device.launch(Grid.groups(tiles, rows).ofSize(GROUP, 1), tiled::move);
                }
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
            targets[digit] = pass.firstTarget(item, item.groupX(), digit);
        }
        long end = pass.first(item) + pass.size(item);
        for (long place = pass.first(item); place < end; place++) {
            long key = pass.key(item, place);
            pass.put(targets[pass.digit(key)]++, key, pass.index(item, place));
        }
    }
}
