package dev.zonda.internal.algorithms;

import dev.zonda.Attention;
import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.Tensor;
import dev.zonda.WorkItem;
import dev.zonda.internal.Access;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Schema.MatrixFactors;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.Storage;
import dev.zonda.internal.bridge.Launch;
import dev.zonda.internal.kernel.Intrinsics;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import java.util.stream.Stream;

/**
 * Attention on 16-bit floats, with NVIDIA's {@link Intrinsics#multiplyFragments matrix units}. Each sub-group keeps the
 * queries, scores and sums of its rows in registers, and the group passes the keys and values through local memory.
 *
 * <p>A head is cut into <i>parts</i> of 32 elements. Four neighbouring lanes share a row, and each has a <i>piece</i> of
 * 8 elements from every part, which is one wide load.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class MatrixAttention extends AttentionKernel {
    private static final int GROUP = 128;
    private static final int LANES = 32;
    private static final int PART = 32;
    private static final int PIECE = 8;
    private static final int MAX_SIZE = 128;
    private static final float LOG2_E = 1.442695f;
    /** Fewer would leave most of the fragments empty. */
    private static final int LEAST_ROWS = 32;

    private final Storage queryWords;
    private final Storage keyWords;
    private final Storage valueWords;
    private final Storage outputWords;
    private final int blocks;

    /** Of a head. */
    @Specialized
    private final int size;

    /** How many bands of 16 rows a sub-group has. */
    @Specialized
    private final int bands;

    /** The keys in a tile. */
    @Specialized
    private final int span;

    MatrixAttention(Attention call) {
        super(call);
        queryWords = Tensors.storage(call.inputs().get(0));
        keyWords = Tensors.storage(call.inputs().get(1));
        valueWords = Tensors.storage(call.inputs().get(2));
        outputWords = Tensors.storage(call.outputs().get(0));
        size = q.extent(3);
        bands = parts() <= 2 ? 2 : 1;
        span = 32 * bands;
        blocks = (queries * sharing - 1) / rowsInGroup() + 1;
    }

    /** The weights are rounded to the operands' type, so the output must have that too. */
    static boolean suits(Device device, Attention call) {
        MatrixFactors units = Access.get().matrixFactors(device);
        Tensor output = call.outputs().get(0);
        Heads q = Heads.of(call.inputs().get(0));
        Heads k = Heads.of(call.inputs().get(1));
        ElementType type = Tensors.type(output);
        return units.nvidia()
                && (type == ElementType.HALF || type == ElementType.BFLOAT16 && units.bfloat16())
                && Stream.concat(call.inputs().stream(), Stream.of(output))
                        .allMatch(it -> Tensors.type(it) == type && it.size(-1) == q.extent(3) && liesInPieces(it))
                && q.extent(3) <= MAX_SIZE
                && q.extent(2) * (q.extent(1) / k.extent(1)) >= LEAST_ROWS
                && call.scale() > 0;
    }

    private static boolean liesInPieces(Tensor tensor) {
        Layout layout = Tensors.layout(tensor);
        long starts = layout.offset | tensor.size(-1);
        for (int axis = 0; axis < layout.rank - 1; axis++) {
            starts |= layout.shape[axis] > 1 ? layout.strides[axis] : 0;
        }
        return starts % PIECE == 0 && layout.strides[layout.rank - 1] == 1;
    }

    void write(Script script) {
        script.add(Launch.of(Grid.groups(planes * blocks).ofSize(GROUP), this::attend), new Schema.Options(true, true));
    }

    private int parts() {
        return (size + PART - 1) / PART;
    }

    private int rowsInGroup() {
        return GROUP / LANES * 16 * bands;
    }

    /** In words, each of which has one element of two neighbouring values. The spare ones spread a load over the banks. */
    private int pairPitch() {
        return parts() * PART + 8;
    }

    private void attend(WorkItem item) {
        Intrinsics.requireSubGroups(LANES);
        Intrinsics.unrollLoops();
        int keys = keys();
        int own = item.localX();
        int plane = item.groupX() % planes;
        // The last rows may see the most keys, so they start first.
        int groupRow = (blocks - 1 - item.groupX() / planes) * rowsInGroup();
        int lastRow = Math.min(groupRow + rowsInGroup(), queries * sharing) - 1;
        Rows rows = new Rows(plane, groupRow + (own >> 5) * 16 * bands + (own >> 2 & 7), lastRow, own & 3);
        int end = keysSeenBy(lastRow, keys);
        int seenByAll = keysSeenBy(groupRow, keys);
        if (end > 0) {
            Tiles tiles = new Tiles(plane, own, end - 1);
            tiles.fetch(0);
            for (int first = 0; first < end; first += span) {
                int buffer = first / span & 1;
                tiles.lay(buffer);
                item.barrier();
                tiles.fetch(first + span);
                float[] scores = rows.score(tiles, buffer);
                if (first + span > seenByAll) {
                    rows.hide(scores, first, keys);
                }
                rows.weigh(scores);
                rows.addValues(scores, tiles, buffer);
            }
        }
        rows.finish();
    }

    /** The word at which a row of an operand starts, in a form that shows the compiler its alignment. */
    private int wordOf(Heads heads, int plane, int head, int position) {
        return (int) heads.layout().locate(plane / keyHeads, head, position, 0) >> 1 & -4;
    }

    /** Reads zeros past the end of a head. */
    private void read(Storage from, int row, int element, int words, int[] into, int at) {
        boolean exists = size % PART == 0 || element < size;
        for (int i = 0; i < words; i++) {
            int word = from.getInt(row + ((exists ? element >> 1 : 0) & -words) + i);
            into[at + i] = exists ? word : 0;
        }
    }

    private void multiply(int[] upper, int[] lower, int at, int low, int high, float[] sums, int first) {
        int kind = toBFloat16 ? Intrinsics.BFLOAT16S : Intrinsics.HALVES;
        Intrinsics.multiplyFragments(kind, upper[at], lower[at], upper[at + 1], lower[at + 1], low, high, sums, first);
    }

    /** A NaN among weights need not survive, since their total keeps it. */
    private int pack(float low, float high) {
        return toBFloat16
                ? Float.floatToRawIntBits(low) + 0x8000 >>> 16 | Float.floatToRawIntBits(high) + 0x8000 & 0xffff0000
                : Intrinsics.halfBits(low) | Intrinsics.halfBits(high) << 16;
    }

    /** Two buffers for tiles of keys and values, and this work-item's share of the next tile. */
    private final class Tiles {
        /** By buffer, part, key and word. */
        final int[] keys = Intrinsics.localInts(span * parts() * PART);
        /** By buffer, pair of keys and element. */
        final int[] values = Intrinsics.localInts(span * pairPitch());

        private final int[] nextKeys = new int[4 * bands * parts()];
        private final int[] nextValues = new int[4 * bands * parts()];
        private final int plane;
        private final int own;
        /** It stands in for the keys after it, which get no weight. */
        private final int lastKey;

        Tiles(int plane, int own, int lastKey) {
            this.plane = plane;
            this.own = own;
            this.lastKey = lastKey;
        }

        void fetch(int first) {
            for (int turn = 0; turn < span / 32; turn++) {
                int key = rowOf(k, first + 32 * turn + (own >> 2));
                int even = rowOf(v, first + 32 * turn + 2 * (own >> 3));
                int odd = rowOf(v, first + 32 * turn + 2 * (own >> 3) + 1);
                for (int part = 0; part < parts(); part++) {
                    int at = 4 * (turn * parts() + part);
                    read(keyWords, key, part * PART + (own & 3) * PIECE, 4, nextKeys, at);
                    read(valueWords, even, part * PART + (own & 7) * 4, 2, nextValues, at);
                    read(valueWords, odd, part * PART + (own & 7) * 4, 2, nextValues, at + 2);
                }
            }
        }

        private int rowOf(Heads heads, int key) {
            return wordOf(heads, plane, plane % keyHeads, Math.min(key, lastKey));
        }

        void lay(int buffer) {
            for (int turn = 0; turn < span / 32; turn++) {
                for (int part = 0; part < parts(); part++) {
                    int at = 4 * (turn * parts() + part);
                    int pair = pairAt(buffer, 16 * turn + (own >> 3)) + part * PART + (own & 7) * 4;
                    for (int i = 0; i < 4; i++) {
                        keys[keyAt(buffer, part, 32 * turn) + 4 * own + i] = nextKeys[at + i];
                        int even = nextValues[at + i / 2];
                        int odd = nextValues[at + 2 + i / 2];
                        values[pair + i] = i % 2 == 0 ? even & 0xffff | odd << 16 : even >>> 16 | odd & 0xffff0000;
                    }
                }
            }
        }

        int keyAt(int buffer, int part, int key) {
            return ((buffer * parts() + part) * span + key) * (PART / 2);
        }

        int pairAt(int buffer, int pair) {
            return (buffer * (span / 2) + pair) * pairPitch();
        }
    }

    /** A lane's rows, which lie 8 apart. Its scores and sums come by band, by fragment of 8 columns, and then as its four. */
    private final class Rows {
        private final int[] upper = new int[bands * parts() * 4];
        private final int[] lower = new int[bands * parts() * 4];
        private final float[] sums = new float[bands * parts() * 16];
        private final float[] peaks = new float[2 * bands];
        /** Of this lane's weights alone. */
        private final float[] totals = new float[2 * bands];

        private final int plane;
        private final int firstRow;
        private final int lastRow;
        /** Which of the four lanes that share the rows this is. */
        private final int quarter;

        Rows(int plane, int firstRow, int lastRow, int quarter) {
            this.plane = plane;
            this.firstRow = firstRow;
            this.lastRow = lastRow;
            this.quarter = quarter;
            for (int row = 0; row < 2 * bands; row++) {
                peaks[row] = Float.NEGATIVE_INFINITY;
                int start = startOf(q, row);
                for (int part = 0; part < parts(); part++) {
                    int at = 4 * (row / 2 * parts() + part);
                    read(queryWords, start, part * PART + quarter * PIECE, 4, row % 2 == 0 ? upper : lower, at);
                }
            }
        }

        private int numberOf(int row) {
            return Math.min(firstRow + 8 * row, lastRow);
        }

        private int startOf(Heads heads, int row) {
            return wordOf(heads, plane, headOf(plane, numberOf(row)), numberOf(row) / sharing);
        }

        /** Where a row's i-th number is, among the lane's {@code count} for each row. */
        private int place(int row, int i, int count) {
            return row / 2 * 2 * count + i / 2 * 4 + row % 2 * 2 + i % 2;
        }

        float[] score(Tiles tiles, int buffer) {
            float[] scores = new float[bands * span / 2];
            for (int part = 0; part < parts(); part++) {
                for (int fragment = 0; fragment < span / 8; fragment++) {
                    int at = tiles.keyAt(buffer, part, 8 * fragment) + 4 * (tiles.own & LANES - 1);
                    int[] key = {tiles.keys[at], tiles.keys[at + 1], tiles.keys[at + 2], tiles.keys[at + 3]};
                    for (int turn = 0; turn < 2 * bands; turn++) {
                        int band = turn % bands;
                        int word = turn / bands * 2;
                        int first = band * span / 2 + 4 * fragment;
                        multiply(
                                upper,
                                lower,
                                4 * (band * parts() + part) + word,
                                key[word],
                                key[word + 1],
                                scores,
                                first);
                    }
                }
            }
            return scores;
        }

        void hide(float[] scores, int firstKey, int keys) {
            for (int row = 0; row < 2 * bands; row++) {
                int seen = keysSeenBy(numberOf(row), keys) - firstKey - 2 * quarter;
                for (int i = 0; i < span / 4; i++) {
                    int at = place(row, i, span / 4);
                    scores[at] = i / 2 * 8 + i % 2 < seen ? scores[at] : Float.NEGATIVE_INFINITY;
                }
            }
        }

        /** Turns scores into weights. */
        void weigh(float[] scores) {
            for (int row = 0; row < 2 * bands; row++) {
                float peak = peaks[row];
                for (int i = 0; i < span / 4; i++) {
                    peak = Math.max(peak, scores[place(row, i, span / 4)]);
                }
                peak = Math.max(peak, ofNeighbour(peak, 1));
                peak = Math.max(peak, ofNeighbour(peak, 2));
                // A row that has seen no key yet has an infinite peak, which must not make a NaN.
                float base = peak == Float.NEGATIVE_INFINITY ? 0 : peak;
                float fade = Intrinsics.roughExp2((peaks[row] - base) * (scale * LOG2_E));
                peaks[row] = peak;
                totals[row] *= fade;
                for (int i = 0; i < span / 4; i++) {
                    int at = place(row, i, span / 4);
                    scores[at] = Intrinsics.roughExp2((scores[at] - base) * (scale * LOG2_E));
                    totals[row] += scores[at];
                }
                for (int i = 0; i < parts() * PIECE; i++) {
                    sums[place(row, i, parts() * PIECE)] *= fade;
                }
            }
        }

        private float ofNeighbour(float value, int distance) {
            return Intrinsics.shuffle(value, Intrinsics.local(0) & LANES - 1 ^ distance);
        }

        /** Column c of a part's fragment f is its element 4c + f. */
        void addValues(float[] weights, Tiles tiles, int buffer) {
            for (int step = 0; step < span / 16; step++) {
                int[] above = new int[2 * bands];
                int[] below = new int[2 * bands];
                for (int i = 0; i < 2 * bands; i++) {
                    int at = i / 2 * span / 2 + 8 * step + i % 2 * 4;
                    above[i] = pack(weights[at], weights[at + 1]);
                    below[i] = pack(weights[at + 2], weights[at + 3]);
                }
                for (int part = 0; part < parts(); part++) {
                    int at = tiles.pairAt(buffer, 8 * step + quarter) + part * PART + (tiles.own & 28);
                    int[] words = new int[8];
                    for (int i = 0; i < 8; i++) {
                        words[i] = tiles.values[at + i / 4 * 4 * pairPitch() + i % 4];
                    }
                    for (int i = 0; i < 4 * bands; i++) {
                        int first = 16 * (i / 4 * parts() + part) + i % 4 * 4;
                        multiply(above, below, i / 4 * 2, words[i % 4], words[4 + i % 4], sums, first);
                    }
                }
            }
        }

        void finish() {
            for (int row = 0; row < 2 * bands; row++) {
                float total = totals[row] + ofNeighbour(totals[row], 1);
                total += ofNeighbour(total, 2);
                float share = total == 0 ? 0 : 1 / total;
                int start = startOf(output, row);
                for (int part = 0; part < parts(); part++) {
                    if (firstRow + 8 * row <= lastRow && part * PART + quarter * PIECE < size) {
                        for (int word = 0; word < 4; word++) {
                            int at = place(row, part * PIECE + word % 2 * 4 + word / 2, parts() * PIECE);
                            int bits = bitsOf(sums[at] * share) | bitsOf(sums[at + 4] * share) << 16;
                            outputWords.setInt(start + part * PART / 2 + 4 * quarter + word, bits);
                        }
                    }
                }
            }
        }

        private int bitsOf(float mean) {
            return toBFloat16
                    ? Float.floatToRawIntBits(Storage.roundToBFloat16(mean)) >>> 16
                    : Intrinsics.halfBits(mean);
        }
    }
}
