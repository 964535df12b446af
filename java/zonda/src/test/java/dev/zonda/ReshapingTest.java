package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Arrays;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A large launch runs over the axes that its work has, wherever that gives what the JVM would. */
class ReshapingTest {
    private static final int ROWS = 400;
    private static final int COLUMNS = 1001;
    private static final int DEPTH = 20;

    private final float[] in = floats(ROWS * COLUMNS);

    private static float[] floats(int count) {
        Random random = new Random(count);
        float[] values = new float[count];
        IntStream.range(0, count).forEach(i -> values[i] = random.nextFloat());
        return values;
    }

    private static String shapeOf(Inspection seen) {
        return seen.ir()
                .lines()
                .filter(it -> it.startsWith("; reshaped to "))
                .findAny()
                .orElse("")
                .replace("; reshaped to ", "");
    }

    private void check(Device device, String shape, int count, Function<float[], Kernel1D> kernel) {
        float[] expected = in.clone();
        float[] actual = in.clone();
        IntStream.range(0, count).forEach(kernel.apply(expected)::run);
        device.forEach(count, kernel.apply(actual));
        assertArrayEquals(expected, actual);
        assertEquals(shape, shapeOf(device.inspect(count, kernel.apply(actual))));
    }

    @EachDevice
    void anIndexThatIsTakenApartBecomesSeveral(Device device) {
        for (int width : new int[] {COLUMNS, 91, 999}) {
            String shape = in.length % width == 0 ? in.length / width + " by " + width : "";
            check(device, shape, in.length, out -> i -> out[i] = in[i / width] - in[i % width]);
        }
        check(device, "1500 by 256", 384_000, out -> i -> out[i] = in[i / 256] + in[i & 255] * in[i >> 9]);
        int width = 77;
        int height = 52;
        int plane = width * height;
        check(
                device,
                "100 by 52 by 77",
                in.length,
                out -> i -> out[i] = in[i / plane] + in[i / width % height] * in[i % width]);
    }

    @EachDevice
    void theLoopsOfAProductBecomeItsAxes(Device device) {
        check(device, "400 by 1001", ROWS, out -> row -> {
            for (int column = 0; column < COLUMNS; column++) {
                float sum = 0;
                for (int k = 0; k < DEPTH; k++) {
                    sum += in[row * DEPTH + k] * in[k * COLUMNS + column];
                }
                out[row * COLUMNS + column] = sum;
            }
        });
        check(device, "400 by 1001", ROWS, out -> row -> {
            for (int column = 0; column < COLUMNS; column++) {
                out[row * COLUMNS + column] = 0;
            }
            for (int k = 0; k < DEPTH; k++) {
                float factor = in[row * DEPTH + k];
                for (int column = 0; column < COLUMNS; column++) {
                    out[row * COLUMNS + column] += factor * in[k * COLUMNS + column];
                }
            }
        });
    }

    @EachDevice
    void aLoopThatNeedsItsOrderKeepsItEvenUnchecked(Device device) {
        for (Device on : new Device[] {device, device.with(KernelOption.UNCHECKED)}) {
            for (int distance : new int[] {0, 1, 7}) {
                check(on, distance == 0 ? "400 by 994" : "", ROWS, out -> row -> {
                    for (int column = 7; column < COLUMNS; column++) {
                        out[row * COLUMNS + column] += out[row * COLUMNS + column - distance] / 2;
                    }
                });
            }
        }
    }

    @EachDevice
    void aLoopThatMayThrowThrowsAtItsFirstBadTurn(Device device) {
        int[] places = new int[in.length];
        Arrays.setAll(places, i -> i / COLUMNS == 5 && i % COLUMNS >= 40 ? -i : i);
        float[] out = new float[in.length];
        Kernel1D gather = row -> {
            for (int column = 0; column < COLUMNS; column++) {
                out[row * COLUMNS + column] = in[places[row * COLUMNS + column]];
            }
        };
        assertEquals(
                "Index -5045 out of bounds for length 400400",
                assertThrows(ArrayIndexOutOfBoundsException.class, () -> device.forEach(ROWS, gather))
                        .getMessage());
    }

    @EachDevice
    void theIndexThatRunsAlongMemoryComesLast(Device device) {
        float[] out = new float[in.length];
        Kernel2D byColumns = (column, row) -> out[row * COLUMNS + column] = in[row * COLUMNS + column] + row;
        device.forEach(COLUMNS, ROWS, byColumns);
        IntStream.range(0, in.length).forEach(i -> assertEquals(in[i] + i / COLUMNS, out[i]));
        assertEquals("400 by 1001", shapeOf(device.inspect(COLUMNS, ROWS, byColumns)));
    }

    @EachDevice
    void arraysOfArraysAreAMatrixWhileTheirRowsAreEqual(Device device) {
        float[][] left = new float[100][];
        float[][] right = new float[DEPTH][];
        Arrays.setAll(left, row -> Arrays.copyOfRange(in, row, row + DEPTH));
        Arrays.setAll(right, row -> Arrays.copyOfRange(in, 7 * row, 7 * row + 301));
        Function<float[][], Kernel1D> product = out -> row -> {
            for (int column = 0; column < out[row].length; column++) {
                for (int k = 0; k < right.length; k++) {
                    out[row][column] += left[row][k] * right[k][column];
                }
            }
        };
        for (int shortened : new int[] {301, 300, 301}) {
            float[][] expected = new float[100][301];
            float[][] actual = new float[100][301];
            expected[50] = new float[shortened];
            actual[50] = new float[shortened];
            IntStream.range(0, 100).forEach(product.apply(expected)::run);
            device.forEach(100, product.apply(actual));
            assertArrayEquals(expected, actual);
            assertEquals(shortened == 301 ? "100 by 301" : "", shapeOf(device.inspect(100, product.apply(actual))));
        }
        right[9] = new float[300];
        assertThrows(
                ArrayIndexOutOfBoundsException.class, () -> device.forEach(100, product.apply(new float[100][301])));
    }
}
