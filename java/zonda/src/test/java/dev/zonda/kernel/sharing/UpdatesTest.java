package dev.zonda.kernel.sharing;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.ByteTensor;
import dev.zonda.DataRaceException;
import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.FloatTensor;
import dev.zonda.Grid;
import dev.zonda.HalfTensor;
import dev.zonda.Inspection;
import dev.zonda.IntTensor;
import dev.zonda.Kernel1D;
import dev.zonda.KernelOption;
import dev.zonda.Plan;
import dev.zonda.TaskGraph;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Iterations that update one element give what the JVM gives. The data are such that no sum rounds. */
class UpdatesTest {
    /** Below and above the size from which updates are gathered. */
    private static final int[] COUNTS = {1000, 70_001};

    private final int[] x = new Random(1).ints(70_001, 0, 200).toArray();

    private <T> void agrees(Device device, Supplier<T> fresh, Function<T, Kernel1D> kernel) {
        for (int count : COUNTS) {
            T expected = fresh.get();
            T actual = fresh.get();
            IntStream.range(0, count).forEach(kernel.apply(expected)::run);
            device.forEach(count, kernel.apply(actual));
            assertArrayEquals(new Object[] {expected}, new Object[] {actual});
        }
    }

    @EachDevice
    void everyIterationUpdatesOneElement(Device device) {
        agrees(device, () -> new float[1], sum -> i -> sum[0] += x[i]);
        agrees(device, () -> new double[] {5, 7}, sum -> i -> sum[1] -= x[i] * 0.5);
        agrees(device, () -> new float[1], sum -> i -> sum[0] += x[i] * 0.5 - 50);
        agrees(device, () -> new int[1], count -> i -> count[0]++);
        agrees(device, () -> new int[1], count -> i -> {
            count[0] += 0;
            count[0] += 2;
        });
        agrees(device, () -> new long[] {3}, product -> i -> product[0] *= 2L * x[i] + 1);
        agrees(device, () -> new float[] {3}, product -> i -> product[0] *= x[i] < 100 ? -1 : 1);
        agrees(device, () -> new int[] {-1}, all -> i -> all[0] &= x[i] | 0x701);
        agrees(device, () -> new long[1], any -> i -> any[0] |= 1L << x[i] % 50);
        agrees(device, () -> new int[1], odd -> i -> odd[0] ^= i * x[i]);
        agrees(device, () -> new int[1], sum -> i -> sum[0] = x[i] + sum[0] - i);
    }

    @EachDevice
    void minimaAndMaximaInEachSpelling(Device device) {
        agrees(device, () -> new int[1], most -> i -> most[0] = Math.max(most[0], x[i] * i));
        agrees(device, () -> new double[1], least -> i -> least[0] = Math.min(x[i] - 0.5 * i, least[0]));
        agrees(device, () -> new float[1], most -> i -> most[0] = Math.max(most[0], i == 77 ? Float.NaN : i));
        agrees(device, () -> new long[1], most -> i -> most[0] = i > most[0] ? i : most[0]);
        agrees(device, () -> new float[1], most -> i -> {
            float value = i == 77 ? Float.NaN : x[i] * i;
            if (value > most[0]) {
                most[0] = value;
            }
        });
        agrees(device, () -> new int[1], most -> i -> {
            if (i > most[0] && x[i] < 100) {
                most[0] = i;
            }
        });
        agrees(device, () -> new float[3], most -> i -> {
            float square = i;
            if (Math.sqrt(square) > most[i % 3]) {
                most[i % 3] = (float) Math.sqrt(square);
            }
        });
        agrees(device, () -> new byte[3], most -> i -> most[i % 3] = (byte) Math.max(most[i % 3] & 255, x[i]));
        agrees(device, () -> new int[7], least -> i -> {
            if (least[x[i] % 7] >= -i) {
                least[x[i] % 7] = -i;
            }
        });
    }

