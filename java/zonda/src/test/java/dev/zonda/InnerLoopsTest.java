package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Each way of running the loops inside an iteration gives the JVM's bits, and throws what it throws. */
@Tag("heavy")
class InnerLoopsTest {
    @EachDevice
    void asChosen(Device device) {
        new Loops(device, "").checkAll();
    }

    @EachDevice
    void byTeams(Device device) throws Exception {
        forcing(device, "team=4 across=1 turns=8", 14);
        forcing(device, "team=32 across=1 turns=2 group=64", 6);
        forcing(device, "team=16 across=4 turns=4", 4);
    }

    @EachDevice
    void byTeamsThatKeepTheirRows(Device device) throws Exception {
        forcing(device, "keep=8 team=8 across=1 turns=4", 4);
        forcing(device, "keep=16 team=32 across=1 turns=1", 3);
    }

    @EachDevice
    void balanced(Device device) throws Exception {
        forcing(device, "balance=true turns=4", 8);
    }

    @EachDevice
    void jammed(Device device) throws Exception {
        forcing(device, "jam=4", 2);
    }

    @EachDevice
    void staged(Device device) throws Exception {
        forcing(device, "stage=8 tile=4x8", 5);
        forcing(device, "stage=4 tile=2x1", 5);
        forcing(device, "stage=2 tile=16x8", 3);
        forcing(device, "pack=16 tile=1x8", 5);
    }

    @EachDevice
    void inTiles(Device device) throws Exception {
        // A CPU would exchange the axes instead.
        forcing(
                device,
                "transpose=true",
                2,
                device.isCpu() ? "-Dzonda.driver.profile=small" : "-Dzonda.tune.once=true");
        forcing(device, "tile=2x4 team=1", 4);
    }

    /** The first word must be taken by at least so many of the kernels. */
    private static void forcing(Device device, String words, int least) throws Exception {
        forcing(device, words, least, "-Dzonda.tune.once=true");
    }

    private static void forcing(Device device, String words, int least, String setting) throws Exception {
        boolean takesNone = device.inspect(1, i -> {}).ir().contains("subnormal floats in software");
        if (takesNone) {
            System.out.println("On " + device.id() + ", only results are checked, and not who took " + words);
        }
        ChildJvm.run(
                List.of(),
                setting,
                "-Dzonda.schedule=" + words,
                "-Dzonda.tune.eagerly=true",
                Loops.class.getName(),
                device.id(),
                words.split(" ")[0],
                String.valueOf(takesNone ? 0 : least));
    }

    static final class Loops {
        private static final int[][] SIZES = {{37, 301}, {132, 68}, {5, 3}, {3, 0}};
        private static final int LENGTH = 100_000;

        private final Device device;
        private final String word;
        private int taken;

        private interface Rows {
            Kernel1D over(int rows, int columns, float[] in, float[] out);
        }

        private interface Cells {
            Kernel2D over(int rows, int columns, float[] in, float[] out);
        }

        Loops(Device device, String word) {
            this.device = device;
            this.word = word;
        }

        public static void main(String[] arguments) {
            Loops loops = new Loops(Device.byId(arguments[0]), arguments[1]);
            loops.checkAll();
            assertTrue(loops.taken >= Integer.parseInt(arguments[2]), loops.taken + " kernels took " + arguments[1]);
        }

        void checkAll() {
            totals();
            searches();
            passesOverARow();
            passesThatRepeat();
            passesOverAColumn();
            lookAlikes();
            unevenRows();
            nests();
            products();
            pictures();
            faults();
        }

        /** Few distinct values, so that there are ties. Their sums round, unless they are to be regrouped. */
        private float[] data(Device on) {
            Random random = new Random(1);
            float step = on != device ? 0.25f : 0.173f;
            float[] in = new float[LENGTH];
            IntStream.range(0, LENGTH).forEach(i -> in[i] = (random.nextInt(41) - 20) * step);
            return in;
        }

        private void note(Inspection seen) {
            taken += seen.schedule().contains(word) ? 1 : 0;
        }

        private void rows(Device on, Rows loop) {
            float[] in = data(on);
            for (int[] size : SIZES) {
                float[] expected = in.clone();
                float[] actual = in.clone();
                IntStream.range(0, size[0]).forEach(loop.over(size[0], size[1], in, expected)::run);
                on.forEach(size[0], loop.over(size[0], size[1], in, actual));
                assertArrayEquals(expected, actual, Arrays.toString(size));
            }
            note(on.inspect(SIZES[0][0], loop.over(SIZES[0][0], SIZES[0][1], in, in.clone())));
        }

        private void rows(Rows loop) {
            rows(device, loop);
        }

