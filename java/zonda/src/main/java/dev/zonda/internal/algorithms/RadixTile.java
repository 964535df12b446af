package dev.zonda.internal.algorithms;

import static dev.zonda.internal.algorithms.GroupScan.GROUP;
import static dev.zonda.internal.algorithms.RadixPass.DIGITS;

import dev.zonda.Atomics;
import dev.zonda.Tensor;
import dev.zonda.WorkItem;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.kernel.Intrinsics;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Tensors;

/**
 * The kernels of a radix pass on a GPU. A group sorts one tile in local memory, so that it writes runs of neighbours; and
 * the groups that run beside it write the adjoining runs, so that the cache can join them into whole lines.
 *
 * <p>Each work-item holds some keys, and also looks after the digit that is its own number.
 */
final class RadixTile {
    /** This many work-items rank a part of the tile together, with a bit for each in the low half of a counter. */
    private static final int TEAM = 16;

    private static final int TEAMS = GROUP / TEAM;
    private static final int BANKS = 32;
    /** A team's counters. An odd length puts different teams' counters of one digit in different banks. */
    private static final int ROW = DIGITS + DIGITS / BANKS + 1;

    /** The keys of a row that fill a tile, or end the row. */
    private record Part(long first, int size) {}

    private final RadixPass pass;
    private final Elements earlierInStretch;
    private final int tiles;
    private final int tilesOfStretch;

    @Specialized
    private final int share;

    /** @param earlierInStretch has a count for each row, tile and digit */
    RadixTile(RadixPass pass, Tensor earlierInStretch) {
        this.pass = pass;
        this.earlierInStretch = Elements.of(earlierInStretch);
        share = share(pass.keys, pass.hasIndices());
        tiles = (int) Tensors.layout(earlierInStretch).shape[1];
        tilesOfStretch = (int) (pass.stretch / tile());
    }

    /** How many keys a work-item holds. */
    static int share(SortKeys keys, boolean indices) {
        return keys.isWide() || indices ? 8 : 16;
    }

    /** A group counts the digits of a stretch, and notes at each tile how many it has had before. */
    void count(WorkItem item) {
        int[] tally = Intrinsics.localInts(ROW);
        int ownSlot = slotOf(item.localX());
        tally[ownSlot] = 0;
        for (int turn = 0; turn < tilesOfStretch; turn++) {
            int number = item.groupX() * tilesOfStretch + turn;
            if (number >= tiles) {
                break;
            }
            Part part = partOf(number);
            long[] own = read(item, part, item.localX(), GROUP);
            item.barrier();
            earlierInStretch.set(slotOfTile(item, number), tally[ownSlot]);
            item.barrier();
            for (int i = 0; i < share; i++) {
                if (item.localX() + i * GROUP < part.size) {
                    Atomics.add(tally, slotOf(pass.digit(own[i])), 1);
                }
            }
        }
        item.barrier();
        pass.setCount(item, item.localX(), tally[ownSlot]);
    }

    /**
     * A group moves one tile. The local words are first the counters, and then the sorted tile, in planes: the keys' low
     * halves, their high halves if any, and the places that they came from.
     */
    void move(WorkItem item) {
        int[] words = Intrinsics.localInts(Math.max(TEAMS * ROW, originsPlane() + (pass.hasIndices() ? tile() : 0)));
        LocalWords distances = LocalWords.of(DIGITS, pass.wideCounts);
        Part part = partOf(item.groupX());
        long target = pass.firstTarget(item, item.groupX() / tilesOfStretch, item.localX())
                + earlierInStretch.get(slotOfTile(item, item.groupX()));
        long[] own = read(item, part, placeOf(item, 0), TEAM);
        int[] ranks = new int[share];
        int start =
                pass.isStable ? rankInOrder(item, own, words, ranks) : rankInAnyOrder(item, part, own, words, ranks);
        distances.set(item.localX(), target - start);
        item.barrier();
        for (int i = 0; i < share; i++) {
            words[ranks[i]] = (int) own[i];
            if (pass.keys.isWide()) {
                words[tile() + ranks[i]] = (int) (own[i] >> 32);
            }
            if (pass.hasIndices()) {
                words[originsPlane() + ranks[i]] = placeOf(item, i);
            }
        }
        item.barrier();
        write(item, part, words, distances);
    }

    private int tile() {
        return GROUP * share;
    }

    private Part partOf(int number) {
        long first = (long) number * tile();
        return new Part(first, (int) Math.min(tile(), pass.length - first));
    }

    private long slotOfTile(WorkItem item, int number) {
        return ((long) item.groupY() * tiles + number) * DIGITS + item.localX();
    }

    /** Keys often end in zero bits, and their counters would then all lie in one bank. */
    private static int slotOf(int digit) {
        return digit + digit / BANKS;
    }

    private int originsPlane() {
        return tile() * (pass.keys.isWide() ? 2 : 1);
    }

    /** Where in the tile a work-item's key is. A team has a run of the tile, and reads neighbours together. */
    private int placeOf(WorkItem item, int turn) {
        return item.localX() / TEAM * TEAM * share + item.localX() % TEAM + turn * TEAM;
    }