    @EachDevice
    void theDataChooseTheElement(Device device) {
        agrees(device, () -> new int[200], counts -> i -> counts[x[i]]++);
        agrees(device, () -> new float[200], sums -> i -> sums[x[i]] = (i & 7) + sums[x[i]]);
        agrees(device, () -> new long[50_000], sums -> i -> sums[x[i] * 201] += i);
        agrees(device, () -> new int[][] {new int[200], new int[200]}, counts -> i -> counts[i & 1][x[i]]--);
        agrees(device, () -> new int[202], counts -> i -> {
            counts[x[i]]++;
            counts[x[i]]++;
            if (i % 3 == 0) {
                counts[201] += 5;
            }
            for (int k = 0; k < x[i] % 4; k++) {
                counts[k] += k;
            }
        });
    }

    @EachDevice
    void otherSpellingsLoseNothing(Device device) {
        agrees(device, () -> new int[200], sums -> i -> sums[x[i]] = i % 3 == 0 ? sums[x[i]] + 1 : sums[x[i]]);
        agrees(device, () -> new int[1], sum -> i -> sum[0] = x[i] > 50 ? sum[0] + i : sum[0]);
        agrees(device, () -> new long[200], sums -> i -> sums[x[i]] = Math.addExact(sums[x[i]], i));
        agrees(device, () -> new int[200], states -> i -> states[x[i]] = states[x[i]] * 31 + 7);
        agrees(device, () -> new boolean[1], any -> i -> any[0] = any[0] || x[i] == 7 && i < 900);
        agrees(device, () -> new boolean[] {true}, all -> i -> all[0] = all[0] && i != 500);
        agrees(device, () -> new boolean[1], odd -> i -> odd[0] = odd[0] != x[i] > 70);
        agrees(device, () -> new boolean[1], odd -> i -> odd[0] = x[i] > 70 ? !odd[0] : odd[0]);
        agrees(device, () -> new boolean[1], any -> i -> any[0] = x[i] < 6 ? any[0] || i == 1 : x[i] == 9 || any[0]);
        agrees(device, () -> new int[200], sums -> i -> {
            int v = x[i];
            sums[v] = (((sums[v] + v + i - v * v + i / 2 + v / 2) + i / 3 + v / 3 + i / 4 + v / 4) + i / 5 + v / 5)
                    + i / 6
                    + v / 6;
        });

        ByteBuffer bigEndian = ByteBuffer.allocateDirect(800);
        device.forEach(x.length, i -> bigEndian.putInt(4 * x[i], bigEndian.getInt(4 * x[i]) + 1));
        assertEquals(Arrays.stream(x).filter(bin -> bin == 9).count(), bigEndian.getInt(36));

        int[] totals = new int[8];
        device.launch(Grid.groups(20).ofSize(64), item -> {
            int[] counts = item.localInts(64);
            counts[item.localX()] = 0;
            item.barrier();
            counts[x[item.globalX()] % 8]++;
            item.barrier();
            totals[item.localX() % 8] += counts[item.localX()];
        });
        assertEquals(20 * 64, Arrays.stream(totals).sum());
    }

    @EachDevice
    void eachElementIsClaimedOnce(Device device) {
        boolean[] visited = new boolean[200];
        int[] count = new int[1];
        device.forEach(x.length, i -> {
            if (!visited[x[i]]) {
                visited[x[i]] = true;
                count[0]++;
            }
        });
        assertEquals(200, count[0]);
    }

    @EachDevice
    void narrowElementsLeaveTheirNeighboursAlone(Device device) {
        agrees(device, () -> new byte[7], counts -> i -> counts[x[i] % 7]++);
        agrees(device, () -> new short[3], sum -> i -> sum[1] -= (short) x[i]);
        agrees(device, () -> new char[3], sums -> i -> sums[x[i] % 3] += (char) i);
        agrees(device, () -> new short[5], most -> i -> most[i % 5] = (short) Math.max(most[i % 5], x[i] - 100));
        agrees(device, () -> new boolean[9], seen -> i -> seen[x[i] % 9] |= i == 500);
    }