        private void cells(Cells loop) {
            float[] in = data(device);
            for (int[] size : SIZES) {
                float[] expected = in.clone();
                float[] actual = in.clone();
                Kernel2D plain = loop.over(size[0], size[1], in, expected);
                IntStream.range(0, size[0] * size[1]).forEach(i -> plain.run(i / size[1], i % size[1]));
                device.forEach(size[0], size[1], loop.over(size[0], size[1], in, actual));
                assertArrayEquals(expected, actual, Arrays.toString(size));
            }
            note(device.inspect(SIZES[0][0], SIZES[0][1], loop.over(SIZES[0][0], SIZES[0][1], in, in.clone())));
        }

        private void totals() {
            for (Device on : List.of(device, device.with(KernelOption.FAST_MATH))) {
                rows(on, (h, w, in, out) -> r -> {
                    float sum = 1;
                    for (int c = 0; c < w; c++) {
                        sum += in[r * w + c] * in[c];
                    }
                    out[r] = sum;
                });
                rows(on, (h, w, in, out) -> r -> {
                    for (int c = 1; c <= w; c++) {
                        out[r] -= in[c * h + r];
                    }
                });
            }
            rows((h, w, in, out) -> r -> {
                int count = 7;
                long bits = 0;
                float least = 0.5f;
                for (int c = 0; c < w; c++) {
                    if (in[r * w + c] > 0) {
                        count += (int) in[c];
                    }
                    bits ^= (long) c << (int) in[r * w + c];
                    least = Math.min(least, c == 200 && r == 3 ? Float.NaN : in[r * w + c] * 0);
                }
                out[2 * r] = count + bits % 1000;
                out[2 * r + 1] = least;
            });
            rows((h, w, in, out) -> r -> {
                int hash = r;
                for (int c = 0; c < w; c++) {
                    hash = 31 * hash + (int) in[r * w + c];
                }
                out[r] = hash >> 9;
            });
        }

        private void searches() {
            rows((h, w, in, out) -> r -> {
                int first = -1;
                float most = in[r * w];
                for (int c = 1; c < w; c++) {
                    if (in[r * w + c] > most) {
                        most = in[r * w + c];
                        first = c;
                    }
                }
                out[r] = first + most;
            });
            rows((h, w, in, out) -> r -> {
                int last = -1;
                float least = 0;
                for (int c = 0; c < w; c++) {
                    float value = c % 50 == 9 ? Float.NaN : in[c * h + r];
                    if (c % 3 != 0 && value <= least) {
                        least = value;
                        last = c;
                    }
                }
                out[r] = last;
            });
        }

        private void passesOverARow() {
            rows((h, w, in, out) -> r -> {
                float sum = 0;
                for (int c = 0; c < w; c++) {
                    sum += in[r * w + c];
                    out[r * w + c] = sum;
                }
            });
            rows((h, w, in, out) -> r -> {
                float most = Float.NEGATIVE_INFINITY;
                for (int c = 0; c < w; c++) {
                    most = Math.max(most, in[r * w + c]);
                }
                float sum = 0;
                for (int c = 0; c < w; c++) {
                    out[r * w + c] = in[r * w + c] - most;
                    sum += out[r * w + c];
                }
                for (int c = 1; c < w; c++) {
                    out[r * w + c] /= sum;
                }
            });
            rows((h, w, in, out) -> r -> {
                out[r * (w + 1)] = r;
                for (int c = 0; c < w; c++) {
                    if (in[c] < 1) {
                        out[r * (w + 1) + c] += in[c];
                    }
                }
                out[r * (w + 1) + w] = out[r * (w + 1) + w / 2] * 2;
            });
            rows((h, w, in, out) -> r -> {
                for (int c = 1; c < w; c++) {
                    out[r * w + c] += out[r * w + c - 1];
                }
            });
        }

