package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static dev.zonda.kernel.Jvm.bits;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Kernel2D;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

class ArraysTest {
    record Body(float mass, int[] tags, Body parent) {}

    @EachDevice
    void everyElementTypeIsReadAndWritten(Device device) {
        boolean[] z = {true, false, true};
        byte[] b = {-1, 127, 5};
        char[] c = {65535, 'a', 7};
        short[] s = {-32768, 32767, 9};
        long[] l = {0, 0, 11};
        device.forEach(2, i -> {
            l[i] = (z[i] ? 1 : 0) + b[i] + c[i] + s[i];
            z[i] = !z[i];
            b[i]++;
            c[i]++;
            s[i]--;
        });
        assertArrayEquals(new boolean[] {false, true, true}, z);
        assertArrayEquals(new byte[] {0, -128, 5}, b);
        assertArrayEquals(new char[] {0, 'b', 7}, c);
        assertArrayEquals(new short[] {32767, 32766, 9}, s);
        assertArrayEquals(new long[] {32767, 32991, 11}, l);
    }

    @EachDevice
    void localArraysAreZeroedSortedAndCopied(Device device) {
        agrees(device, i -> {
            int[] values = new int[20];
            for (int k = 0; k < 17; k++) {
                int value = (i + 1) * k * 7919 % 101;
                int at = k;
                for (; at > 0 && values[at - 1] > value; at--) {
                    values[at] = values[at - 1];
                }
                values[at] = value;
            }
            int[] copy = values.clone();
            System.arraycopy(copy, i % 5, copy, i % 3, 12);
            Arrays.fill(copy, 15, 15 + i % 4, -1);
            return Arrays.hashCode(copy)
                    + 31L * Arrays.copyOf(values, 25)[i % 25]
                    + Arrays.binarySearch(values, 0, 17, 50)
                    + bits(Arrays.equals(copy, values));
        });
    }

    @EachDevice
    void variablesSwitchBetweenArrays(Device device) {
        float[] captured = {1, 2, 3, 4, 5, 6, 7, 8};
        agrees(device, i -> {
            float[] from = new float[8];
            float[] to = new float[8];
            for (int round = 0; round < i % 6; round++) {
                float[] source = round == 0 ? captured : from;
                for (int k = 0; k < 8; k++) {
                    to[k] = source[(k + i) & 7] * 0.5f + source[k];
                }
                float[] swap = from;
                from = to;
                to = swap;
            }
            return bits(from[i & 7]);
        });
    }

    @EachDevice
    void aNewArrayInEachTurnIsADifferentArray(Device device) {
        agrees(device, i -> {
            int[] last = new int[6];
            for (int k = 0; k < i; k++) {
                int[] next = new int[6];
                next[k % 6] = last[(k + 5) % 6] + k;
                last = next;
            }
            return Arrays.hashCode(last);
        });
    }

    @EachDevice
    void localArraysHoldArraysAndObjects(Device device) {
        agrees(device, i -> {
            int[][] grid = new int[3][5];
            grid[i % 3][i % 5] = i;
            grid[0] = grid[2];
            Body[] bodies = {new Body(1, grid[0], null), null, new Body(i, grid[1], null)};
            bodies[1] = bodies[i % 2 * 2];
            return Arrays.hashCode(bodies[1].tags()) + bits(bodies[i % 3].mass());
        });
    }

    @EachDevice
    void jaggedArraysAreReadAndWritten(Device device) {
        int[] shared = {1, 2, 3};
        int[][][] cube = {{shared, {}, {4}}, {}, {null, shared, {5, 6}}};
        float[][] out = {new float[3], new float[0], new float[4]};
        device.forEach(3, 3, (plane, row) -> {
            if (row < cube[plane].length && cube[plane][row] != null) {
                for (int value : cube[plane][row]) {
                    out[plane][row] += value;
                }
            }
        });
        assertArrayEquals(new float[][] {{6, 0, 4}, {}, {0, 6, 11, 0}}, out);
        agreesOnFault(device, i -> cube[2][i % 3].length);
    }

