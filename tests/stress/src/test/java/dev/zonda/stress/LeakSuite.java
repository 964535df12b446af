package dev.zonda.stress;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.TaskGraph;
import dev.zonda.internal.Native;
import dev.zonda.internal.Probes;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** What the process holds must be no more at the end of a long series than it was halfway. */
class LeakSuite {
    /** The JVM's compilers and malloc keep some of what they have used. */
    private static final long RESIDENT_SLACK = 24 << 20;
    /** The code of unloaded classes is dropped in batches. */
    private static final int BATCH_OF_OBJECTS = 250;
    /** The JVM starts and ends compiler threads as it needs them. */
    private static final int THREAD_SLACK = 2;
    /** A device keeps up to 256 blocks, and up to 16 command lists with six other objects each. */
    private static final int MAX_IDLE_OBJECTS = 256 + 16 * 7;

    private final Device device = Device.current();

    private record Use(long residentBytes, long deviceBytes, long driverObjects, int threads, int descriptors) {}

    @Test
    void cyclesOfCreateRunAndClose() throws Throwable {
        int[] cycle = {0};
        levelsOff("cycles", Scale.of(4_000, 100_000), 0, () -> {
            Jobs.arrays(device);
            Jobs.fault(device);
            Jobs.tensors(device);
            Jobs.plan(device);
            // These build a module each time.
            if (cycle[0]++ % 50 == 0) {
                Jobs.foreign(device);
                Jobs.levelZero(device);
            }
        });
    }

    @Test
    void whatIsNeverClosed() throws Throwable {
        levelsOff("forgotten plans", Scale.of(600, 10_000), 0, () -> {
            FloatTensor tensor = FloatTensor.full(device, 1, 1000).add(1f);
            new TaskGraph()
                    .forEach("clear", 1000, i -> tensor.set(i, 0))
                    .compile(device)
                    .run();
        });
    }

    @Test
    void distinctKernels() throws Throwable {
        levelsOff("distinct kernels", Scale.of(800, 10_000), BATCH_OF_OBJECTS, () -> FreshKernels.runHidden(device));
    }

    @Test
    void discardedClassLoaders() throws Throwable {
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        levelsOff(
                "class loaders",
                200,
                BATCH_OF_OBJECTS,
                () -> loaders.add(new WeakReference<>(FreshKernels.runInNewLoader(device))));
        assertTrue(loaders.stream().allMatch(loader -> loader.refersTo(null)), "A class loader is still reachable");
    }

    private void levelsOff(String what, int rounds, int objectSlack, Executable round) throws Throwable {
        Use halfway = after(rounds / 2, round);
        Use end = after(rounds / 2, round);
        String report = rounds + " " + what + " on " + device + ": halfway " + halfway + ", at the end " + end;
        System.out.println(report);
        assertTrue(end.residentBytes <= halfway.residentBytes + RESIDENT_SLACK, report);
        assertTrue(end.deviceBytes <= halfway.deviceBytes, report);
        assertTrue(end.driverObjects <= halfway.driverObjects + objectSlack, report);
        assertTrue(end.threads <= halfway.threads + THREAD_SLACK && end.descriptors <= halfway.descriptors, report);
    }

    private Use after(int rounds, Executable round) throws Throwable {
        for (int done = 1; done <= rounds; done++) {
            round.execute();
            // The last rounds then leave little that only the next would clear away.
            if (done % (rounds / 20) == 0 && (done > rounds * 0.8 || rounds <= 5_000)) {
                System.gc();
            }
        }
        return settled();
    }

    /** Waits for the cleaner's thread. */
    private Use settled() throws InterruptedException, IOException {
        long objects;
        long bytes;
        int handle = Native.deviceById(device.id());
        do {
            objects = Probes.liveObjects();
            bytes = Native.usedBytes(handle);
            System.gc();
            Thread.sleep(200);
        } while (Probes.liveObjects() != objects || Native.usedBytes(handle) != bytes);
        long residentPages =
                Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]);
        // How much is idle depends on how far the cleaner fell behind, so it is held to its limit and not compared.
        Probes.freeIdle(handle);
        long inUse = Probes.liveObjects();
        assertTrue(objects - inUse <= MAX_IDLE_OBJECTS, objects - inUse + " objects were idle");
        return new Use(4096 * residentPages, Native.usedBytes(handle), inUse, entries("task"), entries("fd"));
    }

    private static int entries(String folder) {
        return new File("/proc/self", folder).list().length;
    }
}