    @EachDevice
    void tensorsAreUpdatedToo(Device device) {
        try (IntTensor counts = IntTensor.zeros(device, 20, 10);
                IntTensor turned = counts.transpose();
                HalfTensor halves = HalfTensor.zeros(device, 3);
                ByteTensor bytes = ByteTensor.zeros(device, 3);
                FloatTensor sum = FloatTensor.zeros(device, 1)) {
            device.forEach(1000, i -> {
                turned.set(x[i] % 10, x[i] / 10, turned.get(x[i] % 10, x[i] / 10) + 1);
                halves.set(i % 3, halves.get(i % 3) + 1);
                bytes.set(i % 3, (byte) (bytes.get(i % 3) + 1));
                sum.set(0, sum.get(0) + 1);
            });
            int[] expected = new int[200];
            Arrays.stream(x, 0, 1000).forEach(bin -> expected[bin]++);
            assertArrayEquals(expected, counts.toArray());
            assertArrayEquals(new float[] {334, 333, 333}, halves.toArray());
            assertArrayEquals(new byte[] {78, 77, 77}, bytes.toArray());
            assertEquals(1000, sum.get(0));
        }
    }

    @EachDevice
    void aProductOverThreeAxes(Device device) {
        for (int[] shape : new int[][] {{3, 5, 7}, {9, 21, 300}}) {
            Random random = new Random(2);
            int[][] a = new int[shape[0]][];
            int[][] b = new int[shape[2]][];
            Arrays.setAll(a, i -> random.ints(shape[2], -9, 9).toArray());
            Arrays.setAll(b, k -> random.ints(shape[1], -9, 9).toArray());
            float[][] expected = new float[shape[0]][shape[1]];
            for (int i = 0; i < shape[0]; i++) {
                for (int j = 0; j < shape[1]; j++) {
                    for (int k = 0; k < shape[2]; k++) {
                        expected[i][j] += a[i][k] * b[k][j];
                    }
                }
            }
            float[][] c = new float[shape[0]][shape[1]];
            device.forEach(shape[0], shape[1], shape[2], (i, j, k) -> c[i][j] += a[i][k] * b[k][j]);
            assertArrayEquals(expected, c);
            float[][] d = new float[shape[0]][shape[1]];
            device.forEach(shape[2], shape[0], shape[1], (k, i, j) -> d[i][j] += a[i][k] * b[k][j]);
            assertArrayEquals(expected, d);
        }
    }

    @EachDevice
    void whatIsSharedMayDependOnTheLaunch(Device device) {
        for (int step : new int[] {8, 0, 3}) {
            agrees(device, () -> new int[600_000], sums -> i -> {
                for (int k = 0; k < 8; k++) {
                    sums[i * step + k] += k;
                }
            });
        }
        int[] row = new int[40];
        int[][] rows = new int[500][];
        Arrays.fill(rows, row);
        device.forEach(500, 40, (i, j) -> rows[i][j]++);
        assertTrue(Arrays.stream(row).allMatch(count -> count == 500));

        int[] first = new int[1001];
        int[] second = first;
        device.forEach(1000, i -> {
            first[i]++;
            second[i + 1]++;
        });
        assertEquals(2000, Arrays.stream(first).sum());
    }

    @EachDevice
    void groupsPlansAndReductionsUpdateAlike(Device device) {
        int[] count = new int[1];
        device.launch(Grid.groups(50).ofSize(64), item -> count[0] += 2);
        assertEquals(100, device.reduceInt(100, 0, i -> counted(count), Integer::sum));
        try (Plan plan = new TaskGraph().forEach("count", 9000, i -> count[0]++).compile(device)) {
            plan.run();
            plan.run();
        }
        assertEquals(6400 + 100 + 18_000, count[0]);
    }

    private static int counted(int[] count) {
        count[0]++;
        return 1;
    }

