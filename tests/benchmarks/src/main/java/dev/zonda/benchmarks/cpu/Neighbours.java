package dev.zonda.benchmarks.cpu;

import dev.zonda.Device;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** What the CPU device costs the rest of its process. */
final class Neighbours {
    private static final int TURNS = 20_000;

    private Neighbours() {}

    static void report() throws InterruptedException {
        float[] values = new float[1 << 20];
        double alone = longestCollection(CompletableFuture.runAsync(Neighbours::rest));
        double beside = longestCollection(CompletableFuture.runAsync(() -> churn(values)));
        System.out.printf("The longest System.gc(): %.0f ms beside a long kernel, %.0f ms alone%n", beside, alone);
        rest();
        Duration before = processorTime();
        rest();
        System.out.printf(
                "An idle second takes %d ms of processor time%n",
                processorTime().minus(before).toMillis());
    }

    private static void churn(float[] values) {
        Device.byId("cpu").forEach(values.length, i -> {
            for (int turn = 0; turn < TURNS; turn++) {
                values[i] = (float) Math.sqrt(values[i] + turn);
            }
        });
    }

    /** A collection that is asked for while arrays are pinned may return at once, and happen later. */
    private static double longestCollection(CompletableFuture<Void> work) throws InterruptedException {
        long longest = 0;
        while (!work.isDone()) {
            WeakReference<Object> garbage = new WeakReference<>(new Object());
            long start = System.nanoTime();
            while (!garbage.refersTo(null)) {
                System.gc();
            }
            longest = Math.max(longest, System.nanoTime() - start);
            Thread.sleep(50);
        }
        work.join();
        return longest / 1e6;
    }

    private static void rest() {
        LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
    }

    private static Duration processorTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }
}
