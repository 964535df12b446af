package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.internal.ElementType;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Factors must give their matrices back. The conformance suites compare larger ones, and doubles, with SciPy. */
class LinalgTest {
    private final TensorScope scope = TensorScope.open();
    private final Random random = new Random(1);

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    private FloatTensor matrices(Device device, int... shape) {
        return (FloatTensor) Model.of(shape, at -> random.nextGaussian()).toTensor(device, ElementType.FLOAT);
    }

    /** Of a·diag(middle)·b, in plain Java. Each has one axis for its batch, and middle may be null. */
    private static Model product(Tensor a, Tensor middle, Tensor b) {
        Model left = Expect.modelOf(a);
        Model right = Expect.modelOf(b);
        Model scales = middle == null ? null : Expect.modelOf(middle);
        return Model.of(
                new int[] {a.length(0), a.length(1), b.length(2)},
                at -> IntStream.range(0, a.length(2))
                        .mapToDouble(k -> left.at(at[0], at[1], k)
                                * right.at(at[0], k, at[2])
                                * (scales == null ? 1 : scales.at(at[0], k)))
                        .sum());
    }

    private static void checkOrthonormal(FloatTensor columns) {
        Model products = product(columns.transpose(), null, columns);
        assertArrayEquals(
                Model.of(products.shape(), at -> at[1] == at[2] ? 1 : 0).values(), products.values(), 1e-5);
    }

    /** It is tall enough for the largest teams, and for triangles that take several groups' turns. */
    @EachDevice
    void aLargeSystemIsSolvedByTheBuiltInKernels(Device device) {
        Device builtIn = device.withProvider("built-in");
        int n = 531;
        double[] a = new Random(1).doubles(n * n, -1, 1).toArray();
        double[] x = new Random(2).doubles(n, -1, 1).toArray();
        double[] b = new double[n];
        IntStream.range(0, a.length).forEach(i -> b[i / n] += a[i] * x[i % n]);
        DoubleTensor solved = Linalg.solve(DoubleTensor.of(builtIn, a).reshape(n, n), DoubleTensor.of(builtIn, b));
        assertArrayEquals(x, solved.toArray(), 1e-9);
    }

    @EachProvider
    void eliminationPivots(Device device) {
        for (int[] shape : new int[][] {
            {1, 1, 1}, {5, 3, 3}, {2, 37, 37}, {1, 18, 21}, {1, 45, 19}, {2, 0, 0}, {1, 0, 2}, {3, 2, 5}
        }) {
            FloatTensor a = matrices(device, shape);
            Linalg.Lu<FloatTensor> lu = Linalg.lu(a);
            Model rows = Expect.modelOf(lu.rows());
            Model all = Expect.modelOf(a);
            Model reordered = Model.of(shape, at -> all.at(at[0], (int) rows.at(at[0], at[1]), at[2]));
            assertArrayEquals(
                    reordered.values(), product(lu.lower(), null, lu.upper()).values(), 1e-5);
            assertTrue(Arrays.stream(Expect.modelOf(lu.lower()).values()).allMatch(x -> Math.abs(x) <= 1));
            if (shape[1] == shape[2]) {
                FloatTensor b = matrices(device, shape[0], shape[1], 2);
                Expect.near(product(a, null, Linalg.solve(a, b)), b, 1000);
            }
        }
    }

    @Test
    void theCpuLeavesOnlyBatchesOfTinySystemsToItsKernels() {
        Device cpu = Device.byId("cpu");
        for (int side : new int[] {3, 30}) {
            FloatTensor a = matrices(cpu, 2, side, side);
            assertEquals(side > 3, cpu.providerOf(Solve.lu(a, a, a.copy())).equals("faer"));
        }
    }

    @EachProvider
    void aSingularMatrixIsAnErrorButABadScaleIsNot(Device device) {
        DoubleTensor ones = DoubleTensor.of(device, new double[] {1, 1, 1});
        DoubleTensor counting = DoubleTensor.of(device, new double[] {1, 2, 3, 4, 5, 6, 7, 8, 9}, 3, 3);
        Expect.refusal(ArithmeticException.class, "The matrix is singular", () -> Linalg.solve(counting, ones));
        DoubleTensor scaled = DoubleTensor.of(device, new double[] {0, 0x1p-90, 0, 0x1p90, 0, 0, 0, 0, 1}, 3, 3);
        assertArrayEquals(
                new double[] {0x1p-90, 0x1p90, 1}, Linalg.solve(scaled, ones).toArray());
        scaled.set(1, 0, Double.NaN);
        assertEquals(Double.NaN, Linalg.solve(scaled, ones).get(0));
        FloatTensor two = FloatTensor.of(device, new float[] {0, 2, 4, 0, 1, 1, 1, 1}, 2, 2, 2);
        assertArrayEquals(
                new float[] {0, 0.25f, 0.5f, 0},
                Linalg.inverse(two.select(0, 0)).toArray(),
                0f);
        Expect.refusal(ArithmeticException.class, "Matrix 1 of the batch", () -> Linalg.inverse(two));
    }