    @EachDevice
    void aCountThatDataGuardHandsOutEachNumberOnce(Device device) {
        int[] count = new int[1];
        int[] kept = new int[x.length];
        device.forEach(x.length, i -> {
            if (x[i] < 50) {
                kept[count[0]++] = i;
            }
        });
        assertArrayEquals(
                IntStream.range(0, x.length).filter(i -> x[i] < 50).toArray(),
                Arrays.stream(kept, 0, count[0]).sorted().toArray());
    }

    @EachDevice
    void aBadIndexStillThrows(Device device) {
        int[] counts = new int[199];
        assertThrows(ArrayIndexOutOfBoundsException.class, () -> device.forEach(x.length, i -> counts[x[i]]++));
        assertThrows(ArrayIndexOutOfBoundsException.class, () -> device.forEach(300, 300, (i, j) -> counts[i] += j));
    }

    @EachDevice
    void iterationsThatKeepApartUseNoAtomics(Device device) {
        int n = 64;
        float[] a = new float[4 * n * n];
        float[][][] cube = new float[n][n][4];
        try (FloatTensor t = FloatTensor.zeros(device, n, n)) {
            Inspection[] all = {
                device.inspect(n, i -> a[i] += 1),
                device.inspect(n, n, (i, j) -> a[j * n + i] *= 2),
                device.inspect(n, n, (i, j) -> t.set(i, j, t.get(i, j) + 1)),
                device.inspect(n, n, (i, j) -> cube[i][j][3] += 1),
                device.inspect(n * n, i -> a[i % n * n + i / n] += 1),
                device.inspect(n, n, (i, j) -> a[i * n + j] = Math.min(a[i * n + j], a[i * n + 3] + a[3 * n + j])),
                device.inspect(Grid.groups(n).ofSize(16), item -> a[item.globalX()] += 1),
                device.inspect(n, i -> {
                    for (int k = 0; k < n; k++) {
                        a[k * n + i] += k;
                    }
                }),
                device.inspect(n, i -> {
                    for (int k = i * n; k < Math.min(n * n, (i + 1) * n); k++) {
                        a[k] += k;
                    }
                }),
                device.inspect(n, i -> {
                    for (int k = i; k < n * n; k += n) {
                        a[2 * k] += 1;
                        a[2 * k + 1] += 1;
                    }
                }),
                device.inspect(n, i -> {
                    if (i == 0) {
                        a[5] += 1;
                    }
                })
            };
            Arrays.stream(all).forEach(seen -> assertFalse(isAtomic(seen), seen::ir));
            assertTrue(isAtomic(device.inspect(n, n, (i, j) -> a[j * (n - 1) + i] *= 2)));
            assertTrue(isAtomic(device.inspect(n, i -> a[i * 65536 * 65536] += 1)));
        }
    }

    /** A fault is claimed with a swap too. */
    private static boolean isAtomic(Inspection seen) {
        return seen.ir()
                .lines()
                .anyMatch(line -> line.matches(".*(atomic|compare_swap).*") && !line.contains("fault_"));
    }

    @EachDevice
    void aSumAndTheOneInItsHandlerLoseNothing(Device device) {
        int[] divisors = new int[10_000];
        Arrays.setAll(divisors, i -> i % 3);
        long[] total = new long[1];
        device.forEach(divisors.length, i -> {
            try {
                total[0] += 6 / divisors[i];
            } catch (ArithmeticException e) {
                total[0] += 100;
            }
        });
        assertEquals(3334 * 100 + 3333 * (6 + 3), total[0]);
    }

    private static int leaves(int depth) {
        return depth == 0 ? 1 : leaves(depth - 1) + leaves(depth - 1);
    }

    private static void addLeaves(int[] totals, int place, int depth) {
        if (depth >= 0) {
            addLeaves(totals, place, depth - 1);
            totals[place] += leaves(depth);
        }
    }

    @EachDevice
    void aRecursiveMethodsSumOfRecursiveCallsLosesNothing(Device device) {
        int[] depths = new int[10_000];
        Arrays.fill(depths, 2);
        int[] totals = new int[2];
        device.forEach(depths.length, i -> addLeaves(totals, i & 1, depths[i]));
        assertArrayEquals(new int[] {5000 * 7, 5000 * 7}, totals);
    }

