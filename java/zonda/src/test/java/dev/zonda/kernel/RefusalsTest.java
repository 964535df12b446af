package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.refusal;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.KernelCompileException;
import dev.zonda.LongElement;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;

class RefusalsTest {
    private final int[] out = new int[4];

    private static int viaHelper(int n) {
        return Integer.toString(n).length();
    }

    private synchronized void locked() {
        out[0]++;
    }

    @EachDevice
    void aRefusalStartsAtTheProgramsOwnLine(Device device) {
        String message = refusal(device, i -> out[i] = viaHelper(i), "Integer.toString", "lambda$aRefusal");
        assertTrue(message.lines().toList().get(1).contains("RefusalsTest.viaHelper("), message);
    }

    @EachDevice
    void whatNeedsAJvmIsRefused(Device device) {
        refusal(device, i -> out[i] = ("n" + i).length(), "strings");
        refusal(device, i -> System.out.println(i), "I/O");
        refusal(device, i -> out[i] = (int) System.nanoTime(), "System.nanoTime");
        refusal(device, i -> out[i] = new Random().nextInt(), "needs a seed", "ThreadLocalRandom");
        ByteBuffer direct = ByteBuffer.allocateDirect(4);
        refusal(device, i -> out[i] = direct.duplicate().getInt(), "only at an index");
        refusal(device, i -> locked(), "synchronized");
        assertArrayEquals(new int[4], out);
    }

    @EachDevice
    void whatIterationsCannotShareOrLeaveBehindIsRefused(Device device) {
        List<Integer> list = new ArrayList<>();
        Random random = new Random(1);
        Object[] objects = new Object[4];
        refusal(device, i -> list.add(i), "ArrayList.add", "element of an array");
        refusal(device, i -> out[i] = random.nextInt(), "one generator", "ThreadLocalRandom");
        refusal(device, i -> objects[i] = "n" + i, "cannot store a java.lang.String");
        refusal(device, i -> objects[i] = (IntUnaryOperator) k -> k + i, "lambda");
        refusal(device, i -> out[i] = (new int[1 << 20])[i], "limit");
    }

    @EachDevice
    void kernelsPastTheLimitsAreRefused(Device device) {
        IntUnaryOperator deep = k -> k;
        IntUnaryOperator wide = k -> k * k + 1;
        for (int level = 0; level < 250; level++) {
            deep = deep.andThen(k -> k + 1);
        }
        for (int level = 0; level < 3; level++) {
            IntUnaryOperator f = wide;
            wide = k -> {
                int value = k;
                for (int turn = 0; turn < 2; turn++) {
                    value = fourTimes(
                            f,
                            fourTimes(
                                    f,
                                    fourTimes(
                                            f,
                                            fourTimes(
                                                    f,
                                                    fourTimes(f, fourTimes(f, fourTimes(f, fourTimes(f, value))))))));
                }
                return value;
            };
        }
        IntUnaryOperator tooDeep = deep;
        IntUnaryOperator tooWide = wide;
        refusal(device, i -> out[i] = tooDeep.applyAsInt(i), "200 deep");
        refusal(device, i -> out[i] = tooWide.applyAsInt(i), "too large");
    }

    /** The compiler takes these, and they are past the limit on a kernel's arguments of every device. */
    @EachDevice
    void aKernelThatIsTooLargeForItsDeviceIsRefused(Device device) {
        LongElement sum = sumOfLongs(9);
        String message = assertThrows(
                        KernelCompileException.class, () -> device.forEach(4, i -> out[i] = (int) sum.at(i)))
                .getMessage();
        assertTrue(message.contains("too large"), message);
    }

    private static LongElement sumOfLongs(int depth) {
        long a = depth;
        long b = -depth;
        if (depth == 0) {
            return i -> i * a + b;
        }
        LongElement left = sumOfLongs(depth - 1);
        LongElement right = sumOfLongs(depth - 1);
        return i -> left.at(i) ^ right.at(i);
    }

    private static int fourTimes(IntUnaryOperator f, int value) {
        return f.applyAsInt(f.applyAsInt(f.applyAsInt(f.applyAsInt(value))));
    }
}
