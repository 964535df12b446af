package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Atomics;
import dev.zonda.DataRaceException;
import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Kernel1D;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Arrays of so many short rows that those are copied into one buffer. They behave as a few rows do. */
class ManyRowsTest {
    private static final int COUNT = 1100;

    private static int[][] rows() {
        return IntStream.range(0, COUNT)
                .mapToObj(i -> IntStream.range(i, i + 1 + i % 4).toArray())
                .toArray(int[][]::new);
    }

    private static Kernel1D adder(int[][] rows) {
        return i -> {
            for (int j = 0; j < rows[i].length; j++) {
                rows[i][j] += j + 1;
            }
        };
    }

    private static void writesAlike(Device device, Function<int[][], Kernel1D> kernel) {
        int[][] expected = rows();
        int[][] actual = rows();
        IntStream.range(0, COUNT).forEach(kernel.apply(expected)::run);
        device.forEach(COUNT, kernel.apply(actual));
        assertArrayEquals(expected, actual);
    }

    @EachDevice
    void theyAreReadAndChecked(Device device) {
        int[][] rows = rows();
        for (int round = 0; round < 2; round++) {
            agrees(device, COUNT, i -> rows[i][rows[i].length - 1] + rows[rows[i][0] / 2][0]);
            rows[9][0]++;
            rows[1000] = new int[] {4, 5};
        }
        agreesOnFault(device, i -> rows[i][1]);
        rows[7] = null;
        agreesOnFault(device, i -> rows[i][0]);
    }

    @EachDevice
    void eachIterationUpdatesItsRowWithoutAtomics(Device device) {
        writesAlike(device, ManyRowsTest::adder);
        String code = device.inspect(COUNT, adder(rows())).ir();
        assertFalse(code.contains("atomic"), code);
        assertTrue(code.contains("an_array"), code);
    }

    @EachDevice
    void theyMayBeSharedOrReachedTwice(Device device) {
        writesAlike(device, rows -> i -> rows[i / 100][0] += i);
        writesAlike(device, rows -> {
            Arrays.fill(rows, 3, 900, rows[3]);
            return adder(rows);
        });
        writesAlike(device, rows -> {
            int[] third = rows[3];
            return i -> third[i % 2] += rows[i == 3 ? 0 : i][0] % 7;
        });
        int[][] counts = rows();
        device.forEach(COUNT, i -> Atomics.add(counts[i % 2], 0, 1));
        assertEquals(1 + COUNT / 2, counts[1][0]);
    }

    @EachDevice
    void aRaceBetweenThemIsFound(Device device) {
        int[][] rows = rows();
        assertThrows(
                DataRaceException.class, () -> device.forEach(COUNT - 1, i -> rows[i + 1][0] = 2 * rows[i][0] + 1));
        assertArrayEquals(rows(), rows);
    }

    @EachDevice
    void aProductOverThreeAxesUsesThemInPlace(Device device) {
        int[][] rows = rows();
        int[][] product = new int[COUNT][2];
        String code = device.inspect(COUNT, 2, 3, (i, j, k) -> product[i][j] += rows[i][0] * k)
                .ir();
        assertFalse(code.contains("an_array"), code);
    }

    @EachDevice
    void longRowsBesideThemStayWhereTheyAre(Device device) {
        int[][] rows = rows();
        int[][] wide = {new int[1 << 21]};
        wide[0][5] = 9;
        Kernel1D kernel = i -> rows[i][0] += wide[0][i];
        device.forEach(COUNT, kernel);
        assertEquals(14, rows[5][0]);
        assertFalse(device.inspect(COUNT, kernel).ir().contains("an_array"));
    }
}
