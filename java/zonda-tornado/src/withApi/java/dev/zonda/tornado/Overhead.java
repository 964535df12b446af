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
    private static final int ROUNDS = 201;

    private Overhead() {}

    private static void saxpy(float a, FloatArray x, FloatArray y) {
        for (@Parallel int i = 0; i < y.getSize(); i++) {
            y.set(i, a * x.get(i) + y.get(i));
        }
    }

    public static void main(String[] arguments) throws Exception {
        Launcher.install();
        int count = 1 << (arguments.length > 0 ? Integer.parseInt(arguments[0]) : 24);
        float a = count;
        Device device = Device.current();
        TaskGraph graph = new TaskGraph("g").task("t", Overhead::saxpy, a, new FloatArray(count), new FloatArray(count));
        long[][] nanos = new long[2][ROUNDS];
        try (TornadoExecutionPlan plan = new TornadoExecutionPlan(graph.snapshot());
                FloatTensor x = FloatTensor.zeros(device, count);
                FloatTensor y = FloatTensor.zeros(device, count)) {
            for (int round = 0; round < ROUNDS; round++) {
                long start = System.nanoTime();
                plan.execute();
                long middle = System.nanoTime();
                device.forEach(count, i -> y.set(i, a * x.get(i) + y.get(i)));
                nanos[1][round] = System.nanoTime() - middle;
                nanos[0][round] = middle - start;
            }
        }
        Arrays.stream(nanos).forEach(Arrays::sort);
        double task = nanos[0][ROUNDS / 2] / 1e6;
        double loop = nanos[1][ROUNDS / 2] / 1e6;
        System.out.printf("%s: task %.3f ms, forEach %.3f ms, ratio %.3f%n", device, task, loop, task / loop);
    }
}