    private static int countAndGive(int[] totals, int place, int value) {
        totals[place]++;
        return value;
    }

    @EachDevice
    void aRightSideMayWriteOtherElementsOfTheArray(Device device) {
        agrees(device, () -> new int[2], a -> i -> a[0] += countAndGive(a, 1, x[i]));
        agrees(device, () -> new int[8], a -> i -> a[x[i] & 3] += countAndGive(a, 4 + x[i] % 3, 2));
        agrees(device, () -> new int[8], a -> i -> a[x[i] & 3] = Math.max(a[x[i] & 3], countAndGive(a, 7, i)));
        agrees(device, () -> new int[2][4], a -> i -> a[0][x[i] & 3] += countAndGive(a[1], x[i] & 3, 2));
        agrees(device, () -> new byte[9], a -> i -> {
            byte first = a[x[i] & 3];
            byte second = a[4 + x[i] % 5];
            a[x[i] & 3] = (byte) (first + 3);
            a[4 + x[i] % 5] = (byte) (second - 3);
        });
    }

    @EachDevice
    void aRightSideMayWriteTheArrayUnderAnotherName(Device device) {
        agrees(device, () -> new int[8], a -> {
            int[] same = a;
            return i -> a[x[i] & 3] += countAndGive(same, 4 + x[i] % 3, 2);
        });
    }

    @EachDevice
    void aCountHandsOutEachNumberOnceThoughItsRightSideWrites(Device device) {
        int[] counts = new int[2];
        int[] places = new int[x.length];
        Arrays.fill(places, 1);
        int[] numbers = new int[x.length];
        device.forEach(x.length, i -> numbers[i] = counts[places[i] - 1] += countAndGive(counts, places[i], 1));
        Arrays.sort(numbers);
        assertArrayEquals(IntStream.rangeClosed(1, x.length).toArray(), numbers);
    }

    @EachDevice
    void whatTheRightSideWritesToTheElementItselfIsOverwritten(Device device) {
        int[] own = IntStream.range(0, x.length).map(i -> 2 * i).toArray();
        agrees(device, () -> new int[2 * x.length], a -> i -> a[own[i]] += countAndGive(a, own[i] + x[i] % 2, 5));
        agrees(device, () -> new int[2 * x.length], a -> i -> addInward(a, own[i], x[i] % 4, x[i] / 4 % 2));
        int[] total = new int[1];
        assertThrows(
                DataRaceException.class, () -> device.forEach(1000, i -> total[0] += countAndGive(total, 0, x[i])));
    }

    private static int addInward(int[] totals, int place, int depth, int step) {
        return depth == 0 ? 1 : (totals[place] += addInward(totals, place ^ step, depth - 1, step) + 1);
    }

    private static byte raiseByLevel(byte[] best, int depth, int value) {
        if (depth > 0) {
            best[depth] = (byte) Math.max(best[depth], raiseByLevel(best, depth - 1, value) + depth);
        }
        return (byte) value;
    }

    private static int addByLevel(long[] totals, short[][] visits, int depth) {
        if (depth == 0) {
            return 1;
        }
        for (int child = 0; child < 2; child++) {
            try {
                totals[depth] += addByLevel(totals, visits, depth - 1) / child;
            } catch (ArithmeticException e) {
                visits[depth & 1][depth] += (short) addByLevel(totals, visits, depth - 1);
            }
        }
        return depth;
    }

    @EachDevice
    void aRecursiveMethodThatWritesLosesNoUpdate(Device device) {
        agrees(device, () -> new byte[4], best -> i -> raiseByLevel(best, x[i] % 4, i * x[i] % 101));
        agrees(device, () -> new Object[] {new long[4], new short[2][4]}, both -> {
            long[] totals = (long[]) both[0];
            short[][] visits = (short[][]) both[1];
            return i -> addByLevel(totals, visits, x[i] % 4);
        });
    }