        /** In each, a later loop wants what an earlier one had, though it may have changed since. */
        private void passesThatRepeat() {
            rows((h, w, in, out) -> r -> {
                float sum = 0;
                for (int c = 0; c < w; c++) {
                    sum += (float) Math.sqrt(in[r * w + c] + 4);
                }
                for (int c = 0; c < w; c++) {
                    out[c + w * r] = (float) Math.sqrt(in[c + w * r] + 4) / sum;
                }
            });
            rows((h, w, in, out) -> r -> {
                int count = 0;
                for (int c = 0; c < w; c++) {
                    count += (int) out[r * w + c];
                    if (in[c] > 0) {
                        out[r * w + c] = c;
                    }
                }
                for (int again = 0; again < r % 3 * h / 30; again++) {
                    for (int c = 0; c < w; c++) {
                        out[r * w + c] -= count;
                    }
                }
            });
            rows((h, w, in, out) -> r -> {
                float most = 0;
                for (int c = 0; c < w; c++) {
                    most = Math.max(most, out[r * w + c] + in[r * w + c]);
                }
                if (w > 0) {
                    out[r * w + w / 2] = most;
                }
                for (int c = 0; c < w; c++) {
                    out[r * w + c] *= in[r * w + c] - most;
                }
            });
            rows((h, w, in, out) -> r -> {
                int sum = 0;
                for (int c = 0; c < w; c++) {
                    int part = (int) (in[r * w + c] * 99) / (r % 7 + 1);
                    if (in[c] > 0) {
                        sum += (part & 63) * (int) in[w + c];
                    }
                    sum += (int) in[part & 63];
                }
                for (int c = 0; c < w; c++) {
                    int part = (int) (in[r * w + c] * 99) / (r % 7 + 1);
                    out[r * w + c] = in[part & 63] + (part & 63) * sum;
                }
            });
            rows((h, w, in, out) -> r -> {
                int count = 0;
                for (int c = 0; c < w; c++) {
                    count += in[c] > 0 ? (int) in[r * w + c] : 1;
                }
                for (int c = 0; c < w; c++) {
                    out[r * w + c] = in[r * w + c] + count;
                }
                for (int c = 1; c < w; c++) {
                    out[r * w + c] += in[r * w + c];
                }
            });
        }

        /** Each looks like a loop that a pass rewrites, and is none. */
        private void lookAlikes() {
            rows((h, w, in, out) -> r -> {
                int[] counts = new int[16];
                for (int c = 0; c < w; c++) {
                    out[r * 8 + (counts[0] & 7)] += 1;
                    counts[(int) in[c] & 15]++;
                }
            });
            rows((h, w, in, out) -> r -> {
                int falling = Integer.MIN_VALUE + h;
                int turn = 0;
                do {
                    if (falling <= 3) {
                        out[2 * r] += turn;
                    } else {
                        out[2 * r + 1]++;
                    }
                    falling--;
                } while (++turn < w);
            });
        }

        private void passesOverAColumn() {
            for (Device on : List.of(device, device.with(KernelOption.FAST_MATH))) {
                rows(on, (w, h, in, out) -> c -> {
                    float sum = 0;
                    for (int r = 0; r < h; r++) {
                        sum += in[r * w + c];
                    }
                    for (int r = 0; r < h; r++) {
                        out[r * w + c] = in[r * w + c] - sum;
                    }
                });
            }
            for (int step : new int[] {132, 0}) {
                rows((w, h, in, out) -> c -> {
                    float sum = 0;
                    for (int r = h - 1; r >= 0; r--) {
                        sum += in[r * w + c];
                        out[r * step + c] = sum;
                    }
                });
            }
        }

        private void unevenRows() {
            int[] starts = new int[200];
            Arrays.setAll(
                    starts, r -> r == 0 ? 0 : starts[r - 1] + (r % 29 == 5 ? 2500 + r : r % 9 == 2 ? 700 : r % 23));
            int[] places = new Random(2).ints(starts[199], 0, LENGTH).toArray();
            for (Device on : List.of(device, device.with(KernelOption.FAST_MATH))) {
                rows(on, (h, w, in, out) -> r -> {
                    float sum = r;
                    for (int k = starts[r]; k < starts[r + 1]; k++) {
                        sum += in[k] * in[places[k]];
                    }
                    out[r] = sum;
                });
            }
            rows((h, w, in, out) -> r -> {
                int at = -1;
                float best = -in[r];
                for (int k = starts[r]; k < starts[r + 1]; k++) {
                    if (in[k] + in[k + r] > best) {
                        best = in[k] + in[k + r];
                        at = k;
                    }
                }
                out[r] = at;
            });
            rows((h, w, in, out) -> r -> {
                if (r % 3 != 0) {
                    int count = 0;
                    for (int c = 0; c <= r * w / h; c++) {
                        count += in[r * w + c] > 0 ? 1 : 0;
                    }
                    out[r] = count;
                }
            });
            rows((h, w, in, out) -> r -> {
                int sum = 0;
                for (int k = Integer.MAX_VALUE - r * w; k < Integer.MAX_VALUE; k++) {
                    sum += (int) in[k & 1023];
                }
                out[r] = sum;
            });
        }

