package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** Long sums stay accurate. Equal elements are the hard case, since their rounding errors all go one way. */
class AccuracyTest {
    private static final double FLOAT_ERROR = 1e-6;
    /** As many units in the last place. */
    private static final double DOUBLE_ERROR = FLOAT_ERROR * 0x1p-29;

    private static final double HALF_ERROR = FLOAT_ERROR * 0x1p13;
    private static final int SIZE = 3_000_017;

    private final TensorScope scope = TensorScope.open();

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    /** {@code -Dzonda.test.constants=1000} tries more. */
    private static List<Float> constants() {
        Random random = new Random(1);
        return IntStream.range(0, Integer.getInteger("zonda.test.constants", 3))
                .mapToObj(index -> index == 0 ? 0.1f : random.nextFloat() - 2)
                .toList();
    }

    private static void near(double exact, double actual, double error) {
        assertEquals(exact, actual, Math.abs(exact) * error);
    }

    private static void near(double exact, double actual) {
        near(exact, actual, FLOAT_ERROR);
    }

    private static void allNear(double exact, FloatTensor actual) {
        try (actual) {
            near(exact, actual.min());
            near(exact, actual.max());
        }
    }

    @EachDevice
    void aSumAndAMeanOfMillions(Device device) {
        near(1677721.6, FloatTensor.full(device, 0.1f, 1 << 24).sum());
        allNear(300.1, FloatTensor.full(device, 300.1f, 10 << 20, 3).mean(0));
    }

    @EachDevice
    void wholeReductions(Device device) {
        FloatTensor x = FloatTensor.zeros(device, SIZE);
        FloatTensor result = FloatTensor.zeros(device, 1);
        TaskGraph graph = new TaskGraph().reduceFloat("sum", SIZE, 0, i -> x.get(i), Float::sum, result);
        try (Plan plan = graph.compile(device)) {
            for (float value : constants()) {
                x.fill(value);
                double exact = (double) value * SIZE;
                near(exact, x.sum());
                near(value, x.mean());
                near(exact, x.reduce(0, (a, b) -> a + b));
                near(2 * exact, x.add(x).sum());
                near((double) value * (SIZE / 3), x.slice(0, SIZE - 1, 2, -3).sum());
                plan.run();
                near(exact, result.get(0));
            }
        }
    }

    @EachDevice
    void everyElementIsTakenOnce(Device device) {
        for (int bits = 0; bits <= 23; bits++) {
            for (int count = (1 << bits) - 1; count <= (1 << bits) + 1; count++) {
                assertEquals((long) count * (count + 1) / 2, device.reduceLong(count, 0, i -> i + 1, Long::sum));
                assertEquals(count, device.reduceFloat(count, 0, i -> 1, Float::sum));
                assertEquals(count - 1, device.reduceFloat(count, -1, i -> i, Math::max));
            }
        }
    }

    @EachDevice
    void unequalElementsGiveTheSameBitsEachTime(Device device) {
        FloatTensor x = FloatTensor.uniform(device, 2, SIZE);
        double exact = 0;
        for (float value : x.toArray()) {
            exact += value;
        }
        near(exact, x.sum());
        assertEquals(x.sum(), x.sum());
        assertArrayEquals(x.cumsum().toArray(), x.cumsum().toArray());
    }

    @EachDevice
    void alongAxes(Device device) {
        FloatTensor all = FloatTensor.zeros(device, SIZE);
        for (float value : constants()) {
            all.fill(value);
            for (int columns : new int[] {3, 63, 1700, 70_001}) {
                int rows = SIZE / columns;
                FloatTensor x = all.slice(0, 0, rows * columns).reshape(rows, columns);
                allNear((double) value * rows, x.sum(0));
                allNear((double) value * columns, x.sum(1));
                allNear(value, x.transpose().mean(1));
            }
            FloatTensor cube = all.slice(0, 0, 3_000_000).reshape(1000, 3, 1000);
            allNear(value * 1e6, cube.reduce(0, (a, b) -> a + b, 0, 2));
        }
    }

    @EachDevice
    void runningSums(Device device) {
        FloatTensor all = FloatTensor.zeros(device, SIZE);
        for (float value : constants()) {
            all.fill(value);
            runsNear(value, all, 0);
            runsNear(value, all.slice(0, 0, 3_000_000).reshape(1000, 3000), 0);
            runsNear(value, all.slice(0, 0, 3_000_000).reshape(1000, 3000), 1);
            // Enough long rows to fill a large GPU.
            runsNear(value, all.slice(0, 0, 600 * 5000).reshape(600, 5000), 1);
        }
    }

