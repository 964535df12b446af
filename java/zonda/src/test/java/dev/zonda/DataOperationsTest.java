package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.zonda.Model.Sample;
import dev.zonda.internal.ElementType;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** Softmax, variances, and what a group-by or a join is made of. */
class DataOperationsTest {
    private final TensorScope scope = TensorScope.open();
    private final Random random = new Random(1);

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    private static double[] descendingOrder(double[] line) {
        return IntStream.range(0, line.length)
                .boxed()
                .sorted(Comparator.<Integer>comparingDouble(i -> line[i]).reversed())
                .mapToDouble(i -> i)
                .toArray();
    }

    private static double variance(double[] line) {
        double mean = Arrays.stream(line).sum() / line.length;
        return Arrays.stream(line).map(x -> (x - mean) * (x - mean)).sum() / line.length;
    }

    @EachDevice
    void manyKeysAreMadeUniqueWhateverTheirRange(Device device) {
        int[][] ranges = {
            {-9000, 9000}, {7, 600_000}, {Integer.MAX_VALUE - 50, Integer.MAX_VALUE}, {Integer.MIN_VALUE, 9}
        };
        for (int[] range : ranges) {
            int[] keys = new Random(1).ints(20_000, range[0], range[1]).toArray();
            assertArrayEquals(
                    IntStream.of(keys).sorted().distinct().toArray(),
                    IntTensor.of(device, keys).unique().toArray());
        }
    }

    @EachDevice
    void aFilterKeepsFewOrManyAtAnySize(Device device) {
        for (int size : new int[] {0, 7, 64, 65, 20_011}) {
            int[] values = new Random(size).ints(size, 0, 100).toArray();
            IntTensor x = IntTensor.of(device, values);
            for (int bound : new int[] {0, 3, 50, 100}) {
                assertArrayEquals(
                        IntStream.of(values).filter(it -> it < bound).toArray(),
                        x.filter(x.lt(bound)).toArray());
            }
        }
    }

    @Tag("heavy")
    @EachDevice
    void keysMaySpanMoreBitsThanACacheHolds(Device device) {
        int count = 9_000_001;
        try (IntTensor keys = IntTensor.arange(device, count).mul(-31);
                IntTensor distinct = keys.unique()) {
            assertArrayEquals(
                    IntStream.range(0, count).map(i -> 31 * (i + 1 - count)).toArray(), distinct.toArray());
        }
    }

    @Tag("heavy")
    @EachDevice
    void manyKeysThatLieFarApartAreSorted(Device device) {
        int[] keys = new Random(3).ints(9_000_001).map(key -> key & 0xfff0ffe0).toArray();
        try (IntTensor all = IntTensor.of(device, keys);
                IntTensor distinct = all.slice(0, 5, keys.length).unique()) {
            int[] sorted = Arrays.stream(keys).skip(5).sorted().toArray();
            IntStream firsts = IntStream.range(0, sorted.length).filter(i -> i == 0 || sorted[i] != sorted[i - 1]);
            assertArrayEquals(firsts.map(i -> sorted[i]).toArray(), distinct.toArray());
        }
    }

    @EachDevice
    void softmaxDoesNotOverflow(Device device) {
        Sample x = Model.sample(device, ElementType.FLOAT, random, 3, 70, 2);
        Model expected = x.model().mapLines(1, line -> {
            double total = Arrays.stream(line).map(Math::exp).sum();
            return Arrays.stream(line).map(value -> Math.exp(value) / total).toArray();
        });
        Expect.near(expected, ((FloatTensor) x.tensor()).add(1000).softmax(-2), 8);
        float[] edges = {0, Float.NEGATIVE_INFINITY, 1, Float.NaN};
        assertArrayEquals(
                new float[] {1, 0, Float.NaN, Float.NaN},
                BFloat16Tensor.of(device, edges, 2, 2).softmax(1).toArray());
        assertArrayEquals(
                new long[] {2, 0}, FloatTensor.zeros(device, 2, 0).softmax(1).shape());
    }

    @EachDevice
    void varianceIsNotSwampedByTheMean(Device device) {
        Sample x = Model.sample(device, ElementType.FLOAT, random, 301, 4);
        FloatTensor far = ((FloatTensor) x.tensor()).add(1e7f);
        assertEquals(variance(x.model().values()), far.variance(), 1e-4);
        Expect.near(x.model().reduce(0, DataOperationsTest::variance), far.variance(0), 16);
        assertEquals(far.variance(), far.variance(-1, 0).get(0), 1e-4);
        assertEquals(1.25, IntTensor.arange(device, 4).variance());
        assertEquals(Float.NaN, FloatTensor.zeros(device, 0).variance());
    }

