package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.internal.ElementType;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;

/** Casts round once, and ranges stop before their ends. */
class RoundingTest {
    private final TensorScope scope = TensorScope.open();

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    @EachDevice
    void aRangeStopsBeforeItsEnd(Device device) {
        assertEquals(100, FloatTensor.arange(device, 0f, 1f, 0.01f).size());
        assertEquals(100, FloatTensor.arange(device, 0f, -1f, -0.01f).size());
        for (int hundredths = 1; hundredths <= 100; hundredths++) {
            assertEquals(
                    hundredths,
                    FloatTensor.arange(device, 0f, hundredths / 100f, 0.01f).size());
        }
        assertEquals(4094, HalfTensor.arange(device, 0, 4096, 1).max());
        assertEquals(0, FloatTensor.arange(device, 1f, 1f, 0.5f).size());
        assertEquals(0, FloatTensor.arange(device, 1f, 2f, -0.5f).size());
        assertEquals(1, FloatTensor.arange(device, 0f, Float.MIN_VALUE, 1e30f).size());
        assertThrows(IllegalArgumentException.class, () -> FloatTensor.arange(device, -3e38f, 3e38f, 1e38f));
        assertThrows(IllegalArgumentException.class, () -> FloatTensor.arange(device, 0, 1, Float.NaN));
        assertThrows(IllegalArgumentException.class, () -> FloatTensor.arange(device, 0, 1, 0));
        assertEquals(3, DoubleTensor.arange(device, 1, 1.3, 0.1).size());
    }

