package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Model.Sample;
import dev.zonda.internal.ElementType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sparse matrices, their products and their files. */
class SparseMatrixTest {
    private final TensorScope scope = TensorScope.open();
    private final Random random = new Random(1);

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    @TempDir
    private Path folder;

    private SparseMatrix load(String text) throws IOException {
        return SparseMatrix.load(Device.byId("cpu"), Files.writeString(folder.resolve("m.mtx"), text));
    }

    private void loads(String text, double... elements) throws IOException {
        assertArrayEquals(elements, ((DoubleTensor) load(text).toDense()).toArray());
    }

    private void refused(String words, String text) {
        Expect.refusal(IOException.class, words, () -> load(text));
    }

    /** Rows that span several of a GPU's tiles lie among long runs of empty ones. */
    @EachProvider
    void unevenRowsAreSummedWhole(Device device) {
        int[] starts = new int[4001];
        for (int row = 0; row < 4000; row++) {
            boolean isLong = row % 1999 == 0 || row == 3999;
            starts[row + 1] = starts[row] + (isLong ? 1023 + row : row > 2500 ? 0 : random.nextInt(20));
        }
        int[] columns = random.ints(starts[4000], 0, 50).toArray();
        double[] values = random.ints(columns.length, -9, 10).asDoubleStream().toArray();
        double[] x = random.ints(50, -9, 10).asDoubleStream().toArray();
        double[] expected = IntStream.range(0, 4000)
                .mapToDouble(row -> 3
                        + 2
                                * IntStream.range(starts[row], starts[row + 1])
                                        .mapToDouble(k -> values[k] * x[columns[k]])
                                        .sum())
                .toArray();
        SparseMatrix m = SparseMatrix.csr(
                IntTensor.of(device, starts), IntTensor.of(device, columns), DoubleTensor.of(device, values), 50);
        DoubleTensor y = DoubleTensor.full(device, 1, 4000);
        device.call(SparseProduct.of(m, DoubleTensor.of(device, x), y).alpha(2).beta(3));
        assertArrayEquals(expected, y.toArray(), 0);
    }

    @EachDevice
    void tripletsAreSortedAndSummed(Device device) {
        // A few rows have most of the entries, and some have none.
        int[] rows = random.ints(900, 0, 50).map(i -> i * i * i / 2500).toArray();
        int[] columns = random.ints(900, 0, 300).toArray();
        Sample values = Model.sample(device, ElementType.FLOAT, random, 900);
        Model dense = new Model(new int[] {50, 300}, new double[50 * 300]);
        IntStream.range(0, 900)
                .forEach(i -> dense.values()[rows[i] * 300 + columns[i]] +=
                        values.model().at(i));
        SparseMatrix m = SparseMatrix.fromTriplets(
                IntTensor.of(device, rows), IntTensor.of(device, columns), values.tensor(), 50, 300);
        assertEquals(
                IntStream.range(0, 900)
                        .map(i -> rows[i] * 300 + columns[i])
                        .distinct()
                        .count(),
                m.entryCount());
        dense.check(m.toDense());
        Model.of(new int[] {300, 50}, at -> dense.at(at[1], at[0]))
                .check(m.transpose().toDense());

        Sample x = Model.sample(device, ElementType.FLOAT, random, 300, 3);
        Model product = Model.of(
                new int[] {50, 3},
                at -> IntStream.range(0, 300)
                        .mapToDouble(k -> dense.at(at[0], k) * x.model().at(k, at[1]))
                        .sum());
        product.check(m.matmul(x.tensor()));
        FloatTensor y = FloatTensor.full(device, Float.NaN, 50);
        SparseProduct call = SparseProduct.of(m, ((FloatTensor) x.tensor()).select(1, 2), y);
        try (Plan plan = new TaskGraph()
                .call("set", call)
                .call("add", call.alpha(3).beta(-1))
                .compile(device)) {
            plan.run();
        }
        Model.of(new int[] {50}, at -> 2 * product.at(at[0], 2)).check(y);
    }

