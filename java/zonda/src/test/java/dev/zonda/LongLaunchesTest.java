package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A long launch runs in slices, so that it can be stopped, and so that the system does not reset a GPU. */
class LongLaunchesTest {
    private static final long YEARS = 1L << 60;

    /** Its bound makes it look long to the compiler, and yet it ends after {@code turns}. */
    private static int churn(int state, int turns) {
        for (int turn = 0; turn < 100_000_000 && turn != turns; turn++) {
            state = state * 31 ^ state >>> 7;
        }
        return state;
    }

    private static void isStopped(Runnable endless, long afterMilliseconds) {
        CompletableFuture<Void> interrupt = CompletableFuture.runAsync(
                Thread.currentThread()::interrupt,
                CompletableFuture.delayedExecutor(afterMilliseconds, TimeUnit.MILLISECONDS));
        try {
            assertThrows(CancellationException.class, endless::run);
            assertTrue(Thread.currentThread().isInterrupted());
        } finally {
            // If the work has ended in another way, the interrupt must not reach a later test.
            interrupt.join();
            Thread.interrupted();
        }
    }

    /** Each launch is a new kernel, whose speed is not known yet. */
    @EachDevice
    void theSlicesHoldEachIterationOnce(Device device) {
        int rows = 3;
        int columns = device.isCpu() ? 3200 : 320_000;
        int[] turns = {2};
        int[] counts = new int[rows * columns];
        device.forEach(counts.length, i -> counts[i] += churn(i, turns[0]));
        device.forEach(rows, columns, (r, c) -> counts[r * columns + c] += churn(r * columns + c, turns[0]));
        try (Plan plan = new TaskGraph()
                .launch("groups", Grid.groups(columns / 32, rows).ofSize(32, 1), item -> {
                    int i = item.globalY() * columns + item.globalX();
                    counts[i] += churn(i, turns[0]);
                })
                .compile(device)) {
            plan.run();
            plan.run();
        }
        assertArrayEquals(
                IntStream.range(0, counts.length).map(i -> 4 * churn(i, 2)).toArray(), counts);
    }

    @EachDevice
    void thePartsOfAReductionHoldEachElementOnce(Device device) {
        int count = 3 * device.lanes() + 77;
        int[] turns = {2};
        assertEquals(
                IntStream.range(0, count).mapToLong(i -> churn(i, 2)).sum(),
                device.reduceLong(count, 0, i -> churn(i, turns[0]), Long::sum));
        FloatElement fraction = i -> 1f / (1 + (churn(i, turns[0]) & 255));
        float first = device.reduceFloat(count, 0, fraction, Float::sum);
        assertEquals(IntStream.range(0, count).mapToDouble(fraction::at).sum(), first, first * 1e-6);
        assertEquals(first, device.reduceFloat(count, 0, fraction, Float::sum));
    }

    /** Nothing but its data says how long it is. */
    private static int churnUntil(int state, int[] turns) {
        for (int turn = 0; turn < turns[0]; turn++) {
            state = state * 31 ^ state >>> 7;
        }
        return state;
    }

    @EachDevice
    void aLoopWhoseEndIsInMemoryIsStoppedToo(Device device) {
        int[] turns = {8_000_000};
        int count = 60 * device.lanes();
        try (IntTensor out = IntTensor.zeros(device, count)) {
            isStopped(() -> device.forEach(count, i -> out.set(i, churnUntil(i, turns))), 30);
            isStopped(() -> device.reduceInt(count, 0, i -> churnUntil(i, turns), Integer::sum), 30);
        }
    }

    @EachDevice
    void aPlanOfManyShortStepsIsStopped(Device device) {
        try (IntTensor out = IntTensor.zeros(device, device.lanes())) {
            TaskGraph graph = new TaskGraph();
            for (int step = 0; step < 400; step++) {
                graph.forEach("step " + step, device.lanes(), i -> out.set(i, churn(out.get(i), 1_000_000)));
            }
            try (Plan plan = graph.compile(device)) {
                isStopped(plan::run, 30);
            }
        }
    }

    @EachDevice
    void aLongLaunchEndsSoonAfterItThrows(Device device) {
        try (IntTensor out = IntTensor.zeros(device, 1)) {
            assertThrows(
                    ArithmeticException.class,
                    () -> device.forEachLong(YEARS, i -> out.set(0, (int) (1 / (i - 5)) / 2)));
        }
    }

    @EachDevice
    void anInterruptStopsALaunchOrAPlan(Device device) {
        try (IntTensor out = IntTensor.zeros(device, 1024);
                Plan plan = new TaskGraph()
                        .forEach(
                                "wide",
                                2,
                                Integer.MAX_VALUE,
                                (r, c) -> Atomics.xor(out, c & 1023, churn(c, 100_000 + r)))
                        .compile(device)) {
            isStopped(() -> device.forEachLong(YEARS, i -> out.set((int) i & 1023, (int) (i >>> 60))), 50);
            isStopped(plan::run, 50);
            assertEquals(45, device.reduceInt(10, 0, i -> i, Integer::sum));
        }
    }

    static final class Watched {
        public static void main(String[] arguments) {
            Device device = Device.byId("cpu");
            IntTensor out = IntTensor.zeros(device, 1024);
            isStopped(() -> device.forEachLong(YEARS, i -> out.set((int) i & 1023, churn((int) i & 1023, 100))), 3000);
            isStopped(() -> device.reduceInt(Integer.MAX_VALUE, 0, i -> churn(i, 1000), Integer::sum), 3000);
            // One iteration cannot be cut.
            Runnable longer = () -> IntStream.iterate(1, rounds -> 2 * rounds)
                    .forEach(rounds -> device.forEach(1, i -> {
                        for (int round = 0; round < rounds; round++) {
                            out.set(0, churn(out.get(0), -1));
                        }
                    }));
            for (Runnable use : List.of(longer, out::toArray)) {
                String message = assertThrows(DeviceException.class, use::run).getMessage();
                assertTrue(message.contains("The device is lost") && message.contains("two seconds"), message);
            }

            Device again = Device.byId("cpu");
            assertEquals(again, Device.current());
            assertEquals(1024, IntTensor.full(again, 1, 1024).sum());
            List<Runnable> stale = List.of(
                    out::toArray,
                    () -> again.forEach(1, i -> out.set(0, 1)),
                    () -> device.reduceInt(10, 0, i -> i, Integer::sum));
            for (Runnable use : stale) {
                String message = assertThrows(DeviceException.class, use::run).getMessage();
                assertTrue(message.contains("The device is lost"), message);
            }
            out.close();
        }
    }

    @Tag("heavy")
    @Test
    void aWatchdogLetsALongLaunchRunButNotALongIteration() throws Exception {
        ChildJvm.run(
                List.of(),
                "-Dzonda.device=cpu",
                "-Dzonda.driver.profile=small",
                "-Dzonda.driver.watchdog=2000",
                Watched.class.getName());
    }
}