    private static class Node {
        int size;
        short visits;
        Node child;

        List<Integer> numbers() {
            return child == null ? List.of() : List.of(size, (int) visits, child.size, (int) child.visits);
        }
    }

    private static final class Twig extends Node {}

    private static int visit(Node node) {
        if (node.child != null) {
            node.size += visit(node.child);
            node.visits += (short) visit(node.child);
        }
        return 2;
    }

    private static int addByTurns(int[] first, int[] second, int depth) {
        if (depth > 0) {
            first[depth] += addByTurns(second, first, depth - 1);
        }
        return 1;
    }

    @EachDevice
    void theElementMayBeInOneOfSeveralArraysOrClasses(Device device) {
        agrees(device, () -> new int[2][4], both -> {
            int[] first = both[0];
            int[] second = both[1];
            return i -> addByTurns(first, second, x[i] % 4);
        });
        for (Device on : List.of(device, device.with(KernelOption.UNCHECKED))) {
            agrees(on, () -> new int[1], total -> i -> (i % 2 == 0 ? total : new int[i % 7 + 1])[0] += x[i]);
            agreesOnNodes(on, root -> i -> (i % 3 == 0 ? root : root.child).visits += (short) x[i]);
        }
        int[] counts = new int[1];
        agreesOnNodes(device, root -> i -> visit(root));
        agreesOnNodes(device, root -> i -> (x[i] < 50 ? root : root.child).size += countAndGive(counts, 0, x[i]));
    }

    @EachDevice
    void anArrayThatIsCapturedOrTheIterationsOwnIsUpdatedInEachSpelling(Device device) {
        for (Device on : List.of(device, device.with(KernelOption.UNCHECKED))) {
            agrees(on, () -> new int[3], all -> i -> {
                int[] a = i % 3 == 0 ? all : i % 3 == 1 ? new int[3] : new int[i % 7 + 3];
                a[0] += x[i];
                a[0]++;
                if ((i ^ 14) > a[1]) {
                    a[1] = i ^ 14;
                }
                a[2] = -(i ^ 9) < a[2] ? -(i ^ 9) : a[2];
            });
            agrees(on, () -> new int[2], all -> i -> {
                int[] a = i % 2 == 0 ? all : new int[8];
                int[] b = i % 3 == 0 ? all : new int[8];
                int first = a[0];
                int second = b[1];
                int sum = 0;
                for (int k = 0; k < x[i] % 5; k++) {
                    sum += x[k];
                }
                a[0] = first + sum;
                b[1] = second + (sum > 200 ? 2 : 3);
            });
            agrees(on, () -> new int[3], all -> i -> raiseByTurns(all, new int[8], 1 + i % 2, i ^ 14));
        }
        agrees(device, () -> new int[1], all -> i -> {
            int[] a = i % 2 == 0 ? all : new int[8];
            a[0] = x[i] > 99 ? a[0] + 1 : a[0];
        });
    }

    @EachDevice
    void suchAnUpdateMayTakeItsValueFromAnotherWorkItem(Device device) {
        int[] all = new int[1];
        device.launch(Grid.groups(2).ofSize(64), item -> {
            int[] a = item.localX() % 2 == 0 ? all : new int[8];
            a[0] += item.subGroupShuffle(item.groupX() + 1, 0);
        });
        assertEquals(32 + 2 * 32, all[0]);
    }

    /** Code that gave each guard a copy of its own would have a thousand of them. */
    @EachDevice
    void guardedElementsOfATileAreNotTakenForSuchUpdates(Device device) {
        float[] all = new float[1003];
        for (Kernel1D kernel :
                List.<Kernel1D>of(i -> doubleTile(all, i), i -> doubleTile(i < 99 ? all : new float[9], i))) {
            assertTrue(device.inspect(101, kernel).parallelLoop().lines().count() < 3000);
        }
    }