    @EachDevice
    void arraysOfRecordsAreReadAsTheyAreNow(Device device) {
        Body[] bodies = new Body[131];
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < bodies.length; i++) {
                bodies[i] = new Body(i + round, new int[] {i, round}, i % 3 == 0 ? null : bodies[i / 2]);
            }
            agrees(
                    device,
                    i -> bits(bodies[i].mass())
                            + bodies[i].tags()[i & 1]
                            + (bodies[i].parent() == null
                                    ? 0
                                    : bodies[i].parent().tags()[0]));
        }
    }

    private static void shift(Device device, int[] a, int[] b, int[][] rows) {
        device.forEach(4, i -> {
            a[i] = 1;
            b[i] = 2;
            rows[0][i] += 10;
            a[i] += a == b ? 100 : 0;
        });
    }

    @EachDevice
    void oneArrayReachedTwiceIsOneArray(Device device) {
        int[] a = new int[4];
        int[] b = new int[4];
        shift(device, a, b, new int[][] {new int[4]});
        assertEquals(1, a[3]);
        shift(device, a, a, new int[][] {b});
        assertEquals(102, a[3]);
        shift(device, a, b, new int[][] {a});
        assertEquals(11, a[3]);
    }

    @EachDevice
    void elementsThatAreNotWrittenStayAsTheyWere(Device device) {
        int[] a = new int[64];
        List<Kernel2D> kernels = List.of(
                (r, c) -> a[r * 5 + c + 3] = r + c,
                (r, c) -> a[r * 6 + c] = r + c,
                (r, c) -> a[c * 4 + r] = r + c,
                (r, c) -> a[60 - 2 * (r * 5 + c)] = r + c,
                (r, c) -> a[(r * 5 + c) * 0x10000 * 0x10000 + r * 8 + c] = r + c,
                (r, c) -> {
                    if (c != 2) {
                        a[r * 5 + c] = r + c;
                    }
                });
        for (Kernel2D kernel : kernels) {
            Arrays.setAll(a, i -> -i);
            IntStream.range(0, 20).forEach(i -> kernel.run(i / 5, i % 5));
            int[] expected = a.clone();
            Arrays.setAll(a, i -> -i);
            device.forEach(4, 5, kernel);
            assertArrayEquals(expected, a);
        }
    }

    @EachDevice
    void directBuffersAreReadInTheirOrderAndAlignment(Device device) {
        for (ByteOrder order : List.of(ByteOrder.LITTLE_ENDIAN, ByteOrder.BIG_ENDIAN)) {
            ByteBuffer bytes = ByteBuffer.allocateDirect(1200).order(order);
            IntStream.range(0, 1200).forEach(i -> bytes.put(i, (byte) (i * 37)));
            IntBuffer ints = bytes.asIntBuffer();
            LongBuffer odd = bytes.slice(3, 1100).order(order).asLongBuffer().asReadOnlyBuffer();
            ShortBuffer shorts = bytes.asShortBuffer();
            agrees(
                    device,
                    i -> ArithmeticTest.mix(
                            bytes.get(i),
                            bytes.getChar(i),
                            bytes.getShort(i),
                            bytes.getInt(i),
                            bytes.getLong(i),
                            ints.get(i),
                            odd.get(i),
                            shorts.get(i),
                            ints.limit()));
            agreesOnFault(device, i -> bytes.getInt(1067 + i));
            agreesOnFault(device, i -> odd.put(i, 1).capacity());
        }
    }

    @EachDevice
    void aLaunchMayUseOnlyTheMiddleOfABuffer(Device device) {
        IntBuffer all = ByteBuffer.allocateDirect(400_000)
                .order(ByteOrder.nativeOrder())
                .asIntBuffer();
        IntStream.range(0, all.limit()).forEach(i -> all.put(i, i));
        IntBuffer later = all.slice(50_001, 40_000);
        device.forEach(9_001, i -> later.put(10_000 + i, all.get(30_003 + i)));
        for (int i = 0; i < all.limit(); i++) {
            assertEquals(i >= 60_001 && i < 69_002 ? i - 29_998 : i, all.get(i));
        }
    }

    @EachDevice
    void viewsOfOneBufferSeeEachOthersWrites(Device device) {
        ByteBuffer bytes = ByteBuffer.allocateDirect(44).order(ByteOrder.nativeOrder());
        FloatBuffer floats = bytes.slice(4, 40).order(ByteOrder.nativeOrder()).asFloatBuffer();
        FloatBuffer heap = FloatBuffer.allocate(10);
        device.forEach(9, i -> {
            floats.put(i, i);
            bytes.putFloat(4 + 4 * i, bytes.getFloat(4 + 4 * i) + 0.5f);
            heap.put(i, floats.get(i));
        });
        assertEquals(FloatBuffer.wrap(new float[] {0.5f, 1.5f, 2.5f, 3.5f, 4.5f, 5.5f, 6.5f, 7.5f, 8.5f, 0}), floats);
        assertEquals(floats, heap);
    }
}
