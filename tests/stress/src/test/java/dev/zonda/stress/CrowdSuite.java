package dev.zonda.stress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.Plan;
import dev.zonda.SpirvModule;
import dev.zonda.TaskGraph;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.junit.jupiter.api.Test;

/** Many threads use the same tensors, plans and modules, and close them under each other. */
class CrowdSuite {
    private static final int THREADS = 32;
    private static final int VIRTUAL_THREADS = 1000;
    private static final int SLOTS = 4;
    private static final int SIDE = 24;

    private final Device device = Device.current();
    private final AtomicReferenceArray<Matrix> matrices = new AtomicReferenceArray<>(SLOTS);
    private final AtomicReferenceArray<Squaring> plans = new AtomicReferenceArray<>(SLOTS);
    private final AtomicReference<SpirvModule> module = new AtomicReference<>();
    private final AtomicLong right = new AtomicLong();
    private final AtomicLong closed = new AtomicLong();

    /** Every element is the value, at all times. */
    private record Matrix(FloatTensor tensor, float value) {}

    private record Squaring(Plan plan, FloatTensor product, FloatTensor result, float expected) {}

    @Test
    void everyCallGivesTheRightResultOrSaysThatSomethingIsClosed() throws Exception {
        for (int slot = 0; slot < SLOTS; slot++) {
            matrices.set(slot, matrix(slot));
            plans.set(slot, squaring(matrices.get(slot)));
        }
        module.set(device.load(Jobs.SAXPY));
        int seconds = Scale.of(8, 300);
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
        ExecutorService platform = Executors.newFixedThreadPool(THREADS);
        // It is newer than the release that the tests are compiled for.
        ExecutorService virtual = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        List<Future<?>> workers = new ArrayList<>();
        for (int seed = 0; seed < THREADS + VIRTUAL_THREADS; seed++) {
            Random random = new Random(seed);
            workers.add((seed < THREADS ? platform : virtual).submit(() -> work(random, end)));
        }
        platform.shutdown();
        for (Future<?> worker : workers) {
            worker.get(seconds + 240, TimeUnit.SECONDS);
        }
        System.out.println(device + ": " + right + " right results, and " + closed + " uses of something closed");
        assertTrue(right.get() > 0 && closed.get() > 0);
    }

    private void work(Random random, long end) {
        do {
            try {
                step(random);
                right.incrementAndGet();
            } catch (IllegalStateException | CompletionException e) {
                if (!(e instanceof IllegalStateException || e.getCause() instanceof IllegalStateException)
                        || !e.getMessage().contains("closed")) {
                    throw e;
                }
                closed.incrementAndGet();
            }
            // A virtual thread would otherwise keep its carrier to the end.
            Thread.yield();
        } while (System.nanoTime() < end);
    }

    private void step(Random random) {
        int slot = random.nextInt(SLOTS);
        Matrix a = matrices.get(slot);
        Matrix b = matrices.get(random.nextInt(SLOTS));
        FloatTensor tensor = a.tensor;
        Squaring squaring = plans.get(slot);
        switch (random.nextInt(16)) {
            case 0 -> Jobs.arrays(device);
            case 1 -> Jobs.fault(device);
            case 2 -> Jobs.tensors(device);
            case 3 -> Jobs.plan(device);
            case 4 -> Jobs.saxpy(module.get());
            case 5 -> assertEquals(SIDE * a.value, device.reduceFloat(SIDE, 0, i -> tensor.get(i, i), Float::sum));
            case 6 ->
                assertEquals(
                        2 * a.value + b.value,
                        tensor.mul(2f).add(b.tensor.transpose()).min());
            case 7 ->
                assertEquals(SIDE * a.value * b.value, tensor.matmul(b.tensor).get(slot, 5));
            case 8 -> tensor.fill(a.value);
            case 9 -> assertEquals(SIDE * a.value, tensor.cumsum(1).toArray()[SIDE - 1]);
            case 10, 11 -> {
                squaring.plan.run();
                assertEquals(squaring.expected, squaring.result.get(slot));
            }
            case 12 -> {
                squaring.plan.runAsync().join();
                assertEquals(squaring.expected, squaring.result.get(slot));
            }
            case 13 ->
                matrices.getAndSet(slot, matrix(random.nextInt(100))).tensor.close();
            case 14 -> {
                Squaring old = plans.getAndSet(slot, squaring(a));
                old.product.close();
                old.plan.close();
                old.result.close();
            }
            default -> {
                if (random.nextInt(16) == 0) {
                    module.getAndSet(device.load(Jobs.SAXPY)).close();
                }
            }
        }
    }

    private Matrix matrix(float value) {
        return new Matrix(FloatTensor.full(device, value, SIDE, SIDE), value);
    }

    private Squaring squaring(Matrix a) {
        FloatTensor product = FloatTensor.zeros(device, SIDE, SIDE);
        FloatTensor result = FloatTensor.zeros(device, SLOTS);
        Plan plan = new TaskGraph()
                .call("square", Gemm.of(a.tensor, a.tensor, product))
                .forEach("diagonal", SLOTS, i -> result.set(i, product.get(i, i)))
                .compile(device);
        return new Squaring(plan, product, result, SIDE * a.value * a.value);
    }
}
