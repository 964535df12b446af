package dev.zonda;

import static dev.zonda.GroupScan.GROUP;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.Specialized;

/**
 * One pass of a radix sort of each row, by one byte of the keys, lowest first.
 *
 * <p>Each group has a stretch of a row. It counts its digits; a scan of all counts tells where each of its digits goes;
 * and then it sorts tile after tile in local memory, so that it writes runs of neighbours.
 */
final class RadixSort {
    private static final int DIGITS = 256;
    /** A tile is sorted by half a digit at a time, with a counter of 16 bits for each value and work-item. */
    private static final int COUNTER_WORDS = 8;

    private final SortKeys keys;
    private final long length;
    private final long stretch;
    private final int groups;
    private final int shift;
    private final Elements counts;
    private final Elements from;
    private final Elements to;
    /** Where in its row each element started. Null if that is not wanted; and the source also in the first pass. */
    private final Elements indicesFrom;

    private final Elements indicesTo;

    @Specialized
    private final int share;

    @Specialized
    private final boolean wideCounts;

    @Specialized
    private final boolean firstPass;

    private RadixSort(
            Tensor counts, long length, int pass, Tensor from, Tensor to, Tensor indicesFrom, Tensor indicesTo) {
        keys = new SortKeys(from.type());
        this.length = length;
        groups = (int) counts.layout.shape[2];
        shift = 8 * pass;
        this.counts = Elements.of(counts);
        this.from = Elements.of(from);
        this.to = Elements.of(to);
        this.indicesFrom = indicesFrom == null ? null : Elements.of(indicesFrom);
        this.indicesTo = indicesTo == null ? null : Elements.of(indicesTo);
        share = keys.isWide() || indicesTo != null ? 8 : 16;
        wideCounts = counts.type() == ElementType.LONG;
        firstPass = pass == 0;
        stretch = ((length - 1) / ((long) groups * GROUP * share) + 1) * GROUP * share;
    }

    /** Fills {@code result} with the sorted rows of this length, or with their indices. */
    static void sort(Tensor input, long length, Tensor result, boolean indices) {
        Device device = input.device().with(KernelOption.UNCHECKED);
        long size = input.size();
        int rows = Math.toIntExact(size / length);
        int groups = (int) Math.max(1, Math.min(length / (16 * GROUP), 2L * device.lanes() / GROUP / rows));
        Monoid counting = Monoid.counting(size);
        int passes = new SortKeys(input.type()).bytes;
        try (TensorScope scope = TensorScope.open()) {
            Tensor counts = Tensor.allocate(device, counting.type(), rows, DIGITS, groups);
            Tensor[] elements = {
                indices ? Tensor.allocate(device, input.type(), size) : result,
                Tensor.allocate(device, input.type(), size)
            };
            Tensor[] places = {indices ? result : null, indices ? Tensor.allocate(device, counting.type(), size) : null
            };
            Grid grid = Grid.groups(groups, rows).ofSize(GROUP, 1);
            for (int pass = 0; pass < passes; pass++) {
                // The last pass writes the first of each pair.
                int side = (passes - 1 - pass) % 2;
                Tensor source = pass == 0 ? input : elements[1 - side];
                RadixSort it = new RadixSort(
                        counts,
                        length,
                        pass,
                        source,
                        elements[side],
                        pass == 0 ? null : places[1 - side],
                        places[side]);
                device.launch(grid, it::count);
                Scan.run(device, Lines.whole(counts.size()), it.counts.term(), it.counts, counting);
                device.launch(grid, it::move);
            }
            scope.keep(result);
        }
    }

    private int digit(long key) {
        return (keys.isWide() ? (int) (key >>> shift) : (int) key >>> shift) & DIGITS - 1;
    }

    private long countSlot(WorkItem item) {
        return ((long) item.groupY() * DIGITS + item.localX()) * groups + item.groupX();
    }

    /** Reads a tile, with neighbouring work-items on neighbouring keys. Past its end come keys that sort last. */
    private void read(WorkItem item, long first, int size, long[] into) {
        long start = item.groupY() * length + first + item.localX();
        if (size == GROUP * share) {
            for (int i = 0; i < share; i++) {
                into[i] = keys.key(from.get(start + i * GROUP));
            }
        } else {
            for (int i = 0; i < share; i++) {
                into[i] = i * GROUP + item.localX() < size ? keys.key(from.get(start + i * GROUP)) : -1;
            }
        }
    }

    /** Adds the tile's digits to the tally, and gives each key its turn among those with the same. */
    private int[] tally(WorkItem item, long[] own, int size, int[] tally) {
        int[] turns = new int[share];
        for (int i = 0; i < share; i++) {
            if (i * GROUP + item.localX() < size) {
                turns[i] = Atomics.add(tally, digit(own[i]), 1);
            }
        }
        return turns;
    }

    private void count(WorkItem item) {
        int[] tally = item.localInts(DIGITS);
        tally[item.localX()] = 0;
        item.barrier();
        long[] own = new long[share];
        long end = Math.min(length, (item.groupX() + 1) * stretch);
        for (long first = item.groupX() * stretch; first < end; first += GROUP * share) {
            int size = (int) Math.min(GROUP * share, end - first);
            read(item, first, size, own);
            tally(item, own, size, tally);
        }
        item.barrier();
        counts.set(countSlot(item), tally[item.localX()]);
    }