    @EachDevice
    void badIndicesAreRefusedAtOnce(Device device) {
        IntTensor columns = IntTensor.of(device, new int[] {2, 0, 2});
        FloatTensor values = FloatTensor.of(device, new float[] {1, 2, 4});
        IntTensor starts = IntTensor.of(device, new int[] {0, 3, 3});
        Expect.refusal("Entry 0 is in column 2", () -> SparseMatrix.csr(starts, columns, values, 2));
        Expect.refusal("end with", () -> SparseMatrix.csr(starts.slice(0, 0, 1), columns, values, 3));
        Expect.refusal(
                "row 1 starts at 4",
                () -> SparseMatrix.csr(IntTensor.of(device, new int[] {0, 4, 3}), columns, values, 3));
        Expect.refusal("Entry 1 is in row -1", () -> SparseMatrix.fromTriplets(columns.sub(1), columns, values, 3, 3));
        Expect.refusal("2 values", () -> SparseMatrix.csr(starts, columns, values.slice(0, 0, 2), 3));
        SparseMatrix m = SparseMatrix.csr(starts, columns, values, 3);
        columns.fill(-1);
        assertArrayEquals(new float[] {22, 0}, m.matmul(values).toArray());
        Expect.refusal("types differ", () -> m.matmul(values.toDouble()));
        Expect.refusal("a row for each column", () -> m.matmul(values.slice(0, 0, 2)));
        m.columns().fill(3);
        m.rowStarts().fill(9);
        assertArrayEquals(new float[] {22, 0}, m.matmul(values).toArray());
    }

    @Test
    void filesLoadAsPeopleSaveThem() throws IOException {
        loads(
                "\ufeff%%MATRIXMARKET Matrix Coordinate REAL General \r\n% caf\u00e9\r\n\r\n 2 2 3\r\n1\t2  1.5D+1 % a\r2 1 -.5\n\n1 2 +1.",
                0, 16, -0.5, 0);
        loads("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", 1, 1, 1, 0);
        loads("%%MatrixMarket matrix array integer skew-symmetric\n2 2\n7\n", 0, -7, 7, 0);
        loads(
                "%%MatrixMarket matrix array real general\n2 2\n1\nNaN\n0\n-inf\n",
                1, 0, Double.NaN, Double.NEGATIVE_INFINITY);
        loads("%%MatrixMarket matrix coordinate real general\n0 0 0\n");
        Path file = folder.resolve("saved.mtx.gz");
        load("%%MatrixMarket matrix array real general\n1 3\n0.1\n0\n1e-300\n").save(file);
        assertArrayEquals(
                new double[] {0.1, 0, 1e-300},
                ((DoubleTensor) SparseMatrix.load(Device.byId("cpu"), file).toDense()).toArray());
    }

    @Test
    void aMistakeIsNamedWithItsLine() {
        String banner = "%%MatrixMarket matrix coordinate real general\n";
        refused("line 3: a row must be from 1 to 2, not 0", banner + "2 2 1\n0 1 1\n");
        refused("line 3: 1,5 is not a number", banner + "2 2 1\n1 1 1,5\n");
        refused("line 3: the file ends", banner + "2 2 2000000000\n1 1 1\n");
        refused("line 4: there are more", banner + "2 2 1\n1 1 1\n2 2 1\n");
        refused("number of rows", banner + "99999999999 2 0\n");
        refused("complex", banner.replace("real", "complex"));
        refused("does not start with", "1,2,3\n");
    }

    @Test
    void damageGivesAnIOException() throws IOException {
        byte[] original =
                "%%MatrixMarket matrix coordinate real symmetric\n%\n9 9 4\n1 1 1.5\n7 2 -2e3\n9 9 .25\n3 1 4\n"
                        .getBytes(StandardCharsets.US_ASCII);
        int refusals = 0;
        for (int round = 0; round < Mutations.COUNT; round++) {
            Path file = Files.write(folder.resolve("fuzzed.mtx"), Mutations.of(original, random));
            try (SparseMatrix m = SparseMatrix.load(Device.byId("cpu"), file)) {
                assertTrue(m.entryCount() <= 8);
            } catch (IOException refusal) {
                assertTrue(refusal.getMessage().startsWith(file.toString()), refusal.getMessage());
                refusals++;
            }
        }
        assertTrue(refusals > Mutations.COUNT / 2 && refusals < Mutations.COUNT);
    }
}