    /** Compares on the device, so that it also suits large tensors. The comparison's own rounding counts against it. */
    private static void runsNear(float value, FloatTensor x, int axis) {
        try (TensorScope steps = TensorScope.open()) {
            FloatTensor counts =
                    IntTensor.arange(x.device(), 1, x.length(axis) + 1, 1).toFloat();
            FloatTensor sums = x.cumsum(axis);
            FloatTensor means = sums.div(axis == x.rank() - 1 ? counts : counts.unsqueeze(1));
            allNear(value, steps.keep(means));
        }
    }

    @EachDevice
    void aScanOfFloatsKeepsTheirOrder(Device device) {
        FloatTensor x = FloatTensor.arange(device, 1, 1_200_001, 1);
        for (FloatTensor lines : List.of(x.reshape(-1, 1), x.reshape(400, 3000))) {
            assertArrayEquals(
                    x.toArray(), lines.scan(0, (a, b) -> b != 0 ? b : a, 0).toArray());
        }
    }

    @EachDevice
    void halves(Device device) {
        HalfTensor x = HalfTensor.full(device, 0.001f, SIZE);
        double exact = (double) x.get(0) * SIZE;
        near(exact, x.sum());
        allNear(exact, x.sum(0));
        near(exact, x.reduce(0, (a, b) -> a + b), HALF_ERROR);
    }

    @EachDevice
    void doubles(Device device) {
        DoubleTensor x = DoubleTensor.full(device, 0.1, SIZE);
        double exact = new BigDecimal(0.1).multiply(new BigDecimal(SIZE)).doubleValue();
        near(exact, x.sum(), DOUBLE_ERROR);
        near(exact, x.sum(0).get(0), DOUBLE_ERROR);
        near(exact, x.cumsum().get(SIZE - 1), DOUBLE_ERROR);
        near(exact, device.reduceDouble(SIZE, 0, i -> 0.1, Double::sum), DOUBLE_ERROR);
        DoubleTensor result = DoubleTensor.zeros(device, 1);
        // Only the built-in provider has doubles where the hardware has none.
        for (Device provider : device.supportsDouble() ? ownProviders(device) : List.of(device)) {
            provider.call(Dot.of(x, x, result));
            near(0.1 * exact, result.get(0), DOUBLE_ERROR);
            provider.call(Nrm2.of(x, result));
            near(0.1 * Math.sqrt(SIZE), result.get(0), DOUBLE_ERROR);
        }
    }

    @EachDevice
    void dotsAndLengths(Device device) {
        FloatTensor x = FloatTensor.zeros(device, SIZE);
        for (float value : constants()) {
            x.fill(value);
            dotAndLengthNear(value, x);
        }
        FloatTensor builtIn = FloatTensor.full(device.withProvider("built-in"), 0.1f, SIZE);
        near(0.01 * SIZE, builtIn.matmul(builtIn).get(0));
    }

    private static void dotAndLengthNear(double value, FloatTensor x) {
        FloatTensor result = FloatTensor.zeros(x.device(), 1);
        for (Device provider : ownProviders(x.device())) {
            provider.call(Dot.of(x, x, result));
            near(value * value * x.size(), result.get(0));
            provider.call(Nrm2.of(x, result));
            near(Math.abs(value) * Math.sqrt(x.size()), result.get(0));
        }
    }

    private static List<Device> ownProviders(Device device) {
        return device.providers().stream()
                .filter(List.of("built-in", "gemm")::contains)
                .map(device::withProvider)
                .toList();
    }

    @Tag("heavy")
    @EachDevice
    void twoToThe28Floats(Device device) {
        int size = 1 << 28;
        FloatTensor x = FloatTensor.zeros(device, size);
        for (float value : constants().subList(0, Math.max(1, constants().size() / 10))) {
            x.fill(value);
            near((double) value * size, x.sum());
            near((double) value * (size - 3), device.reduceFloat(size - 3, 0, i -> x.get(i), Float::sum));
            allNear(value, x.reshape(-1, 4).mean(0));
            allNear(value, x.reshape(1, -1).mean(1));
            try (FloatTensor sums = x.cumsum()) {
                for (int count = size; count > 0; count -= 1_000_003) {
                    near((double) value * count, sums.get(count - 1));
                }
            }
            dotAndLengthNear(value, x);
        }
    }
}