    private static void doubleTile(float[] a, int tile) {
        float[] values = new float[10];
        for (int k = 0; k < 10; k++) {
            values[k] = tile * 10 + k < a.length ? a[tile * 10 + k] : 0;
        }
        for (int k = 0; k < 10; k++) {
            if (tile * 10 + k < a.length) {
                a[tile * 10 + k] = 2 * values[k];
            }
        }
    }

    private static int raiseByTurns(int[] first, int[] second, int depth, int value) {
        int below = depth == 0 ? 0 : raiseByTurns(second, first, depth - 1, value);
        if (value + below > first[depth]) {
            first[depth] = value + below;
        }
        return below + 1;
    }

    private void agreesOnNodes(Device device, Function<Node, Kernel1D> kernel) {
        Node[] roots = {new Node(), new Node()};
        for (Node root : roots) {
            root.child = new Twig();
            root.child.child = new Node();
        }
        IntStream.range(0, x.length).forEach(kernel.apply(roots[0])::run);
        device.forEach(x.length, kernel.apply(roots[1]));
        assertEquals(roots[0].numbers(), roots[1].numbers());
    }

    @EachDevice
    void aFieldOfSeveralClassesIsUpdatedInEachSpelling(Device device) {
        agreesOnNodes(device, root -> i -> {
            Node node = i % 2 > 0 ? root : root.child;
            node.size = (i ^ 14) > node.size ? i ^ 14 : node.size;
            node.visits = (short) (x[i] > 99 ? node.visits + 1 : node.visits);
        });
        agreesOnNodes(device, root -> i -> {
            Node node = i % 2 > 0 ? root : root.child;
            if ((i ^ 14) > node.size) {
                node.size = i ^ 14;
            }
        });
        agreesOnNodes(device, root -> i -> {
            Node node = i % 2 > 0 ? root : root.child;
            node.size++;
            for (int k = 0; k < x[i] % 4; k++) {
                node.size += k;
            }
        });
    }

    private static int changeInEachWay(int[][] rows, int depth, int value) {
        if (depth > 0) {
            int found;
            if (rows[0][depth] < (found = changeInEachWay(rows, depth - 1, value))) {
                rows[0][depth] = found;
            }
            int old = rows[1][depth];
            found = changeInEachWay(rows, depth - 1, value);
            rows[1][depth] = found > old ? found : old;
            rows[2][depth] = Math.addExact(rows[2][depth], changeInEachWay(rows, depth - 1, 1));
        }
        return value;
    }

    @EachDevice
    void aTestOrAnExactSumMayWaitForARecursiveCall(Device device) {
        agrees(device, () -> new int[3][3], rows -> i -> changeInEachWay(rows, i % 64 == 0 ? 2 : 0, i));
        agrees(device, () -> new int[4], a -> i -> a[x[i] & 3] = Math.addExact(a[x[i] & 3], leaves(x[i] % 3)));
    }

    private static int addByTurns(IntTensor first, IntTensor second, int[] places, int depth) {
        if (depth > 0) {
            first.set(places[depth], first.get(places[depth]) + addByTurns(second, first, places, depth - 1));
        }
        return 1;
    }

    @EachDevice
    void theIndexMayBeWorkedOutTwiceRoundARecursiveCall(Device device) {
        try (IntTensor first = IntTensor.zeros(device, 3);
                IntTensor second = IntTensor.zeros(device, 3)) {
            int[] places = {0, 2, 1, 0};
            device.forEach(5000, i -> addByTurns(first, second, places, 3 - x[i] / 200));
            assertArrayEquals(new int[] {5000, 0, 5000}, first.toArray());
            assertArrayEquals(new int[] {0, 5000, 0}, second.toArray());
        }
    }

    @EachDevice
    void sumsThatWaitLeaveRoomForDeepRecursion(Device device) {
        int[] first = new int[601];
        int[] second = new int[601];
        device.forEach(64, i -> addByTurns(first, second, 600 - x[i] / 200));
        assertEquals(64 * 600, IntStream.of(first).sum() + IntStream.of(second).sum());
    }
}
