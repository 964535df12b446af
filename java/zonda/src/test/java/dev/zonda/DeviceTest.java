package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DeviceTest {
    @Test
    void theCpuIsAlwaysThere() {
        Device cpu = Device.byId("cpu");
        assertEquals("cpu:0", cpu.id());
        assertEquals(cpu, Device.byId("cpu:0"));
        assertTrue(Device.all().contains(cpu));
        assertFalse(cpu.name().isBlank());
    }

    @Test
    void gpuMeansTheBestOneAndNeverTheCpu() {
        try {
            assertFalse(Device.byId(" GPU ").isCpu());
        } catch (IllegalArgumentException none) {
            assertTrue(Device.all().get(0).isCpu(), none::getMessage);
        }
    }

    @Test
    void anUnknownIdListsTheDevices() {
        for (String id : new String[] {"", "tpu", "cpu:7", "cpu:-1", "cpu:x"}) {
            String message = assertThrows(IllegalArgumentException.class, () -> Device.byId(id))
                    .getMessage();
            assertTrue(message.contains("cpu:0"), message);
        }
    }

    @Test
    void useLastsForItsBlockAndItsThread() {
        Device before = Device.current();
        Device fast = Device.byId("cpu").with(KernelOption.FAST_MATH);
        assertNotEquals(before, fast);
        assertThrows(
                ArithmeticException.class,
                () -> fast.use(() -> {
                    assertEquals(fast, Device.current());
                    assertEquals(
                            before,
                            CompletableFuture.supplyAsync(Device::current, task -> new Thread(task).start())
                                    .join());
                    throw new ArithmeticException();
                }));
        assertEquals(before, Device.current());
    }

    @EachDevice
    void countsOfZeroDoNothingAndNegativeOnesAreRefused(Device device) {
        int[] out = {7};
        device.forEach(0, i -> out[0] = 1);
        device.forEach(5, 0, (r, c) -> out[0] = 1);
        device.launch(Grid.covering(0).ofSize(4), item -> out[0] = 1);
        assertEquals(7, out[0]);
        assertEquals(9, device.reduceInt(0, 9, i -> out[i], Math::max));
        assertThrows(IllegalArgumentException.class, () -> device.forEach(-1, i -> out[0] = 1));
        assertThrows(IllegalArgumentException.class, () -> device.forEach(0, -1, (r, c) -> out[0] = 1));
        assertThrows(
                IllegalArgumentException.class,
                () -> device.launch(Grid.groups(1).ofSize(device.maxGroupSize() + 1), item -> {}));
    }

    @EachDevice
    void threadsMayShareAnArray(Device device) {
        int parts = 8;
        int[] shared = new int[parts * 20_000];
        IntStream.range(0, parts).parallel().forEach(part -> {
            for (int round = 0; round < 10; round++) {
                device.forEach(shared.length / parts, i -> shared[i * parts + part] += part + 1);
            }
        });
        assertArrayEquals(
                IntStream.range(0, shared.length).map(i -> 10 * (i % parts + 1)).toArray(), shared);
    }

    @EachDevice
    void arraysLargerThanTheStagingMemoryGoBothWays(Device device) {
        int[] from = IntStream.range(0, 5_000_003).toArray();
        int[] to = new int[from.length];
        device.forEach(from.length, i -> {
            if (from[i] % 3 != 0) {
                to[i] = -from[i];
            }
        });
        assertArrayEquals(IntStream.of(from).map(i -> i % 3 != 0 ? -i : 0).toArray(), to);
    }

    @EachDevice
    void inspectionShowsEachStage(Device device) {
        float[] x = new float[4];
        Inspection inspection = device.inspect((Kernel1D) i -> x[i] *= 3);
        assertEquals(
                0x07230203,
                ByteBuffer.wrap(inspection.spirv())
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .getInt());
        assertTrue(inspection.ir().contains("fmul"), inspection.ir());
        assertTrue(inspection.spirvText().contains("DeviceTest.java"), inspection.spirvText());
    }

    @EachDevice
    void moreMemoryThanThereIsIsRefusedWithTheSizes(Device device) {
        long bytes = device.memoryBytes() + 1;
        String message = assertThrows(DeviceException.class, () -> ByteTensor.zeros(device, bytes))
                .getMessage();
        assertTrue(message.contains(bytes + " bytes") && message.contains("" + device.memoryBytes()), message);
        assertEquals(3, device.reduceInt(3, 0, i -> 1, Integer::sum));
    }
}