    @EachDevice
    void theFirstOfEqualElementsWins(Device device) {
        int[][] cases = {{3, 7, 2, 7}, {2, 5003, 1, 3}, {1, 9001, 2, 1}, {0, 300, 1, 2}, {2, 5, 1, 0}};
        for (int[] it : cases) {
            Model x = Model.of(Arrays.copyOf(it, 3), at -> random.nextInt(1 + it[1] / 3));
            IntTensor tensor = (IntTensor) x.toTensor(device, ElementType.INT);
            Model order = x.mapLines(1, DataOperationsTest::descendingOrder);
            TopK<IntTensor> top = tensor.topK(it[3], 1);
            int[] shape = {it[0], it[3], it[2]};
            Model.of(shape, at -> order.values()[(at[0] * it[1] + at[1]) * it[2] + at[2]])
                    .check(top.indices());
            Model.of(shape, at -> x.at(at[0], (int) order.at(at), at[2])).check(top.values());
        }
        FloatTensor odd = FloatTensor.of(device, new float[] {1, -0f, Float.NaN, 0, 1});
        assertArrayEquals(
                new float[] {Float.NaN, 1, 1, 0, -0f}, odd.sortDescending().toArray());
        assertArrayEquals(new long[] {2, 0, 4, 3, 1}, odd.argsortDescending().toArray());
        Expect.refusal("no 6 largest", () -> odd.topK(6, 0));
        Expect.refusal("no -1 largest", () -> odd.topK(-1, 0));
    }

    @EachDevice
    void zerosAreAlikeAndSoAreNaNs(Device device) {
        FloatTensor x = FloatTensor.of(device, new float[] {Float.NaN, 0, 2, -0f, -Float.NaN, -3}, 2, 3);
        FloatTensor distinct = x.transpose().unique();
        assertArrayEquals(new float[] {-3, 0, 2, Float.NaN}, distinct.toArray(), 0f);
        assertArrayEquals(
                new long[] {3, 1, 2, 1, 3, 0}, distinct.searchSorted(x).toArray());
        assertArrayEquals(
                new long[] {4, 2, 3, 2, 4, 1}, distinct.searchSortedRight(x).toArray());
        FloatTensor none = FloatTensor.zeros(device, 0, 2).unique();
        assertArrayEquals(new long[6], none.searchSorted(x).toArray());
        Expect.refusal("one axis", () -> x.searchSorted(x));
    }

    @EachDevice
    void aGroupByTakesAFewLines(Device device) {
        int[] keys = random.ints(5000, -40, 40).map(key -> key * 1000).toArray();
        IntTensor column = IntTensor.of(device, keys);
        Sample rows = Model.sample(device, ElementType.FLOAT, random, keys.length, 2);
        IntTensor groups = column.unique();
        int[] expected = Arrays.stream(keys).distinct().sorted().toArray();
        assertArrayEquals(expected, groups.toArray());
        FloatTensor sums = FloatTensor.zeros(device, groups.size(), 2);
        sums.scatterAdd(0, groups.searchSorted(column), (FloatTensor) rows.tensor());
        Model totals = Model.of(
                new int[] {expected.length, 2},
                at -> IntStream.range(0, keys.length)
                        .filter(i -> keys[i] == expected[at[0]])
                        .mapToDouble(i -> rows.model().at(i, at[1]))
                        .sum());
        totals.check(sums);
        Model.of(new int[] {3, 2}, totals::at).check(sums.filter(0, groups.le(expected[2])));
        Expect.refusal("has the shape [2]", () -> sums.filter(1, groups.gt(0)));
    }

    @EachDevice
    void scatterAddLosesNothing(Device device) {
        IntTensor places = IntTensor.arange(device, 1000).rem(2);
        BFloat16Tensor narrow = BFloat16Tensor.zeros(device, 2);
        narrow.scatterAdd(0, places, BFloat16Tensor.full(device, 1));
        assertArrayEquals(new float[] {500, 500}, narrow.toArray());
        FloatTensor floats = FloatTensor.of(device, new float[] {1, 0, -0f});
        floats.scatterAdd(0, places, FloatTensor.full(device, 0.5f));
        assertArrayEquals(new float[] {251, 250, -0f}, floats.toArray());
        DoubleTensor doubles = DoubleTensor.of(device, new double[] {1, 0, -0.0});
        doubles.scatterAdd(0, places, DoubleTensor.full(device, 0.5));
        assertArrayEquals(new double[] {251, 250, -0.0}, doubles.toArray());
        LongTensor wide = LongTensor.of(device, new long[] {1, 0});
        wide.scatterAdd(0, wide, wide);
        assertArrayEquals(new long[] {1, 1}, wide.toArray());
        places.set(999, 2);
        assertThrows(IndexOutOfBoundsException.class, () -> wide.scatterAdd(0, places, LongTensor.full(device, 1)));
        assertArrayEquals(new long[] {1, 1}, wide.toArray());
        LongTensor many = LongTensor.zeros(device, 400);
        places.set(999, 400);
        assertThrows(IndexOutOfBoundsException.class, () -> many.scatterAdd(0, places, LongTensor.full(device, 1)));
        assertEquals(0, many.sum());
    }
}
