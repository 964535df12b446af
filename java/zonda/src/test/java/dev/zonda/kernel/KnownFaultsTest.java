package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.bits;
import static dev.zonda.kernel.Jvm.refusal;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Grid;
import dev.zonda.IntTensor;
import dev.zonda.internal.Native;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Kinds of fault that people have met in other tools. */
class KnownFaultsTest {
    @EachDevice
    void overflowIsNotTreatedAsImpossible(Device device) {
        int[] a = {46341};
        device.forEach(1, i -> a[i] = (a[i] * a[i]) >> 20);
        assertEquals(-2048, a[0]);
        ArithmeticTest.ints(device, (x, y) -> bits(x + 1 > x, x * 2 / 2 == x, Math.abs(x) >= 0, x - y < 0));
    }

    @EachDevice
    void wideningComesWhereItIsWritten(Device device) {
        int[] a = {Integer.MAX_VALUE};
        assertEquals(214748364700L, device.reduceLong(1, 0, i -> (long) a[i] * 100, Long::sum));
        ArithmeticTest.ints(
                device, (x, y) -> ArithmeticTest.mix((long) x * y, x * y, (long) x + y, x + y, (long) x << y));
    }

    @EachDevice
    void noHalfOfAConditionIsLost(Device device) {
        int[] v = {-1, 0, 1, 2};
        device.forEach(4, i -> v[i] = v[i] >= 0 && v[i] <= 1 ? 100 : 200);
        assertArrayEquals(new int[] {200, 100, 100, 200}, v);
        ArithmeticTest.ints(device, (x, y) -> x < 0 || y > 1 && x != 7 || !(y >= -1) ? 1 : 2);
    }

    @EachDevice
    void noLoadMovesPastAStore(Device device) {
        int[] a = IntStream.range(0, 8 * 100).toArray();
        device.forEach(100, i -> {
            int[] held = new int[8];
            for (int k = 0; k < 8; k++) {
                held[k] = a[8 * i + k];
            }
            for (int k = 0; k < 8; k++) {
                a[8 * i + k] = held[(3 * k + 1) % 8];
            }
        });
        assertArrayEquals(
                IntStream.range(0, a.length)
                        .map(i -> i / 8 * 8 + (3 * i + 1) % 8)
                        .toArray(),
                a);
    }

    @EachDevice
    void noLastIterationIsLost(Device device) {
        int[] out = new int[5];
        device.forEach(5, i -> {
            for (int k = 0; k <= 2; k++) {
                out[i] = k;
            }
        });
        assertArrayEquals(new int[] {2, 2, 2, 2, 2}, out);
        agrees(device, i -> {
            long total = 0;
            for (int k = 0; k <= 16; k++) {
                for (int j = i; j >= k; j -= 3) {
                    total = total * 3 + j;
                }
            }
            return total;
        });
    }

    @EachDevice
    void aLoopMayHaveTwoExits(Device device) {
        int[] a = IntStream.range(0, 100).map(k -> 120 - k).toArray();
        agrees(device, limit -> {
            int k = 0;
            while (k < a.length && a[k] > limit) {
                k++;
            }
            return k;
        });
    }

    @EachDevice
    void barriersWorkInsideLoops(Device device) {
        int[] in = new SplittableRandom(2).ints(3 * 256, 0, 100).toArray();
        int[] out = new int[in.length];
        device.launch(Grid.groups(3).ofSize(128), item -> {
            int[] tree = item.localInts(256);
            int t = item.localX();
            tree[2 * t] = in[2 * item.globalX()];
            tree[2 * t + 1] = in[2 * item.globalX() + 1];
            int offset = 1;
            for (int active = 128; active > 0; active >>= 1, offset *= 2) {
                item.barrier();
                if (t < active) {
                    tree[offset * (2 * t + 2) - 1] += tree[offset * (2 * t + 1) - 1];
                }
            }
            if (t == 0) {
                tree[255] = 0;
            }
            for (int active = 1; active < 256; active *= 2) {
                offset >>= 1;
                item.barrier();
                if (t < active) {
                    int left = tree[offset * (2 * t + 1) - 1];
                    tree[offset * (2 * t + 1) - 1] = tree[offset * (2 * t + 2) - 1];
                    tree[offset * (2 * t + 2) - 1] += left;
                }
            }
            item.barrier();
            out[2 * item.globalX()] = tree[2 * t];
            out[2 * item.globalX() + 1] = tree[2 * t + 1];
        });
        assertArrayEquals(
                IntStream.range(0, in.length)
                        .map(i -> Arrays.stream(in, i / 256 * 256, i).sum())
                        .toArray(),
                out);
    }

