package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static dev.zonda.kernel.Jvm.bits;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Kernel1D;
import dev.zonda.Plan;
import dev.zonda.TaskGraph;
import java.awt.image.BufferedImage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.time.DayOfWeek;
import java.time.Month;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** Random numbers, collections of enums, streams, heap buffers and images. */
class JdkClassesTest {
    @EachDevice
    void aSeededRandomGivesJavasNumbers(Device device) {
        agrees(device, i -> {
            Random random = new Random(i);
            return bits(random.nextDouble()) + random.nextInt(i + 1) + random.nextLong();
        });
    }

    @EachDevice
    void eachIterationOfEachRunHasItsOwnStream(Device device) {
        int count = 4000;
        double[] draws = new double[2 * count];
        int[] dice = new int[6];
        Kernel1D kernel = i -> {
            draws[2 * i] = Math.random();
            draws[2 * i + 1] = ThreadLocalRandom.current().nextDouble();
            dice[ThreadLocalRandom.current().nextInt(6)]++;
        };
        double[] all = new double[2 * draws.length];
        try (Plan plan = new TaskGraph().forEach("draw", count, kernel).compile(device)) {
            for (int run = 0; run < 2; run++) {
                plan.run();
                System.arraycopy(draws, 0, all, run * draws.length, draws.length);
            }
        }
        // Each bound is more than six standard deviations wide.
        assertEquals(
                all.length,
                Arrays.stream(all).filter(x -> x >= 0 && x < 1).distinct().count());
        assertEquals(0.5, Arrays.stream(all).average().orElseThrow(), 0.015);
        for (int lag = 1; lag <= 2; lag++) {
            double product = 0;
            for (int i = lag; i < all.length; i++) {
                product += (all[i] - 0.5) * (all[i - lag] - 0.5);
            }
            assertEquals(0, product / all.length, 0.0045);
        }
        Arrays.stream(dice).forEach(throwsOfOneFace -> assertEquals(2 * count / 6.0, throwsOfOneFace, 220));
    }

    @EachDevice
    void collectionsOfEnumsAreRead(Device device) {
        Map<DayOfWeek, Integer> hours = new EnumMap<>(Map.of(DayOfWeek.MONDAY, 8, DayOfWeek.FRIDAY, 5));
        Set<DayOfWeek> weekend = EnumSet.of(DayOfWeek.SATURDAY, DayOfWeek.SUNDAY);
        Object[] keys = {DayOfWeek.MONDAY, DayOfWeek.SUNDAY, Month.JANUARY, Month.JUNE, Month.DECEMBER, "text", null};
        agrees(device, keys.length, i -> hours.getOrDefault(keys[i], -1) + (weekend.contains(keys[i]) ? 100 : 0));
    }

    @EachDevice
    void sequentialStreamsRun(Device device) {
        int[][] rows = {{4, 5, 6}, {}, {-1}};
        agrees(
                device,
                9,
                i -> Arrays.stream(rows[i % 3]).map(value -> value * i).sum());
    }

    @EachDevice
    void heapBuffersAreReadAndWritten(Device device) {
        for (ByteOrder order : new ByteOrder[] {ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN}) {
            byte[] bytes = new byte[203];
            new Random(1).nextBytes(bytes);
            ByteBuffer buffer = ByteBuffer.wrap(bytes, 3, 200).slice().order(order);
            FloatBuffer view = buffer.asFloatBuffer();
            agrees(
                    device,
                    i -> bits(buffer.getFloat(i)) + buffer.getLong(i) + buffer.getShort(i) + bits(view.get(i / 3)));
            FloatBuffer floats = FloatBuffer.allocate(25);
            device.forEach(25, i -> {
                floats.put(i, i / 2f);
                buffer.putLong(8 * i, -3L * i);
            });
            assertEquals(12, floats.get(24));
            assertEquals(-72, buffer.getLong(192));
        }
    }

    @EachDevice
    void aBadIndexIntoAHeapBufferHasNoMessage(Device device) {
        ByteBuffer buffer = ByteBuffer.allocate(100);
        assertNull(agreesOnFault(device, i -> buffer.get(i)).getMessage());
        assertNull(agreesOnFault(device, i -> buffer.getInt(i)).getMessage());
    }

    @EachDevice
    void aHeapBufferMayBeInTheArena(Device device) {
        agrees(device, i -> {
            ByteBuffer[] buffers = new ByteBuffer[1 + i % 3];
            Arrays.setAll(buffers, at -> ByteBuffer.allocate(16).putInt(at).putLong(-7L * i));
            return buffers[i % buffers.length].getInt(2)
                    + buffers[0].clear().asLongBuffer().get(1);
        });
    }

    @EachDevice
    void buffersCopyManyElementsAtOnce(Device device) {
        byte[] noise = new byte[200];
        new Random(3).nextBytes(noise);
        ByteBuffer direct = ByteBuffer.allocateDirect(200).put(0, noise);
        for (ByteBuffer source : new ByteBuffer[] {ByteBuffer.wrap(noise), direct}) {
            IntBuffer view = source.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
            agrees(device, 20, i -> {
                int[] ints = new int[5];
                view.get(i, ints, 1, 4);
                ByteBuffer own = ByteBuffer.allocate(32).put(3, source, i, 9);
                own.asIntBuffer().put(3, ints);
                return Arrays.hashCode(own.array());
            });
        }
        agrees(device, 20, i -> {
            ByteBuffer own = ByteBuffer.allocate(48);
            own.asShortBuffer().put(new short[] {1, -2, 3, (short) i});
            own.asCharBuffer().put(4, new char[] {'a', 'b', 'c', (char) i});
            own.asFloatBuffer().put(4, new float[] {0.1f, i});
            own.asLongBuffer().put(3, new long[] {-i, 7});
            own.asDoubleBuffer().put(5, new double[] {i / 3.0});
            // These overlap, in either direction.
            own.slice(i % 3, 40).asIntBuffer().put(i % 4, own.asIntBuffer(), 2, 6);
            return Arrays.hashCode(own.array());
        });
    }

    @EachDevice
    void pixelsAreThoseOfTheJdk(Device device) {
        int[] colours = new Random(2).ints(48 * 30).toArray();
        int[] types = {
            BufferedImage.TYPE_INT_RGB,
            BufferedImage.TYPE_INT_ARGB,
            BufferedImage.TYPE_INT_BGR,
            BufferedImage.TYPE_3BYTE_BGR,
            BufferedImage.TYPE_4BYTE_ABGR,
            BufferedImage.TYPE_BYTE_GRAY
        };
        for (int type : types) {
            BufferedImage expected = new BufferedImage(48, 30, type);
            BufferedImage actual = new BufferedImage(50, 33, type).getSubimage(1, 2, 48, 30);
            for (int i = 0; i < colours.length; i++) {
                expected.setRGB(i % 48, i / 48, colours[i]);
            }
            device.forEach(30, 48, (y, x) -> actual.setRGB(x, y, colours[y * 48 + x]));
            Object[] data = {
                expected.getRaster().getDataElements(0, 0, 48, 30, null),
                actual.getRaster().getDataElements(0, 0, 48, 30, null)
            };
            assertTrue(Objects.deepEquals(data[0], data[1]), "type " + type);
            agrees(device, colours.length, i -> actual.getRGB(i % 48, i / 48));
        }
        BufferedImage premultiplied = new BufferedImage(1, 1, BufferedImage.TYPE_INT_ARGB_PRE);
        assertThrows(UnsupportedOperationException.class, () -> device.forEach(1, i -> premultiplied.setRGB(i, i, 1)));
    }
}
