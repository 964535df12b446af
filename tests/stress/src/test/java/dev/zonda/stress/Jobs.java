package dev.zonda.stress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.zonda.Device;
import dev.zonda.FloatParam;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.Grid;
import dev.zonda.Plan;
import dev.zonda.SpirvModule;
import dev.zonda.TaskGraph;
import dev.zonda.TensorScope;
import dev.zonda.levelzero.ZeCommandList;
import dev.zonda.levelzero.ZeCommandQueue;
import dev.zonda.levelzero.ZeContext;
import dev.zonda.levelzero.ZeDevice;
import dev.zonda.levelzero.ZeFence;
import dev.zonda.levelzero.ZeKernel;
import dev.zonda.levelzero.ZeMemory;
import dev.zonda.levelzero.ZeModule;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Small uses of each part of the API. Each makes what it needs, checks its result, and closes what it made. */
final class Jobs {
    static final byte[] SAXPY = resource("/example/saxpy.spv");
    private static final int SIDE = 8;
    private static final int COUNT = SIDE * SIDE;

    private Jobs() {}

    static void arrays(Device device) {
        int[] squares = new int[COUNT];
        device.forEach(COUNT, i -> squares[i] = i * i);
        assertArrayEquals(IntStream.range(0, COUNT).map(i -> i * i).toArray(), squares);
        assertEquals(IntStream.of(squares).sum(), device.reduceInt(COUNT, 0, i -> squares[i], Integer::sum));
    }

    static void fault(Device device) {
        int[] out = new int[COUNT];
        try {
            device.forEach(COUNT + 1, i -> out[i] = i);
        } catch (ArrayIndexOutOfBoundsException expected) {
            return;
        }
        throw new AssertionError("A bad index went unnoticed");
    }

    static void tensors(Device device) {
        TensorScope scope = TensorScope.open();
        try (scope) {
            FloatTensor ones = FloatTensor.of(device, filled(1), SIDE, SIDE);
            FloatTensor threes = ones.mul(2f).add(ones);
            ones.fill(2);
            assertArrayEquals(filled(6 * SIDE), threes.matmul(ones.transpose()).toArray());
            assertEquals(3 * COUNT, threes.sum());
        }
    }

    static void plan(Device device) {
        float[] out = new float[COUNT];
        FloatParam value = new FloatParam(1);
        try (FloatTensor a = FloatTensor.zeros(device, SIDE, SIDE);
                FloatTensor square = FloatTensor.zeros(device, SIDE, SIDE);
                Plan plan = new TaskGraph()
                        .forEach("fill", COUNT, i -> a.set(i, value.get()))
                        .call("square", Gemm.of(a, a, square))
                        .forEach("read", COUNT, i -> out[i] = square.get(i))
                        .compile(device)) {
            plan.run();
            assertArrayEquals(filled(SIDE), out);
            value.set(2);
            plan.profile();
            assertArrayEquals(filled(4 * SIDE), out);
        }
    }

    static void foreign(Device device) {
        try (SpirvModule module = device.load(SAXPY)) {
            saxpy(module);
        }
    }

    static void saxpy(SpirvModule module) {
        float[] y = filled(1);
        module.kernel("saxpy").launch(Grid.covering(COUNT).ofSize(32), 2f, filled(3), y);
        assertArrayEquals(filled(7), y);
    }

    static void levelZero(Device on) {
        ZeDevice device = ZeDevice.of(on);
        try (ZeContext context = device.createContext();
                ZeModule module = context.createModule(device, SAXPY);
                ZeKernel kernel = module.createKernel("saxpy");
                ZeMemory x = context.allocateHost(4L * COUNT);
                ZeMemory y = context.allocateHost(4L * COUNT);
                ZeCommandList list = context.createCommandList(device);
                ZeCommandQueue queue = context.createQueue(device);
                ZeFence fence = queue.createFence()) {
            float[] values = filled(3);
            x.copyFrom(values);
            y.copyFrom(values);
            kernel.setFloat(0, 2).setMemory(1, x).setMemory(2, y);
            list.launch(kernel.setGroupSize(COUNT, 1, 1), 1, 1, 1);
            list.finish();
            queue.execute(fence, list);
            fence.synchronize();
            y.copyTo(values);
            assertArrayEquals(filled(9), values);
        }
    }

    private static float[] filled(float value) {
        float[] values = new float[COUNT];
        Arrays.fill(values, value);
        return values;
    }

    private static byte[] resource(String name) {
        try (InputStream file = Jobs.class.getResourceAsStream(name)) {
            return file.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