    @EachDevice
    void codeIsNotTiedToItsFirstLength(Device device) {
        long before = Native.compilations();
        for (int length : new int[] {1000, 10, 1000, 0, 1, 4097}) {
            int[] a = new int[length];
            device.forEach(length, i -> a[i] = a.length - i);
            assertArrayEquals(IntStream.range(0, length).map(i -> length - i).toArray(), a);
        }
        assertEquals(1, Native.compilations() - before);
    }

    @EachDevice
    void reductionsTakeAwkwardSizes(Device device) {
        for (int count : new int[] {0, 1, 3, 513, 2182, 65537}) {
            assertEquals(count, device.reduceInt(count, 0, i -> 1, Integer::sum));
            assertEquals(count, device.reduceFloat(count, 0, i -> 1, Float::sum));
        }
    }

    @EachDevice
    void primeRangesWriteNothingPastTheirEnd(Device device) {
        for (int count : new int[] {521, 7919, 1000003}) {
            try (IntTensor out = IntTensor.zeros(device, count + 2000)) {
                device.forEach(count, i -> out.set(i, 1));
                assertArrayEquals(
                        IntStream.range(0, count + 2000)
                                .map(i -> i < count ? 1 : 0)
                                .toArray(),
                        out.toArray());
            }
        }
    }

    @EachDevice
    void aKernelThatNeedsManyRegistersRuns(Device device) {
        agrees(device, 1000, i -> {
            long[] state = new long[96];
            for (int round = 0; round < i % 5 + 2; round++) {
                for (int row = 0; row < 6; row++) {
                    for (int k = 0; k < 16; k++) {
                        state[16 * row + k] += state[(16 * row + k + 37) % 96] * 31 + i + k;
                    }
                }
            }
            return state[0] ^ state[50] ^ state[95];
        });
    }

    @EachDevice
    @Tag("heavy")
    void byteSizesAreNotHeldInAnInt(Device device) {
        float[] values = new float[540_000_000];
        values[values.length - 1] = 2;
        device.forEach(values.length, i -> values[i] += i & 255);
        assertEquals(2 + (values.length - 1 & 255), values[values.length - 1]);
    }

    @EachDevice
    void doublesGiveTheJvmsResult(Device device) {
        ArithmeticTest.floats(device, (x, y) -> bits((float) (x * 0.5)) + bits((float) Math.sqrt(x)));
        ArithmeticTest.floats(device, (x, y) -> bits((float) (x * 0.1 + y)));
    }

    @EachDevice
    void aChoiceBetweenMinusZeroAndOneKeepsTheSign(Device device) {
        ArithmeticTest.floats(
                device, (x, y) -> bits(x < y ? -0f : 1f) + 3 * bits(x > y ? -1f : -0f) + 9 * bits(-1f % x));
        ArithmeticTest.ints(device, (a, b) -> a < b ? 0x3f80_0000 : Integer.MIN_VALUE);
    }

    @EachDevice
    void aWidenedIntIsComparedWithAConstant(Device device) {
        ArithmeticTest.ints(device, (a, b) -> (a < 1L ? 1 : 0) + (b >= -7L ? 2 : 0));
    }

    @EachDevice
    void aFailedCompileIsNotHidden(Device device) {
        int[] out = new int[4];
        for (int attempt = 0; attempt < 2; attempt++) {
            refusal(device, i -> out[i] = String.valueOf(i).length(), "strings");
        }
        assertArrayEquals(new int[4], out);
    }

    @EachDevice
    void kernelsRunFromAParallelStream(Device device) {
        int[] shared = new int[100 * 50];
        IntStream.range(0, 100).parallel().forEach(part -> device.forEach(50, i -> shared[100 * i + part] = part + i));
        assertArrayEquals(
                IntStream.range(0, shared.length).map(i -> i % 100 + i / 100).toArray(), shared);
    }
}