        private void nests() {
            rows((h, w, in, out) -> r -> {
                int best = 0;
                float least = Float.POSITIVE_INFINITY;
                for (int other = 0; other < h / 2; other++) {
                    float distance = 0;
                    for (int c = 0; c < w; c++) {
                        float difference = in[r * w + c] - in[(other + h) * w + c];
                        distance += difference * difference;
                    }
                    if (distance < least) {
                        least = distance;
                        best = other;
                    }
                }
                out[r] = best + least;
            });
            rows((h, w, in, out) -> r -> {
                int bits = 0;
                for (int other = 0; other < h % 11; other++) {
                    int count = other;
                    for (int c = 0; c < w; c++) {
                        count += in[r * w + c] < in[other * w + c] ? 1 : 0;
                    }
                    bits ^= count;
                    out[r * 11 + other] = bits;
                }
            });
        }

        private void products() {
            cells((h, w, in, out) -> (r, c) -> {
                float sum = 0;
                for (int k = 0; k < h; k++) {
                    sum += in[r * h + k] * in[k * w + c];
                }
                out[r * w + c] = sum;
            });
            cells((h, w, in, out) -> (r, c) -> {
                for (int k = 3; k < w; k++) {
                    out[r * w + c] += in[k * h + r] * 2 * in[c * w + k] + in[k];
                }
            });
            cells((h, w, in, out) -> (r, c) -> {
                out[r * w + c] = in[c];
                for (int k = 0; k < h; k++) {
                    out[r * w + c] = Math.min(out[r * w + c], in[r * h + k] + in[k * w + c]);
                }
            });
            cells((h, w, in, out) -> (r, c) -> {
                float sum = 0;
                int count = 0;
                for (int k = 0; k < w / 4; k++) {
                    if (in[r * w + k] > 0) {
                        sum += Math.abs(in[r * w + k] - in[c * w + k]);
                        count++;
                    }
                }
                if (count > 2) {
                    out[c * h + r] = sum / count;
                }
            });
            cells((h, w, in, out) -> (r, c) -> {
                long sum = r - c;
                for (int k = 0; k < h - 2; k++) {
                    sum += (long) in[r + k] * (int) in[c + k];
                }
                out[r * w + c] = sum;
            });
        }

        private void pictures() {
            cells((h, w, in, out) -> (r, c) -> out[c * h + r] = in[r * w + c] * 2 + in[r]);
            cells((h, w, in, out) -> (r, c) -> out[c * (h + 3) + r + 1] += in[r * w + c]);
            cells((h, w, in, out) -> (r, c) -> {
                float sum = 0;
                for (int dx = -3; dx <= 3; dx++) {
                    if (dx * 0.9f > h % 3) {
                        continue;
                    }
                    sum += in[r * w + c + dx + 3];
                }
                for (int k = 0; k < h; k++) {
                    sum += k + 0.25f * c > 20.5f ? in[r * w + c + k] : -in[c + k];
                }
                out[r * w + c] = sum;
            });
            cells((h, w, in, out) -> (r, c) -> {
                float sum = 0;
                for (int plane = 0; plane < h % 7; plane++) {
                    for (int dy = -1; dy <= 1; dy++) {
                        for (int dx = -1; dx <= 1; dx++) {
                            if (r + dy >= 0 && r + dy < h && c + dx >= 0 && c + dx < w) {
                                sum += in[(plane * h + r + dy) * w + c + dx] * in[plane * 9 + 3 * dy + dx + 4];
                            }
                        }
                    }
                }
                out[r * w + c] = sum;
            });
        }

        private void throwsAlike(int count, Supplier<Kernel1D> kernel) {
            RuntimeException expected = assertThrows(
                    RuntimeException.class, () -> IntStream.range(0, count).forEach(kernel.get()::run));
            RuntimeException actual = assertThrows(expected.getClass(), () -> device.forEach(count, kernel.get()));
            assertEquals(expected.getMessage(), actual.getMessage());
            note(device.inspect(count, kernel.get()));
        }

        private void faults() {
            int[] places = new int[9 * 500];
            places[4 * 500 + 333] = -3;
            places[4 * 500 + 334] = -4;
            int[] sums = new int[9];
            int width = 500;
            throwsAlike(9, () -> r -> {
                int sum = 0;
                for (int c = 0; c < width; c++) {
                    sum += places[places[r * width + c]];
                }
                sums[r] = sum;
            });

            int[] starts = {0, 3, 3, 70, 4000, 4002, 4100, 4400, 4401, 4500};
            throwsAlike(9, () -> r -> {
                int sum = 0;
                for (int k = starts[r]; k < starts[r + 1]; k++) {
                    sum += places[places[k]];
                }
                sums[r] = sum;
            });

            int[][] rows = new int[9][width];
            rows[6] = new int[77];
            throwsAlike(9, () -> {
                Arrays.fill(rows[6], 0);
                return r -> {
                    for (int c = 0; c < width; c++) {
                        rows[r][c] = c + 1;
                    }
                };
            });
        }
    }
}