    /** Each work-item also looks after the digit that is its own number. */
    private void move(WorkItem item) {
        int id = item.localX();
        LocalWords tile = LocalWords.of(item, GROUP * share, keys.isWide());
        LocalWords origins = indicesTo == null ? null : LocalWords.of(item, GROUP * share, false);
        LocalWords counters = LocalWords.of(item, GROUP * COUNTER_WORDS, false);
        LocalWords distances = LocalWords.of(item, DIGITS, wideCounts);
        int[] tally = item.localInts(DIGITS);
        long target = countSlot(item) == 0 ? 0 : counts.get(countSlot(item) - 1);
        long[] own = new long[share];
        long end = Math.min(length, (item.groupX() + 1) * stretch);
        for (long first = item.groupX() * stretch; first < end; first += GROUP * share) {
            int size = (int) Math.min(GROUP * share, end - first);
            read(item, first, size, own);
            boolean stable = needsOrder(item.groupY() * length + first, size);
            tally[id] = 0;
            item.barrier();
            int[] turns = tally(item, own, size, tally);
            item.barrier();
            int count = tally[id];
            int start = (int) sumOverGroup(item, count).before();
            distances.set(id, target - start);
            target += count;
            if (stable) {
                for (int i = 0; i < share; i++) {
                    tile.set(id, i * GROUP, own[i]);
                    if (origins != null) {
                        origins.set(id, i * GROUP, i * GROUP + id);
                    }
                }
                item.barrier();
                sortByHalfDigit(item, tile, origins, counters, 0);
                sortByHalfDigit(item, tile, origins, counters, 4);
            } else {
                tally[id] = start;
                item.barrier();
                for (int i = 0; i < share; i++) {
                    if (i * GROUP + id < size) {
                        tile.set(tally[digit(own[i])] + turns[i], own[i]);
                    }
                }
                item.barrier();
            }
            write(item, tile, origins, distances, first, size);
        }
    }

    /** Whether a tile's keys with one digit must keep their order. Not if they differ in nothing that came before. */
    private boolean needsOrder(long start, int size) {
        return indicesTo != null
                || !firstPass
                        && ((keys.key(from.get(start)) ^ keys.key(from.get(start + size - 1))) & (1L << shift) - 1)
                                != 0;
    }

    private static GroupScan sumOverGroup(WorkItem item, int value) {
        return GroupScan.of(item, value, 0, (a, b) -> (int) a + (int) b, false);
    }

    /** Starts and ends with the whole group at a barrier. */
    private void sortByHalfDigit(WorkItem item, LocalWords tile, LocalWords origins, LocalWords counters, int low) {
        int id = item.localX();
        long[] own = new long[share];
        long[] ownOrigins = new long[share];
        int[] ranks = new int[share];
        for (int word = 0; word < COUNTER_WORDS; word++) {
            counters.set(id, word * GROUP, 0);
        }
        for (int i = 0; i < share; i++) {
            own[i] = tile.get(id * share, i);
            ownOrigins[i] = origins == null ? 0 : origins.get(id * share, i);
        }
        // Values 0 to 7 count in the low halves of the words, and 8 to 15 in the high ones.
        for (int i = 0; i < share; i++) {
            int value = digit(own[i]) >> low;
            int earlier = (int) counters.get(id, (value & 7) * GROUP);
            counters.set(id, (value & 7) * GROUP, earlier + (1 << 2 * (value & 8)));
            ranks[i] = earlier;
        }
        item.barrier();

        int[] run = new int[COUNTER_WORDS];
        int sum = 0;
        for (int word = 0; word < COUNTER_WORDS; word++) {
            run[word] = sum;
            sum += (int) counters.get(id * COUNTER_WORDS, word);
        }
        GroupScan scan = sumOverGroup(item, sum);
        int before = (int) scan.before() + ((int) scan.total() << 16);
        for (int word = 0; word < COUNTER_WORDS; word++) {
            counters.set(id * COUNTER_WORDS, word, before + run[word]);
        }
        item.barrier();

        for (int i = 0; i < share; i++) {
            int value = digit(own[i]) >> low;
            int rank = ranks[i] + (int) counters.get(id, (value & 7) * GROUP) >>> 2 * (value & 8) & 0xffff;
            tile.set(rank, own[i]);
            if (origins != null) {
                origins.set(rank, ownOrigins[i]);
            }
        }
        item.barrier();
    }

    /** A digit's distance leads from its keys' places in the sorted tile to those in the result. */
    private void write(WorkItem item, LocalWords tile, LocalWords origins, LocalWords distances, long first, int size) {
        for (int i = 0; i < share; i++) {
            int place = i * GROUP + item.localX();
            if (place < size) {
                long key = tile.get(item.localX(), i * GROUP);
                long target = distances.get(digit(key)) + place;
                to.set(target, keys.element(key));
                if (origins != null) {
                    long origin = first + origins.get(place);
                    indicesTo.set(
                            target, indicesFrom == null ? origin : indicesFrom.get(item.groupY() * length + origin));
                }
            }
        }
    }
}
