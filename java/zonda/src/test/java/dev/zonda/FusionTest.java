package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.Native;
import dev.zonda.internal.tensor.Tensors;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** A chain waits and runs as one kernel, yet behaves as if each step had run when it was called. */
class FusionTest {
    private static float staticScale;

    private final TensorScope scope = TensorScope.open();

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    @EachDevice
    void aChainTakesNoMemoryBetweenItsSteps(Device device) {
        FloatTensor x = FloatTensor.full(device, 3, 100_000);
        x.sum();
        long used = Native.usedBytes(device.handle());
        float scale = 2;
        FloatTensor middle = x.mul(2f).add(x).map(v -> v * scale);
        FloatTensor result = middle.sub(2f).sqrt();
        assertEquals(400_000, result.sum());
        assertTrue(Native.usedBytes(device.handle()) <= used);
        assertEquals(4, result.get(7));
        assertNull(result.storage.pending());
        assertNotNull(middle.storage.pending());
    }

    @EachDevice
    void noLaterWriteChangesAResult(Device device) {
        FloatTensor ones = FloatTensor.full(device, 1, 2, 2);
        List<Consumer<FloatTensor>> writes = List.of(
                x -> x.set(0, 9),
                x -> x.fill(9),
                x -> x.copyFrom(new float[4]),
                x -> x.copyFrom(x.transpose()),
                x -> x.copyFrom(x.add(1)),
                x -> x.transpose().select(0, 1).fill(9),
                x -> x.scatter(0, IntTensor.of(device, new int[] {1, 0}), x),
                x -> device.forEach(4, i -> x.set(i, 9)),
                x -> device.forEach(4, i -> Atomics.add(x, i, 9)),
                x -> device.call(Gemm.of(ones, ones, x)),
                x -> {
                    try (Plan plan = new TaskGraph()
                            .forEach("write", 4, i -> x.set(i, 9))
                            .compile(device)) {
                        plan.run();
                    }
                },
                FloatTensor::close);
        for (Consumer<FloatTensor> write : writes) {
            FloatTensor x = FloatTensor.of(device, new float[] {1, 2, 3, 4}, 2, 2);
            FloatTensor doubled = x.mul(2f);
            FloatTensor further = doubled.add(x);
            write.accept(x);
            doubled.set(1, 0);
            assertArrayEquals(new float[] {3, 6, 9, 12}, further.toArray());
            assertArrayEquals(new float[] {2, 0, 6, 8}, doubled.toArray());
        }
    }

    /** Centres and scales each row. With {@code stepwise}, each step is computed before the next begins. */
    private static FloatTensor normalized(FloatTensor x, boolean stepwise) {
        UnaryOperator<FloatTensor> step = stepwise ? FloatTensor::copy : UnaryOperator.identity();
        FloatTensor centred = step.apply(x.sub(step.apply(x.mean(-1)).unsqueeze(-1)));
        FloatTensor largest = step.apply(step.apply(centred.abs().max(-1)).add(1f));
        return centred.div(largest.unsqueeze(-1));
    }

    @EachDevice
    void totalsOfRowsAndTheWorkRoundThemAreOneKernel(Device device) {
        for (int[] shape : new int[][] {{13, 64}, {3, 7, 333}, {1, 1000}, {300, 768}, {70, 4101}}) {
            FloatTensor x = FloatTensor.arange(device, Arrays.stream(shape).reduce(1, (a, b) -> a * b))
                    .sin()
                    .reshape(shape)
                    .copy();
            assertArrayEquals(
                    normalized(x, true).toArray(), normalized(x, false).toArray());
        }
        FloatTensor x = FloatTensor.full(device, 1, 9, 100);
        long before = Native.compilations();
        assertEquals(
                -9,
                x.sub(x.mul(0.125f).floor().add(0.1f).sum(1).rint().unsqueeze(1))
                        .get(8, 99));
        assertTrue(Native.compilations() <= before + 1);
    }

    @EachDevice
    void aLongChainOfFewElementsIsComputedWhenItIsUsedAgain(Device device) {
        FloatTensor x = FloatTensor.full(device, 3, 50);
        UnaryOperator<FloatTensor> lengthen =
                it -> it.add(3f).mul(2f).sub(x).add(x).abs();
        FloatTensor twice = lengthen.apply(x);
        assertEquals(600, twice.sum());
        assertNotNull(twice.storage.pending());
        assertEquals(13, twice.add(1f).max());
        assertNull(twice.storage.pending());

        FloatTensor squared = lengthen.apply(x);
        assertEquals(144, squared.mul(squared).max());
        assertNull(squared.storage.pending());

        FloatTensor rows = FloatTensor.full(device, 3, 2, 64);
        FloatTensor totalled = rows.add(3f).mul(2f).sub(rows).add(rows).abs();
        assertEquals(0, totalled.sub(totalled.max(1).unsqueeze(1)).get(1, 5));
        assertNotNull(totalled.storage.pending());
    }

