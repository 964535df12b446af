package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Random;
import java.util.stream.IntStream;

/**
 * The kinds of loop that become tiles and unrolled loops, at sizes that leave strips over, against the JVM. The
 * {@code testTuned} task runs it, and the kernel suite, as a GPU would with every launch tuned.
 */
class TuningTest {
    private static final int[][] SIZES = {{64, 128}, {67, 132}, {128, 71}, {3, 5}, {1, 8}};

    private interface Loop {
        Kernel2D over(int rows, int columns, float[] in, float[] out);
    }

    private static void check(Device device, Loop loop) {
        for (int[] size : SIZES) {
            int rows = size[0];
            int columns = size[1];
            Random random = new Random(rows);
            float[] in = new float[rows * columns];
            for (int i = 0; i < in.length; i++) {
                in[i] = random.nextFloat() - 0.5f;
            }
            float[] expected = in.clone();
            float[] actual = in.clone();
            Kernel2D plain = loop.over(rows, columns, in, expected);
            IntStream.range(0, in.length).forEach(i -> plain.run(i / columns, i % columns));
            device.forEach(rows, columns, loop.over(rows, columns, in, actual));
            assertArrayEquals(expected, actual, rows + " by " + columns);
        }
    }

    @EachDevice
    void transpose(Device device) {
        check(device, (h, w, in, out) -> (r, c) -> out[c * h + r] += in[r * w + c]);
    }

    @EachDevice
    void stencilWithABorder(Device device) {
        check(device, (h, w, in, out) -> (r, c) -> {
            int i = r * w + c;
            if (r == 0 || c == 0 || r == h - 1 || c == w - 1) {
                out[i] = r - c;
            } else {
                out[i] = in[i - 1] - in[i + 1] + in[i - w] * in[i + w];
            }
        });
    }

    @EachDevice
    void convolutionWithClampsAndWrapping(Device device) {
        check(device, (h, w, in, out) -> (r, c) -> {
            float sum = 0;
            for (int dy = -1; dy <= 1; dy++) {
                for (int dx = -2; dx <= 2; dx++) {
                    int y = r + dy < 0 ? h - 1 : r + dy == h ? 0 : r + dy;
                    sum += in[dx + 2] * in[y * w + Math.min(Math.max(c + dx, 0), w - 1)];
                }
            }
            out[r * w + c] = sum;
        });
    }

    @EachDevice
    void matrixProducts(Device device) {
        check(device, (h, w, in, out) -> (r, c) -> {
            float sum = 0;
            for (int k = 0; k < Math.min(h, w); k++) {
                sum += in[r * w + k] * in[k * w + c];
            }
            out[r * w + c] = sum;
        });
        check(device, (h, w, in, out) -> (r, c) -> {
            for (int k = 1; k <= h - 2; k += 3) {
                out[r * w + c] += in[k * w + c] > 0 ? in[r] : in[k];
            }
        });
    }

    @EachDevice
    void iterationsThatPartWays(Device device) {
        check(device, (h, w, in, out) -> (r, c) -> {
            int i = r * w + c;
            float value = in[i];
            if (value > 0.3f) {
                return;
            }
            if (c % 3 == 0) {
                value = in[(int) ((value + 0.5f) * (in.length - 1))];
            }
            out[i] = value * 2;
        });
        check(device, (h, w, in, out) -> (r, c) -> {
            for (int k = 0; k < c % 11; k++) {
                out[r * w + c] += in[k % in.length];
            }
        });
    }

    @EachDevice
    void aWrongGuessAboutTheInteriorIsOnlySlower(Device device) {
        int n = 40_003;
        int[] in = IntStream.range(0, n).toArray();
        for (int split : new int[] {n, 7, n / 2}) {
            int[] out = new int[n];
            device.forEach(n, i -> {
                if (i < split) {
                    out[i] = in[i] / (i / 3 + 1);
                }
            });
            assertArrayEquals(
                    IntStream.range(0, n)
                            .map(i -> i < split ? i / (i / 3 + 1) : 0)
                            .toArray(),
                    out);
        }
    }

    @EachDevice
    void eachIterationHasItsOwnAtomicsAndFaults(Device device) {
        int n = 40_002;
        int[] bins = new Random(2).ints(n, 0, 5).toArray();
        int[] counts = new int[6];
        Kernel1D count = i -> {
            Atomics.add(counts, bins[i], 1);
            Atomics.add(counts, 5, 1);
        };
        device.forEach(n, count);
        assertEquals(n, counts[5]);
        assertEquals(IntStream.of(bins).filter(bin -> bin == 2).count(), counts[2]);
        bins[12_346] = -77;
        String message = assertThrows(ArrayIndexOutOfBoundsException.class, () -> device.forEach(n, count))
                .getMessage();
        assertEquals("Index -77 out of bounds for length 6", message);
    }

    @EachDevice
    void anUnrolledLoopThrowsAtTheRightTurn(Device device) {
        int rows = 8200;
        int[] starts = IntStream.rangeClosed(0, rows).map(row -> 15 * row).toArray();
        int[] columns = new Random(3).ints(15 * rows, 0, rows).toArray();
        int[] out = new int[rows];
        Kernel1D gather = row -> {
            int sum = 0;
            for (int k = starts[row]; k < starts[row + 1]; k++) {
                sum = 3 * sum + starts[columns[k]];
            }
            out[row] = sum;
        };
        IntStream.range(0, rows).forEach(gather::run);
        int[] expected = out.clone();
        out[5] = 0;
        device.forEach(rows, gather);
        assertArrayEquals(expected, out);
        columns[1] = -5;
        columns[2] = -6;
        assertTrue(assertThrows(ArrayIndexOutOfBoundsException.class, () -> device.forEach(rows, gather))
                .getMessage()
                .startsWith("Index -5 "));
        columns[1] = 0;
        columns[2] = 0;
        starts[rows] += 1000;
        assertTrue(assertThrows(ArrayIndexOutOfBoundsException.class, () -> device.forEach(rows, gather))
                .getMessage()
                .startsWith("Index 123000 "));
    }

    @EachDevice
    void loopsThatEndNearTheLargestInt(Device device) {
        int[] table = {1, 2, 3, 4};
        int[] out = new int[8200];
        int end = Integer.MAX_VALUE;
        device.forEach(out.length, i -> {
            int sum = 0;
            for (int k = end - i % 23; k < end; k++) {
                sum += table[k & 3];
            }
            out[i] = sum;
        });
        assertArrayEquals(
                IntStream.range(0, out.length)
                        .map(i -> IntStream.range(end - i % 23, end)
                                .map(k -> table[k & 3])
                                .sum())
                        .toArray(),
                out);
    }
}
