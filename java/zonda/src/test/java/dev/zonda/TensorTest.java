package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.internal.algorithms.RandomBits;
import dev.zonda.internal.tensor.Chunks;
import dev.zonda.internal.tensor.Overlap;
import dev.zonda.internal.tensor.Tensors;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class TensorTest {
    private static final float[] AWKWARD = {
        Float.NaN, -Float.NaN, 0f, -0f, 1.5f, -2.5f, 300.7f, 3e9f, -1e19f, Float.MIN_VALUE, Float.NEGATIVE_INFINITY
    };

    private final TensorScope scope = TensorScope.open();

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    @EachDevice
    void getAndSetWorkInKernelsAndOutside(Device device) {
        IntTensor cube = IntTensor.zeros(device, new int[] {2, 3, 4});
        device.forEach(2, 3, 4, (p, r, c) -> cube.set(p, r, c, 100 * p + 10 * r + c));
        IntTensor side = cube.select(0, 1).transpose();
        side.set(3, 2, -side.get(3, 2));
        assertEquals(-123, cube.get(23));
        assertEquals(110, side.get(1L));
        assertThrows(IndexOutOfBoundsException.class, () -> side.get(0, 3));
        assertThrows(IndexOutOfBoundsException.class, () -> device.forEach(4, 4, (r, c) -> side.set(r, c, 0)));
        assertThrows(IllegalArgumentException.class, () -> cube.get(0, 0));
    }

    @EachDevice
    void closingAViewLeavesItsParentAndClosingAParentEndsItsViews(Device device) {
        FloatTensor parent = FloatTensor.zeros(device, 2, 2);
        FloatTensor closed = parent.transpose();
        FloatTensor open = parent.reshape(-1);
        closed.close();
        assertThrows(IllegalStateException.class, closed::toArray);
        assertThrows(IllegalStateException.class, () -> device.forEach(1, i -> closed.set(i, 1)));
        assertEquals(0, open.sum());
        parent.close();
        parent.close();
        assertThrows(IllegalStateException.class, () -> open.add(1f));
        assertThrows(IllegalStateException.class, () -> device.forEach(1, i -> open.set(i, 1)));
        assertTrue(open.toString().endsWith("(closed)"));
    }

    @EachDevice
    void factories(Device device) {
        assertArrayEquals(
                new long[] {10, 7, 4}, LongTensor.arange(device, 10, 1, -3).toArray());
        assertArrayEquals(
                new float[] {1, 1.5f}, FloatTensor.arange(device, 1, 2, 0.5f).toArray());
        assertEquals(0, IntTensor.arange(device, 5, 1, 1).size());
        assertArrayEquals(
                new int[] {Integer.MIN_VALUE, -1, Integer.MAX_VALUE - 1},
                IntTensor.arange(device, Integer.MIN_VALUE, Integer.MAX_VALUE, Integer.MAX_VALUE)
                        .toArray());
        assertThrows(IllegalArgumentException.class, () -> IntTensor.arange(device, 0, 1, 0));
        assertThrows(IllegalArgumentException.class, () -> FloatTensor.zeros(device, 2, -1));
        assertThrows(IllegalArgumentException.class, () -> FloatTensor.of(device, new float[5], 2, 3));
    }

    @EachDevice
    void buffersAndOtherDevices(Device device) {
        FloatBuffer buffer = ByteBuffer.allocateDirect(4 * (Chunks.LENGTH + 3)).asFloatBuffer();
        buffer.put(1, 5).put(Chunks.LENGTH + 2, 7).position(1);
        FloatTensor tensor = FloatTensor.of(device, buffer.asReadOnlyBuffer(), 2, Chunks.LENGTH / 2 + 1);
        for (Device other : TestDevices.all()) {
            FloatTensor far = tensor.transpose().copy(other);
            assertEquals(12, far.sum());
            assertEquals(7, far.get(Chunks.LENGTH / 2, 1));
        }
        tensor.mul(2f).copyTo(buffer);
        assertEquals(1, buffer.position());
        assertEquals(14, buffer.get(Chunks.LENGTH + 2));
    }

    @EachDevice
    void randomNumbersDependOnlyOnTheSeed(Device device) {
        float[] expected = new float[1000];
        for (int i = 0; i < expected.length; i++) {
            expected[i] = RandomBits.uniformFloat(24, 42, i);
        }
        assertArrayEquals(expected, FloatTensor.uniform(device, 42, 10, 100).toArray());
        assertFalse(FloatTensor.uniform(device, 43, 1000)
                .eq(FloatTensor.of(device, expected))
                .any());
        assertEquals(0.5, FloatTensor.uniform(device, 1, 100_000).mean(), 0.005);
        assertTrue(HalfTensor.uniform(device, 1, 100_000).max() < 1);
        FloatTensor normal = FloatTensor.normal(device, 1, 100_000);
        assertEquals(0, normal.mean(), 0.015);
        assertEquals(1, normal.mul(normal).mean(), 0.02);
        assertEquals(0.0455, normal.abs().gt(2f).mean(), 0.003);
        IntTensor dice = IntTensor.uniform(device, 1, -2, 4, 60_000);
        assertEquals(-2, dice.min());
        assertEquals(3, dice.max());
        assertEquals(10_000, dice.eq(0).sum(), 400);
    }

    @EachDevice
    void castsAreJavas(Device device) {
        FloatTensor x = FloatTensor.of(device, AWKWARD);
        byte[] bytes = x.toByte().toArray();
        short[] shorts = x.toShort().toArray();
        long[] longs = x.toLong().toArray();
        float[] back = x.toLong().toFloat().toArray();
        float[] halves = x.toHalf().toArray();
        for (int i = 0; i < AWKWARD.length; i++) {
            assertEquals((byte) AWKWARD[i], bytes[i]);
            assertEquals((short) AWKWARD[i], shorts[i]);
            assertEquals((long) AWKWARD[i], longs[i]);
            assertEquals((float) (long) AWKWARD[i], back[i]);
        }
        assertArrayEquals(
                new float[] {1.5f, -2.5f, 300.75f, Float.POSITIVE_INFINITY}, Arrays.copyOfRange(halves, 4, 8));
    }

    @EachDevice
    void mathIsJavasWithinOpenClsBounds(Device device) {
        FloatTensor x = FloatTensor.of(device, new float[] {0.75f});
        double[] expected = {
            Math.sqrt(0.75),
            Math.exp(0.75),
            Math.log(0.75),
            Math.sin(0.75),
            Math.cos(0.75),
            Math.tan(0.75),
            Math.tanh(0.75),
            0,
            1,
            1,
            Math.pow(0.75, 2.5),
            0.25,
            1
        };
        FloatTensor all = FloatTensor.concatenate(
                0,
                x.sqrt(),
                x.exp(),
                x.log(),
                x.sin(),
                x.cos(),
                x.tan(),
                x.tanh(),
                x.floor(),
                x.ceil(),
                x.rint(),
                x.pow(2.5f),
                x.rem(0.5f),
                x.div(x));
        for (int i = 0; i < expected.length; i++) {
            assertEquals(expected[i], all.get(i), 1e-6);
        }
        IntTensor ints = IntTensor.of(device, new int[] {-7, 12});
        assertArrayEquals(new int[] {-3 ^ 1, 6 ^ 1}, ints.div(2).xor(1).toArray());
        assertArrayEquals(
                new int[] {-2 & 6 | 8, 2 & 6 | 8}, ints.rem(5).and(6).or(8).toArray());
    }

    @EachDevice
    void nanAndSignedZerosFollowJava(Device device) {
        Random random = new Random(3);
        for (int length : new int[] {AWKWARD.length, 9001}) {
            float[] values = Arrays.copyOf(AWKWARD, length);
            for (int i = AWKWARD.length; i < length; i++) {
                values[i] = Float.intBitsToFloat(random.nextInt());
            }
            FloatTensor x = FloatTensor.of(device, values);
            Arrays.sort(values);
            assertArrayEquals(values, x.sort().toArray());
            assertEquals(Float.NaN, x.max());
            assertEquals(0, x.argmin());
        }
        assertEquals(-0f, FloatTensor.of(device, new float[] {0f, -0f}).min());
        assertFalse(FloatTensor.of(device, new float[] {0f, -0f}).any());
    }

    @EachDevice
    void integersSumToLongsAndSortOverTheirWholeRange(Device device) {
        assertEquals(
                3L * Integer.MAX_VALUE,
                IntTensor.full(device, Integer.MAX_VALUE, 3).sum());
        assertEquals(-128 * -128 * -128, ByteTensor.full(device, -128, 3).product());
        assertEquals(0x1p63, LongTensor.full(device, Long.MAX_VALUE, 3).mean(), 1e4);
        long[] values = new Random(4).longs(5003).toArray();
        assertArrayEquals(
                LongStream.of(values).sorted().toArray(),
                LongTensor.of(device, values).sort().toArray());
    }

    @EachDevice
    void aSortTakesKeysWithFewDistinctDigits(Device device) {
        int[] values =
                new Random(5).ints(30_011).map(value -> value & 0x81f30101).toArray();
        assertArrayEquals(
                Arrays.stream(values).sorted().toArray(),
                IntTensor.of(device, values).sort().toArray());
    }

    /** They are long enough for the groups of a small GPU to count several tiles each, and end in a part of one. */
    @EachDevice
    void aSortTakesLongRows(Device device) {
        int length = 150_001;
        int[] values =
                new Random(7).ints(2L * length).map(value -> value & 0x9f7f0303).toArray();
        int[] expected = values.clone();
        Arrays.sort(expected, 0, length);
        Arrays.sort(expected, length, 2 * length);
        assertArrayEquals(
                expected,
                IntTensor.of(device, values).reshape(2, length).sort(1).toArray());
        long[] wide = Arrays.stream(values, 0, 50_021)
                .mapToLong(value -> (long) value << 24 | value & 1)
                .toArray();
        assertArrayEquals(
                LongStream.of(wide).sorted().toArray(),
                LongTensor.of(device, wide).sort().toArray());
    }

    @EachDevice
    void aSortIsStableAcrossGroups(Device device) {
        long[] values = new Random(6)
                .longs(20_011)
                .map(value -> value & 0x8103000700ff0111L)
                .toArray();
        long[] order = LongTensor.of(device, values).argsort(0).toArray();
        for (int i = 1; i < order.length; i++) {
            int step = Long.compare(values[(int) order[i - 1]], values[(int) order[i]]);
            assertTrue(step < 0 || step == 0 && order[i - 1] < order[i]);
        }
    }

    @Tag("heavy")
    @EachDevice
    void aSortTakesMoreRowsThanSixteenBitsCount(Device device) {
        int rows = 66_000;
        int length = 300;
        int[] values = new Random(9).ints(rows * length).toArray();
        int[] sorted =
                IntTensor.of(device, values).reshape(rows, length).sort(1).toArray();
        for (int row = 0; row < rows; row++) {
            Arrays.sort(values, row * length, (row + 1) * length);
        }
        assertArrayEquals(values, sorted);
    }

    @EachDevice
    void aScanKeepsTheOrderOfItsElements(Device device) {
        // The latest value that is not 0: associative, but not commutative.
        int[] values = new Random(6)
                .ints(20_011, 0, 5000)
                .map(value -> value < 4990 ? 0 : value)
                .toArray();
        IntTensor x = IntTensor.of(device, values);
        assertEquals(Arrays.stream(values).reduce(0, (a, b) -> a ^ b), x.reduce(0, (a, b) -> a ^ b));
        Arrays.parallelPrefix(values, (a, b) -> b != 0 ? b : a);
        assertArrayEquals(values, x.scan(0, (a, b) -> b != 0 ? b : a, 0).toArray());
    }

    @Tag("heavy")
    @EachDevice
    void aScanKeepsThatOrderHoweverItsLinesAreCut(Device device) {
        for (int[] shape : new int[][] {{20_011, 9}, {300_007, 2}, {3000, 131}}) {
            int rows = shape[0];
            int columns = shape[1];
            int[] values = new Random(rows)
                    .ints(rows * columns, -50_000, 10)
                    .map(it -> Math.max(it, 0))
                    .toArray();
            IntTensor x = IntTensor.of(device, values, shape);
            int[] along = values.clone();
            Arrays.setAll(along, i -> along[i] != 0 || i % columns == 0 ? along[i] : along[i - 1]);
            assertArrayEquals(along, x.scan(0, (a, b) -> b != 0 ? b : a, 1).toArray());
            Arrays.setAll(values, i -> values[i] != 0 || i < columns ? values[i] : values[i - columns]);
            assertArrayEquals(values, x.scan(0, (a, b) -> b != 0 ? b : a, 0).toArray());
        }
    }

    @Tag("heavy")
    @EachDevice
    void aScanGoesOnOverSeveralTilesInAGroup(Device device) {
        long[] values = new Random(7).longs(4_500_007).toArray();
        try (LongTensor x = LongTensor.of(device, values);
                LongTensor sums = x.cumsum()) {
            Arrays.parallelPrefix(values, Long::sum);
            assertArrayEquals(values, sums.toArray());
        }
    }

    @EachDevice
    void matmulTakesVectors(Device device) {
        FloatTensor matrix = FloatTensor.arange(device, 6).reshape(2, 3);
        FloatTensor vector = FloatTensor.arange(device, 3);
        assertEquals("FloatTensor[2]", Tensors.describe(matrix.matmul(vector)));
        assertArrayEquals(new float[] {5, 14}, vector.matmul(matrix.transpose()).toArray());
        assertEquals(0, vector.matmul(vector).rank());
        assertThrows(IllegalArgumentException.class, () -> matrix.matmul(matrix));
    }

    @EachDevice
    void textShowsSmallTensorsWholeAndLargeOnesByTheirEdges(Device device) {
        String on = " on " + device.id() + "\n";
        assertEquals(
                "IntTensor[2, 2]" + on + "[[-5,  0],\n [ 5, 10]]",
                IntTensor.arange(device, -5, 11, 5).reshape(2, 2).toString());
        assertEquals(
                "LongTensor[1000]" + on + "[0, 1, 2, ..., 997, 998, 999]",
                LongTensor.arange(device, 1000).toString());
        assertEquals(
                "FloatTensor[]" + on + "1.5", FloatTensor.full(device, 1.5f).toString());
    }

    @Test
    void overlapIsExact() {
        Random random = new Random(8);
        ByteTensor whole = ByteTensor.zeros(Device.byId("cpu"), 360);
        for (int round = 0; round < 2000; round++) {
            Tensor a = randomView(whole, random);
            Tensor b = randomView(whole, random);
            Set<Long> positions = new HashSet<>(
                    LongStream.range(0, a.size()).map(a::locate).boxed().toList());
            assertEquals(
                    LongStream.range(0, b.size()).map(b::locate).anyMatch(positions::contains), Overlap.exists(a, b));
        }
    }

    @Tag("heavy")
    @EachDevice
    void sizesPastTwoToThe31(Device device) {
        long size = (1L << 31) + 5;
        ByteTensor x = ByteTensor.zeros(device, size);
        x.slice(0, size - 1, size - 8, -3).fill(2);
        assertEquals(2, x.get(size - 7));
        assertEquals(size + 6, x.add(1).sum());
        assertThrows(ArithmeticException.class, x::toArray);
    }

    private static Tensor randomView(ByteTensor whole, Random random) {
        ByteTensor view = random.nextBoolean()
                ? whole.reshape(6, 6, 10)
                : whole.reshape(4, 9, 10).transpose();
        for (int axis = 0; axis < 3; axis++) {
            int from = random.nextInt((int) view.shape()[axis]);
            int to = random.nextInt((int) view.shape()[axis]);
            view = view.slice(axis, from, to, (to < from ? -1 : 1) * (1 + random.nextInt(3)));
        }
        return view;
    }

    @EachDevice
    void aKernelCanAskForAnExtent(Device device) {
        IntTensor extents = IntTensor.zeros(device, 2, 3, 4, 5, 6);
        int[] seen = new int[6];
        device.forEach(6, axis -> seen[axis] = axis < 5 ? extents.length(axis) : (int) extents.size(-2));
        assertArrayEquals(new int[] {2, 3, 4, 5, 6, 5}, seen);
        assertThrows(
                IllegalArgumentException.class, () -> device.forEach(6, axis -> seen[axis] = extents.length(axis)));
    }
}