    @EachDevice
    void aSmallTensorsTotalsWaitForTheWorkAfterThem(Device device) {
        FloatTensor x = FloatTensor.arange(device, 70 * 70).reshape(70, 70).copy();
        FloatTensor centred = x.sub(x.mean(1).unsqueeze(1));
        FloatTensor sums = centred.sum(0);
        FloatTensor mixed = sums.div(70f).add(x.max(1));
        x.fill(0);
        for (int i = 0; i < 70; i++) {
            assertEquals(i - 34.5f + 70 * i + 69, mixed.get(i));
        }
        assertNotNull(sums.storage.pending());
        assertEquals(70 * 34.5f, sums.max());
        assertNull(sums.storage.pending());
        assertThrows(
                ArithmeticException.class, () -> IntTensor.zeros(device, 3, 5).reduce(0, (a, b) -> a / b, 0));
    }

    @EachDevice
    void aChainThatIsClosedBeforeItIsComputedCannotBeRead(Device device) {
        FloatTensor chain = FloatTensor.full(device, 3, 2, 5).mul(2f);
        FloatTensor view = chain.transpose();
        float[] out = new float[5];
        chain.close();
        assertThrows(IllegalStateException.class, () -> device.forEach(5, i -> out[i] = view.get(i, 0)));
        assertThrows(IllegalStateException.class, () -> view.get(0));
    }

    @EachDevice
    void longRowsAreSharedByWholeGroups(Device device) {
        for (int length : new int[] {385, 1000, 3073, 20_001}) {
            long[] values =
                    new Random(length).longs(3 * length, -1L << 40, 1L << 40).toArray();
            long[] expected = new long[values.length];
            for (int first = 0; first < values.length; first += length) {
                LongSummaryStatistics row =
                        Arrays.stream(values, first, first + length).summaryStatistics();
                for (int at = first; at < first + length; at++) {
                    expected[at] = values[at] - row.getMax() + row.getSum();
                }
            }
            LongTensor x = LongTensor.of(device, values).reshape(3, length);
            assertArrayEquals(
                    expected,
                    x.sub(x.max(1).unsqueeze(1)).add(x.sum(1).unsqueeze(1)).toArray());
            IntTensor zeros = IntTensor.zeros(device, 3, length);
            assertThrows(ArithmeticException.class, () -> zeros.reduce(0, (a, b) -> a / b, 1));
        }
    }

    @EachDevice
    void totalsThatWaitMayMeetAnyOthers(Device device) {
        IntTensor x = IntTensor.arange(device, 100 * 100).reshape(100, 100);
        IntTensor lasts = x.max(1);
        IntTensor firsts = x.reshape(50, 200).min(1);
        IntTensor alongColumns = x.sub(x.min(1));
        IntTensor mixed = x.sub(lasts.unsqueeze(1)).reshape(50, 200).add(firsts.unsqueeze(1));
        List<IntTensor> many =
                IntStream.range(0, 9).mapToObj(k -> x.add(k).min(1)).toList();
        x.fill(0);
        lasts.set(0, 0);
        assertArrayEquals(
                IntStream.range(0, 10_000)
                        .map(i -> i % 100 - 99 + i / 200 * 200)
                        .toArray(),
                mixed.toArray());
        assertArrayEquals(IntStream.range(0, 10_000).map(i -> i - i % 100 * 100).toArray(), alongColumns.toArray());
        for (int k = 0; k < many.size(); k++) {
            assertEquals(300 + k, many.get(k).get(3));
        }
        assertEquals(199, lasts.get(1));
    }

    @EachDevice
    void aLambdaWithALargeArrayCanBeSummedAlongRows(Device device) {
        FloatTensor counted = FloatTensor.full(device, 3, 9, 100).map(v -> {
            float[] slots = new float[1024];
            slots[(int) v & 1023] = v;
            return slots[(int) (v * v - 6) & 1023];
        });
        assertEquals(300, counted.sum(1).get(8));
    }

    @EachDevice
    void totalsThatWaitLetGoOfOldInputs(Device device) {
        long used = Native.usedBytes(device.handle());
        List<FloatTensor> sums = new ArrayList<>();
        for (int step = 0; step < 40; step++) {
            try (FloatTensor large = FloatTensor.full(device, step, 64, 1024)) {
                sums.add(large.sum(1));
            }
        }
        assertEquals(1024, sums.get(1).get(0));
        assertTrue(Native.usedBytes(device.handle()) < used + 6 * 4 * 64 * 1024);
        assertEquals(39 * 1024, sums.get(39).get(63));
    }

    @EachDevice
    void whateverReadsATensorWaitsForItsQueuedOperations(Device device) {
        IntTensor x = IntTensor.zeros(device, 5000);
        int[] seen = new int[1];
        List<IntSupplier> readers = List.of(
                () -> x.get(4999),
                () -> x.toArray()[0],
                () -> x.max(),
                () -> CompletableFuture.supplyAsync(() -> x.get(7)).join(),
                () -> {
                    device.forEach(1, i -> seen[i] = x.get(i));
                    return seen[0];
                },
                () -> {
                    try (Plan plan = new TaskGraph()
                            .forEach("read", 1, i -> seen[i] = x.get(i))
                            .compile(device)) {
                        plan.run();
                    }
                    return seen[0];
                });
        int expected = 0;
        for (IntSupplier reader : readers) {
            for (int step = 0; step < 5; step++) {
                try (IntTensor next = x.add(1).copy()) {
                    x.copyFrom(next);
                }
            }
            expected += 5;
            assertEquals(expected, reader.getAsInt());
        }
    }

