package dev.zonda.stress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.ByteTensor;
import dev.zonda.Device;
import dev.zonda.DeviceException;
import dev.zonda.IntTensor;
import org.junit.jupiter.api.Test;

/** Sizes in bytes that no int holds, and one that no device does. */
class SizeSuite {
    private final Device device = Device.current();

    @Test
    void anArrayOverTwoGibibytes() {
        long[] values = new long[(1 << 28) + 1001];
        device.forEach(values.length, i -> values[i] = 3L * i);
        for (int i = 0; i < values.length; i++) {
            if (values[i] != 3L * i) {
                assertEquals(3L * i, values[i], "at " + i);
            }
        }
        assertEquals(3L * (values.length - 1), device.reduceLong(values.length, 0, i -> values[i], Math::max));
    }

    @Test
    void aTensorOverFourGibibytes() {
        int size = (1 << 30) + 1001;
        try (IntTensor values = IntTensor.zeros(device, size)) {
            device.forEach(size, i -> values.set(i, values.get(i) + i));
            assertEquals((long) size * (size - 1) / 2, values.sum());
            assertEquals(size - 1, values.get(size - 1));
            assertEquals(size - 3, values.slice(0, size - 3, size).toArray()[0]);
        }
    }

    @Test
    void moreThanTheDeviceHasIsRefusedWithTheSizes() {
        long bytes = device.memoryBytes() + 1;
        String message = assertThrows(DeviceException.class, () -> ByteTensor.zeros(device, bytes))
                .getMessage();
        assertTrue(message.contains(bytes + " bytes") && message.contains("has " + device.memoryBytes()), message);
        Jobs.tensors(device);
    }
}
