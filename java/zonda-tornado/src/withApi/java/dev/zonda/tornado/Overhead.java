package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import java.util.Arrays;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** Times one loop as a task and through {@code forEach}, in turns, with its data on the device. */
public final class Overhead {
    private Overhead() {}

    private static void saxpy(float a, FloatArray x, FloatArray y) {
        for (@Parallel int i = 0; i < y.getSize(); i++) {
            y.set(i, a * x.get(i) + y.get(i));
        }
    }

    public static void main(String[] arguments) throws Exception {
        Launcher.install();
        // Short rounds first let the JVM compile the code round both calls.
        System.out.println(measure(1 << 10, 20_001));
        System.out.println(measure(1 << (arguments.length > 0 ? Integer.parseInt(arguments[0]) : 24), 201));
    }

    private static String measure(int count, int rounds) throws Exception {
        float a = count;
        Device device = Device.current();
        TaskGraph graph =
                new TaskGraph("g").task("t", Overhead::saxpy, a, new FloatArray(count), new FloatArray(count));
        long[][] nanos = new long[2][rounds];
        try (TornadoExecutionPlan plan = new TornadoExecutionPlan(graph.snapshot());
                FloatTensor x = FloatTensor.zeros(device, count);
                FloatTensor y = FloatTensor.zeros(device, count)) {
            for (int round = 0; round < rounds; round++) {
                long start = System.nanoTime();
                plan.execute();
                long middle = System.nanoTime();
                device.forEach(count, i -> y.set(i, a * x.get(i) + y.get(i)));
                nanos[1][round] = System.nanoTime() - middle;
                nanos[0][round] = middle - start;
            }
        }
        Arrays.stream(nanos).forEach(Arrays::sort);
        double task = nanos[0][rounds / 2] / 1e6;
        double loop = nanos[1][rounds / 2] / 1e6;
        return "%s: task %.3f ms, forEach %.3f ms, ratio %.3f".formatted(device, task, loop, task / loop);
    }
}