    private int counterOf(WorkItem item, long key) {
        return item.localX() / TEAM * ROW + slotOf(pass.digit(key));
    }

    /** Past the row's end come keys that sort last. A whole tile is read with no branch, so that the reads overlap. */
    private long[] read(WorkItem item, Part part, int place, int step) {
        long[] own = new long[share];
        long start = part.first + place;
        if (part.size == tile()) {
            for (int i = 0; i < share; i++) {
                own[i] = pass.key(item, start + i * step);
            }
        } else {
            for (int i = 0; i < share; i++) {
                own[i] = place + i * step < part.size ? pass.key(item, start + i * step) : -1;
            }
        }
        return own;
    }

    /**
     * Finds each key's place in the sorted tile, where those of one digit may come in any order. Gives where those of the
     * work-item's digit start.
     */
    private int rankInAnyOrder(WorkItem item, Part part, long[] own, int[] counters, int[] ranks) {
        counters[slotOf(item.localX())] = 0;
        item.barrier();
        for (int i = 0; i < share; i++) {
            ranks[i] = placeOf(item, i) < part.size ? Atomics.add(counters, slotOf(pass.digit(own[i])), 1) : 0;
        }
        item.barrier();
        int start = startOf(item, counters[slotOf(item.localX())]);
        counters[slotOf(item.localX())] = start;
        item.barrier();
        for (int i = 0; i < share; i++) {
            // What pads the tile stays where it is.
            ranks[i] += placeOf(item, i) < part.size ? counters[slotOf(pass.digit(own[i]))] : placeOf(item, i);
        }
        return start;
    }

    /** The same, where they keep their order. It takes twice as many accesses. */
    private int rankInOrder(WorkItem item, long[] own, int[] counters, int[] ranks) {
        rankInTeams(item, own, counters, ranks);
        int start = countsToStarts(item, counters);
        item.barrier();
        for (int i = 0; i < share; i++) {
            ranks[i] += counters[counterOf(item, own[i])];
        }
        return start;
    }

    /** How many of its team's keys with the same digit precede each key. The counters' high halves end as the totals. */
    private void rankInTeams(WorkItem item, long[] own, int[] counters, int[] ranks) {
        for (int team = 0; team < TEAMS; team++) {
            counters[team * ROW + slotOf(item.localX())] = 0;
        }
        item.barrier();
        int member = item.localX() % TEAM;
        for (int i = 0; i < share; i++) {
            int slot = counterOf(item, own[i]);
            Atomics.add(counters, slot, (1 << TEAM) + (1 << member));
            item.barrier();
            int word = counters[slot];
            item.barrier();
            int members = word & (1 << TEAM) - 1;
            int fromHereOn = Integer.bitCount(members >>> member);
            ranks[i] = (word >>> TEAM) - fromHereOn;
            // The last member takes the bits away again. Sums commute, so the next turn need not wait for that.
            if (fromHereOn == 1) {
                Atomics.add(counters, slot, -members);
            }
        }
        item.barrier();
    }

    /** Turns each counter into where its keys start in the sorted tile. */
    private static int countsToStarts(WorkItem item, int[] counters) {
        int count = 0;
        // Local memory is what limits a pass, so the counts wait in registers, two in each.
        int[] pairs = new int[TEAMS / 2];
        for (int team = 0; team < TEAMS; team++) {
            int ofTeam = counters[team * ROW + slotOf(item.localX())] >>> TEAM;
            pairs[team / 2] |= ofTeam << team % 2 * Short.SIZE;
            count += ofTeam;
        }
        int start = startOf(item, count);
        int next = start;
        for (int team = 0; team < TEAMS; team++) {
            int ofTeam = pairs[team / 2] >>> team % 2 * Short.SIZE & 0xffff;
            counters[team * ROW + slotOf(item.localX())] = next;
            next += ofTeam;
        }
        return start;
    }

    private static int startOf(WorkItem item, int count) {
        return (int) GroupScan.of(item, count, 0, (a, b) -> (int) a + (int) b, false, false)
                .before();
    }

    private void write(WorkItem item, Part part, int[] words, LocalWords distances) {
        if (part.size == tile()) {
            // A read cannot overtake a write, so these all come first.
            long[] indices = new long[share];
            for (int i = 0; i < share; i++) {
                indices[i] = indexAt(item, part, words, i * GROUP + item.localX());
            }
            for (int i = 0; i < share; i++) {
                writeKey(words, distances, i * GROUP + item.localX(), indices[i]);
            }
        } else {
            for (int place = item.localX(); place < part.size; place += GROUP) {
                writeKey(words, distances, place, indexAt(item, part, words, place));
            }
        }
    }

    private long indexAt(WorkItem item, Part part, int[] words, int place) {
        return pass.hasIndices() ? pass.index(item, part.first + words[originsPlane() + place]) : 0;
    }

    /** A digit's distance leads from its keys' places in the sorted tile to those in the result. */
    private void writeKey(int[] words, LocalWords distances, int place, long index) {
        long key = pass.keys.isWide()
                ? (long) words[tile() + place] << 32 | Integer.toUnsignedLong(words[place])
                : words[place];
        pass.put(distances.get(pass.digit(key)) + place, key, index);
    }
}