    @EachDevice
    void aRangeHasJavasElementsWhateverTheOptions(Device device) {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            int count = 1 + random.nextInt(50);
            int hundredths = 1 + random.nextInt(99);
            int first = random.nextInt(400) - 200;
            float start = first / 100f;
            float step = hundredths / 100f;
            float end = (first + count * hundredths) / 100f;
            float[] actual = FloatTensor.arange(device.with(KernelOption.FAST_MATH), start, end, step)
                    .toArray();
            assertTrue(actual.length >= count && actual[actual.length - 1] < end);
            for (int i = 0; i < actual.length; i++) {
                assertEquals(start + i * step, actual[i]);
            }
        }
    }

    /** The half that is nearest, or the even one, by exact arithmetic. */
    private static float nearestHalf(double value) {
        double unit = Math.scalb(1.0, Math.max(Math.getExponent(value), -14) - 10);
        double rounded = Math.rint(value / unit) * unit;
        return (float) (Math.abs(rounded) > 65504 ? value * Double.POSITIVE_INFINITY : rounded);
    }

    private static float nearestBFloat16(Number value) {
        double near = value.doubleValue();
        if (!Double.isFinite(near) || near == 0) {
            return (float) near;
        }
        BigDecimal exact = value instanceof Long whole ? new BigDecimal(whole) : new BigDecimal(near);
        double unit = Math.scalb(1.0, Math.max(Math.getExponent(near), -126) - 7);
        double units =
                exact.divide(new BigDecimal(unit), 0, RoundingMode.HALF_EVEN).doubleValue();
        return (float) Math.copySign(units * unit, near);
    }

    /** At and beside the points halfway between halves, between floats and between integers; and the extremes. */
    private static double[] awkwardDoubles() {
        Random random = new Random(2);
        DoubleStream halfway = IntStream.range(0, 600).mapToDouble(index -> {
            int digits = index % 2 == 0 ? 1 + random.nextInt(11) : 24;
            double odd = 2 * random.nextInt(1 << digits - 1, 1 << digits) + 1;
            return Math.scalb(odd, digits < 11 ? -25 : random.nextInt(-25, digits == 11 ? 5 : 42));
        });
        DoubleStream edges = DoubleStream.of(
                0,
                0x1p-134,
                0x1.ffp127,
                2049.00001,
                65520,
                0x1p-25,
                1e-300,
                1e300,
                0x1p31,
                0x1p63,
                Double.NaN,
                Double.POSITIVE_INFINITY);
        return DoubleStream.concat(halfway, edges)
                .flatMap(value -> DoubleStream.of(Math.nextDown(value), value, Math.nextUp(value)))
                .flatMap(value -> DoubleStream.of(value, -value))
                .toArray();
    }

    /** At and beside the points halfway between halves, between floats and between doubles. */
    private static long[] awkwardLongs() {
        Random random = new Random(3);
        return IntStream.range(0, 600)
                .mapToLong(index -> {
                    int digits = new int[] {8, 11, 24, 53}[index % 4];
                    return 2 * random.nextLong(1L << digits - 1, 1L << digits) + 1 << random.nextInt(63 - digits);
                })
                .flatMap(value -> LongStream.of(value - 1, value, value + 1, -value - 1, -value, -value + 1))
                .toArray();
    }

    private static Number cast(Number value, ElementType to) {
        boolean floating = value instanceof Float || value instanceof Double;
        Number narrowed = floating ? (Number) value.intValue() : value;
        return switch (to) {
            case BYTE -> Byte.valueOf(narrowed.byteValue());
            case SHORT -> Short.valueOf(narrowed.shortValue());
            case INT -> Integer.valueOf(value.intValue());
            case LONG -> Long.valueOf(value.longValue());
            case HALF -> Float.valueOf(nearestHalf(value.doubleValue()));
            case BFLOAT16 -> Float.valueOf(nearestBFloat16(value));
            case FLOAT -> Float.valueOf(value.floatValue());
            case DOUBLE -> Double.valueOf(value.doubleValue());
        };
    }

    private static Tensor cast(Tensor tensor, ElementType to) {
        String name = to.name().charAt(0) + to.name().substring(1).toLowerCase(Locale.ROOT);
        return to == ElementType.BFLOAT16 ? tensor.toBFloat16() : (Tensor) Model.call(tensor, "to" + name);
    }

    private static Number[] elements(Tensor tensor) {
        Object array = Model.call(tensor, "toArray");
        return IntStream.range(0, tensor.length())
                .mapToObj(index -> Array.get(array, index))
                .toArray(Number[]::new);
    }

    private static float[] awkwardFloats() {
        double[] doubles = awkwardDoubles();
        float[] floats = new float[doubles.length];
        for (int i = 0; i < floats.length; i++) {
            floats[i] = (float) doubles[i] + (i % 3 - 1) * Math.ulp((float) doubles[i]);
        }
        return floats;
    }

    @EachDevice
    void everyCastRoundsOnce(Device device) {
        LongTensor longs = LongTensor.of(device, awkwardLongs());
        FloatTensor floats = FloatTensor.of(device, awkwardFloats());
        List<Tensor> sources = new ArrayList<>(List.of(
                longs.toByte(), longs.toShort(), longs.toInt(), longs, floats.toHalf(), floats.toBFloat16(), floats));
        sources.add(DoubleTensor.of(device, awkwardDoubles()));
        assertEquals(2050, DoubleTensor.full(device, 2049.00001).toHalf().get(0));
        for (Tensor source : sources) {
            Number[] values = elements(source);
            for (ElementType to : ElementType.values()) {
                Number[] actual = elements(cast(source, to));
                for (int i = 0; i < values.length; i++) {
                    assertEquals(cast(values[i], to), actual[i], source.type() + " " + values[i] + " to " + to);
                }
            }
        }
    }

    @EachDevice
    void halvesFromTheHostRoundOnce(Device device) {
        float[] floats = awkwardFloats();
        float[] expected = new float[floats.length];
        for (int i = 0; i < floats.length; i++) {
            expected[i] = nearestHalf(floats[i]);
        }
        assertArrayEquals(expected, HalfTensor.of(device, floats).toArray());
        HalfTensor one = HalfTensor.zeros(device, 1);
        BFloat16Tensor all = BFloat16Tensor.of(device, floats);
        for (int i = 0; i < floats.length; i += 37) {
            assertEquals(nearestBFloat16(floats[i]), all.get(i));
            all.set(0, floats[i]);
            assertEquals(nearestBFloat16(floats[i]), all.get(0));
            one.set(0, floats[i]);
            assertEquals(expected[i], one.get(0));
            assertEquals(expected[i], HalfTensor.full(device, floats[i]).get(0));
        }
    }
}