    @EachDevice
    void overlappingCopiesReadTheOldElements(Device device) {
        IntTensor x = IntTensor.arange(device, 5000);
        x.slice(0, 1, 5000).copyFrom(x.slice(0, 0, 4999));
        assertArrayEquals(IntStream.range(0, 5000).map(i -> Math.max(0, i - 1)).toArray(), x.toArray());
    }

    @EachDevice
    void aKernelMayCaptureAResultThatStillWaits(Device device) {
        IntTensor x = IntTensor.arange(device, 4);
        IntTensor reversed = x.mul(10).slice(0, 3, -1, -1);
        device.forEach(4, i -> x.set(i, reversed.get(i)));
        assertArrayEquals(new int[] {30, 20, 10, 0}, x.toArray());
    }

    @EachDevice
    void aLambdaSeesWhatItCapturesAsItIsAtTheCall(Device device) {
        FloatTensor x = FloatTensor.arange(device, 2);
        float[] table = {5, 6};
        FloatParam param = new FloatParam(2);
        FloatTensor other = FloatTensor.full(device, 7, 2);
        staticScale = 3;
        List<FloatTensor> results = List.of(
                x.map(v -> table[(int) v]),
                x.map(v -> v * param.get()),
                x.map(v -> v * staticScale),
                x.zip(x, (a, b) -> other.get(0) + b));
        table[1] = 0;
        param.set(0);
        other.fill(0);
        staticScale = 0;
        assertEquals(
                List.of(6f, 2f, 3f, 8f),
                results.stream().map(result -> result.get(1)).toList());
    }

    @EachDevice
    void whatAStepThrowsIsThrownByItsCall(Device device) {
        IntTensor x = IntTensor.arange(device, 3);
        assertThrows(ArithmeticException.class, () -> x.div(x));
        assertThrows(ArithmeticException.class, () -> x.rem(0));
        assertThrows(ArithmeticException.class, () -> x.map(v -> 1 / v));
        IntTensor rows = IntTensor.zeros(device, 2, 100);
        assertThrows(ArithmeticException.class, () -> rows.reduce(0, (a, b) -> a / b, 1));
        assertThrows(KernelCompileException.class, () -> x.map(v -> ("" + v).length()));
        assertThrows(IllegalArgumentException.class, () -> x.add(IntTensor.zeros(device, 2)));
        assertThrows(IndexOutOfBoundsException.class, () -> x.gather(0, x.add(1)));
        assertThrows(IndexOutOfBoundsException.class, () -> x.scatter(0, x.sub(1), x));
    }

    @EachDevice
    void eachStepIsRoundedToTheElementType(Device device) {
        assertEquals(0, HalfTensor.full(device, 2048, 1).add(1f).sub(2048f).get(0));
        assertEquals(-64, ByteTensor.full(device, 127, 1).add(1).div(2).get(0));
    }

    @EachDevice
    void aVeryLongChainIsCutIntoKernels(Device device) {
        IntTensor total = IntTensor.arange(device, 3);
        IntTensor doubling = total;
        for (int step = 0; step < 200; step++) {
            total = total.add(1);
            doubling = step < 20 ? doubling.add(doubling) : doubling;
        }
        assertArrayEquals(new int[] {200, 201, 202}, total.toArray());
        assertArrayEquals(new int[] {0, 1 << 20, 2 << 20}, doubling.toArray());
    }

    @EachDevice
    void aScopeFreesAllButWhatIsKept(Device device) {
        FloatTensor.zeros(device, 1).sum();
        long used = Native.usedBytes(device.handle());
        FloatTensor dropped;
        FloatTensor kept;
        try (TensorScope inner = TensorScope.open()) {
            dropped = FloatTensor.full(device, 1, 1 << 20);
            kept = inner.keep(dropped.add(1f).slice(0, 0, 2));
        }
        assertThrows(IllegalStateException.class, dropped::sum);
        assertArrayEquals(new float[] {2, 2}, kept.toArray());
        scope.close();
        assertThrows(IllegalStateException.class, kept::sum);
        assertTrue(Native.usedBytes(device.handle()) < used + (1 << 20));
    }

    @Tag("heavy")
    @EachDevice
    void forgottenTensorsAreFreedBeforeTheDeviceRunsShort(Device device) {
        scope.close();
        long bytes = Math.min(device.memoryBytes() / 16, 1L << 31);
        for (long total = 0; total < 3 * device.memoryBytes(); total += bytes) {
            assertEquals(
                    bytes, Tensors.allocate(device, ElementType.BYTE, bytes).size());
        }
    }
}