    @EachProvider
    void solvesAreTasksOfAPlan(Device device) {
        int n = 20;
        FloatTensor roots = matrices(device, 1, n, 2 * n);
        FloatTensor a = (FloatTensor) product(roots, null, roots.transpose()).toTensor(device, ElementType.FLOAT);
        FloatTensor lower = Linalg.cholesky(a);
        Expect.near(product(lower, null, lower.transpose()), a, 8);
        FloatTensor b = matrices(device, 1, n, 2);
        FloatTensor x = FloatTensor.zeros(device, 1, n, 2);
        FloatTensor y = FloatTensor.zeros(device, 1, n, 2);
        FloatParam corner = new FloatParam(0);
        TaskGraph graph = new TaskGraph()
                .forEach("corner", 1, i -> a.set(0, corner.get()))
                .call("cholesky", Solve.cholesky(a, b, x))
                .call("lu", Solve.lu(a, x, y));
        try (Plan plan = graph.compile(device)) {
            Expect.refusal(ArithmeticException.class, "not positive definite", plan::run);
            assertArrayEquals(new float[2 * n], x.toArray());
            for (int value : new int[] {100, 1000}) {
                corner.set(value);
                plan.run();
                Expect.near(product(a, null, x), b, 100);
                Expect.near(product(a, null, y), x, 100);
            }
        }
    }

    @EachProvider
    void orthogonalFactorsSurviveALostRank(Device device) {
        for (int[] shape : new int[][] {{3, 2, 5}, {1, 40, 35}, {1, 0, 2}}) {
            FloatTensor a = matrices(device, shape);
            a.select(2, 1).fill(0);
            Linalg.Qr<FloatTensor> qr = Linalg.qr(a);
            checkOrthonormal(qr.q());
            Expect.near(product(qr.q(), null, qr.r()), a, 32);
            Linalg.Svd<FloatTensor> svd = Linalg.svd(a);
            checkOrthonormal(svd.u());
            checkOrthonormal(svd.vt().transpose());
            Expect.near(product(svd.u(), svd.s(), svd.vt()), a, 64);
            assertArrayEquals(svd.s().sortDescending().toArray(), svd.s().toArray());
        }
        // Of the many solutions, the shortest.
        FloatTensor twice = FloatTensor.of(device, new float[] {1, 1, 2, 2, 3, 3}, 3, 2);
        FloatTensor b = FloatTensor.of(device, new float[] {2, 4, 6});
        assertArrayEquals(new float[] {1, 1}, Linalg.leastSquares(twice, b).toArray(), 1e-5f);
        twice.set(0, Float.NaN);
        Expect.refusal(ArithmeticException.class, "NaN", () -> Linalg.svd(twice));
    }

    @EachProvider
    void eigenvectorsComeFromTheLowerTriangle(Device device) {
        for (int n : new int[] {1, 13}) {
            FloatTensor a = matrices(device, 2, n, n);
            Linalg.Eigh<FloatTensor> eigh = Linalg.eigh(a);
            checkOrthonormal(eigh.vectors());
            Model all = Expect.modelOf(a);
            Model symmetric =
                    Model.of(all.shape(), at -> all.at(at[0], Math.max(at[1], at[2]), Math.min(at[1], at[2])));
            assertArrayEquals(
                    symmetric.values(),
                    product(eigh.vectors(), eigh.values(), eigh.vectors().transpose())
                            .values(),
                    1e-5);
            assertArrayEquals(eigh.values().sort().toArray(), eigh.values().toArray());
        }
    }

    @Test
    void mistakesAreNamed() {
        FloatTensor wide = FloatTensor.zeros(Device.byId("cpu"), 2, 3);
        FloatTensor square = wide.slice(1, 0, 2);
        Expect.refusal("leastSquares", () -> Linalg.solve(wide, square));
        Expect.refusal("as many rows", () -> Linalg.solve(square, wide.transpose()));
        Expect.refusal("types differ", () -> Linalg.solve(square, square.toDouble()));
        Expect.refusal("types differ", () -> Linalg.leastSquares(square, square.toDouble()));
        Expect.refusal("not square", () -> Linalg.eigh(wide));
        Expect.refusal("floats or doubles", () -> Linalg.qr(wide.toInt()));
        Expect.refusal("two axes", () -> Linalg.svd(wide.reshape(6)));
        Expect.refusal("shape [2, 3]", () -> Solve.lu(square, wide, square.copy()));
    }
}
