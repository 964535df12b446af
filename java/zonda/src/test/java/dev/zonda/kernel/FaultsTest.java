package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Grid;
import dev.zonda.GroupKernel;
import dev.zonda.Kernel1D;
import dev.zonda.Kernel2D;
import dev.zonda.KernelOption;
import dev.zonda.LongElement;
import java.util.Arrays;
import java.util.Objects;

class FaultsTest {
    private static int element(int[] array, int index) {
        return array[index];
    }

    @EachDevice
    void aBadIndexHasItsMessageAndItsCalls(Device device) {
        int[] values = new int[130];
        Throwable fault = agreesOnFault(device, i -> element(values, i));
        assertEquals("Index 130 out of bounds for length 130", fault.getMessage());
        assertEquals("element", fault.getStackTrace()[0].getMethodName());
        assertTrue(fault.getStackTrace()[1].getMethodName().startsWith("lambda$aBadIndex"));
        agreesOnFault(device, i -> values[i - 1]);
        agreesOnFault(device, i -> values[i << 30]);
        agreesOnFault(device, i -> (new int[9])[i]);
    }

    @EachDevice
    void aLoneWorkItemReadsNothingAtABadIndex(Device device) {
        float[] values = new float[64];
        int[] places = new int[64];
        Arrays.fill(places, 6, places.length, 1 << 30);
        Kernel1D kernel = i -> {
            float sum = 0;
            for (int k = 0; k < places.length; k++) {
                sum += values[places[k]];
            }
            values[i] = sum;
        };
        Throwable thrown = assertThrows(ArrayIndexOutOfBoundsException.class, () -> device.forEach(1, kernel));
        assertEquals("Index 1073741824 out of bounds for length 64", thrown.getMessage());
    }

    @EachDevice
    void theJvmsOwnExceptionsAreThrown(Device device) {
        int[] absent = null;
        assertEquals("/ by zero", agreesOnFault(device, i -> 100 / (i - 70)).getMessage());
        agreesOnFault(device, i -> 100L % (i - 70));
        agreesOnFault(device, i -> i < 100 ? 0 : absent.length);
        agreesOnFault(device, i -> Objects.requireNonNull(i == 5 ? null : Integer.valueOf(i)));
        agreesOnFault(device, i -> (Integer) (i == 5 ? (Object) 1f : (Object) i));
        agreesOnFault(device, i -> Objects.checkIndex(i, 100));
        agreesOnFault(device, i -> {
            System.arraycopy(new int[8], i, new int[8], 0, 2);
            return 0;
        });
    }

    @EachDevice
    void assertFollowsTheJvmsSetting(Device device) {
        LongElement function = i -> {
            assert i != 9 : "nine";
            return i;
        };
        if (FaultsTest.class.desiredAssertionStatus()) {
            assertEquals("nine", agreesOnFault(device, function).getMessage());
        } else {
            agrees(device, function);
        }
    }

    private static Kernel2D blur(float[] in, float[] out, int rows, int columns) {
        return (r, c) -> {
            if (r > 0 && c != 0 && r < rows - 1 && c != columns - 1) {
                for (int k = -1; k <= 1; k++) {
                    out[r * columns + c] += in[(r + k) * columns + c - k];
                }
            }
        };
    }

    @EachDevice
    void aCheckThatOneLaunchNeedsIsKeptForIt(Device device) {
        device.forEach(9, 7, blur(new float[63], new float[63], 9, 7));
        assertThrows(
                ArrayIndexOutOfBoundsException.class,
                () -> device.forEach(9, 7, blur(new float[60], new float[63], 9, 7)));
        assertThrows(
                ArrayIndexOutOfBoundsException.class,
                () -> device.forEach(9, 7, blur(new float[63], new float[63], 9, 1 << 30)));
        device.forEach(9, 7, blur(new float[61], new float[55], 9, 7));
    }

    @EachDevice
    void checksThatCannotFailAreNotCompiled(Device device) {
        float[] a = new float[64 * 64];
        int[] indices = new int[1];
        int n = 64;
        GroupKernel tiles = item -> {
            for (int tile = 0; tile < n; tile += 16) {
                a[item.groupX() * n + tile + item.localX()] += 1;
            }
        };
        assertFalse(device.inspect(Grid.groups(n).ofSize(16), tiles).ir().contains("fault"));
        assertTrue(device.inspect(Grid.groups(n).ofSize(17), tiles).ir().contains("fault"));
        Kernel1D gather = i -> a[indices[i]] = 1;
        assertTrue(device.inspect(gather).ir().contains("fault"));
        assertFalse(device.with(KernelOption.UNCHECKED).inspect(gather).ir().contains("fault"));
    }

    @EachDevice
    void rangesAreCheckedAsObjectsDoes(Device device) {
        agrees(device, 40, i -> Objects.checkFromToIndex(i, 40, 40) + Objects.checkFromIndexSize(i, 1L, 40));
        agreesOnFault(device, i -> Objects.checkFromToIndex(1, i, 200));
        agreesOnFault(device, i -> Objects.checkFromIndexSize(i, Long.MAX_VALUE, Long.MAX_VALUE));
    }
}
