package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sums of narrow products, with matrix units and without. The floats are whole numbers, so every order gives one sum. */
@Tag("heavy")
class MatrixUnitsTest {
    @EachDevice
    void asChosen(Device device) {
        new Products(device, 203, 330, 171, false).checkAll();
    }

    /** Large enough for Hopper's blocks of both sizes, with rows that start aligned and rows that do not. */
    @EachDevice
    void inLargeLaunches(Device device) {
        new Products(device, 700, 651, 139, false).checkAll();
        if (!device.isCpu()) {
            new Products(device, 1808, 1840, 336, false).checkAll();
            new Products(device, 1801, 1803, 131, false).checkAll();
        }
    }

    /** The first word is what the CPU poses with. Its engine then runs each instruction in its portable form. */
    @ParameterizedTest
    @CsvSource({
        "nvidia, 8x8",
        "hopper, 16x8",
        "intel8, 4x2",
        "intel16, 8x2",
        "rdna3, 4x4",
        "rdna4, 2x8",
        "lavapipe, 4x2"
    })
    void withTheFragmentsOf(String unit, String tile) throws Exception {
        ChildJvm.run(
                List.of(),
                "-Dzonda.driver.profile=small",
                "-Dzonda.matrices=" + unit,
                "-Dzonda.schedule=tile=" + tile,
                "-Dzonda.tune.eagerly=true",
                Products.class.getName());
    }

    /** The kinds that cooperative matrices take. It says whether the last kernel had those. */
    static final class OnVulkan {
        private OnVulkan() {}

        public static void main(String[] arguments) {
            Products products = new Products(Device.byId("vulkan"), 70, 41, 171, true);
            products.bytes();
            products.unsignedBytes();
            products.halvesWithABiasAndAnActivation();
            System.out.println("cooperative: " + products.latest.deviceCode().contains("CooperativeMatrixMulAdd"));
        }
    }

    static final class Products {
        private final Device device;
        private final int rows;
        private final int columns;
        private final int depth;
        private final boolean hasUnits;
        private final Random random = new Random(1);
        private Inspection latest;

        private interface Term {
            float at(int row, int column, int k);
        }

        Products(Device device, int rows, int columns, int depth, boolean hasUnits) {
            this.device = device;
            this.rows = rows;
            this.columns = columns;
            this.depth = depth;
            this.hasUnits = hasUnits;
        }

        /** No tile divides these, and the sums end within a round, before the first, and at once. */
        public static void main(String[] arguments) {
            Device posed = Device.byId("cpu");
            new Products(posed, 133, 141, 171, true).checkAll();
            if (System.getProperty("zonda.matrices").equals("hopper")) {
                new Products(posed, 144, 160, 400, true).checkAll();
            }
            new Products(posed, 5, 3, 7, true).bytes();
            new Products(posed, 70, 65, 0, false).bytes();
        }

        void checkAll() {
            bytes();
            unsignedBytes();
            unsignedBytesAndNibbles();
            bytesOfRepeatedRows();
            batches();
            signedTimesUnsignedBytes();
            halvesWithABiasAndAnActivation();
            bytesTimesBFloat16s();
            libraryCalls();
        }

        private byte[] randomBytes(int count) {
            byte[] bytes = new byte[count];
            random.nextBytes(bytes);
            return bytes;
        }

        private float[] smallNumbers(int count) {
            float[] numbers = new float[count];
            IntStream.range(0, count).forEach(i -> numbers[i] = random.nextInt(-9, 10));
            return numbers;
        }

        private FloatTensor tensor(float[] numbers, int... shape) {
            return FloatTensor.of(device, numbers).reshape(shape[0], shape[1]);
        }

        private void launch(Device on, Kernel2D kernel) {
            latest = on.inspect(rows, columns, kernel);
            String schedule = latest.schedule();
            assertTrue(!hasUnits || schedule.contains("matrix="), schedule);
            on.forEach(rows, columns, kernel);
        }

        private float[] sums(Term term) {
            float[] sums = new float[rows * columns];
            IntStream.range(0, sums.length).parallel().forEach(i -> {
                for (int k = 0; k < depth; k++) {
                    sums[i] += term.at(i / columns, i % columns, k);
                }
            });
            return sums;
        }

        private void equalsTheJvm(int[] out, Kernel2D kernel) {
            IntStream.range(0, out.length).parallel().forEach(i -> kernel.run(i / columns, i % columns));
            int[] expected = out.clone();
            Arrays.fill(out, -1);
            launch(device, kernel);
            assertArrayEquals(expected, out);
        }

        private void bytes() {
            int n = columns;
            int length = depth;
            byte[] a = randomBytes(rows * depth);
            byte[] b = randomBytes(depth * n);
            int[] out = new int[rows * n];
            equalsTheJvm(out, (i, j) -> {
                // It overflows, as Java's does.
                int sum = Integer.MAX_VALUE - i;
                for (int k = 0; k < length; k++) {
                    sum += a[i * length + k] * b[k * n + j];
                }
                out[i * n + j] = sum;
            });
        }

        private void unsignedBytes() {
            int n = columns;
            int length = depth;
            byte[] a = randomBytes(rows * depth);
            byte[] b = randomBytes(n * depth);
            int[] out = new int[rows * n];
            equalsTheJvm(out, (i, j) -> {
                int sum = 0;
                for (int k = 0; k < length; k++) {
                    sum += (a[i * length + k] & 0xff) * (b[j * length + k] & 0xff);
                }
                out[i * n + j] = sum;
            });
        }

        /** Both are transposed. */
        private void unsignedBytesAndNibbles() {
            int m = rows;
            int n = columns;
            int length = depth;
            byte[] a = randomBytes(depth * m);
            byte[] b = randomBytes(n * depth);
            int[] out = new int[m * n];
            equalsTheJvm(out, (i, j) -> {
                int sum = 0;
                for (int k = 0; k < length; k++) {
                    sum += ((b[j * length + k] >> 4 & 15) - 8) * (a[k * m + i] & 0xff);
                }
                out[i * n + j] = sum;
            });
        }

        /** The left factors lie in no plain matrix, and the right ones in rows that overlap. */
        private void bytesOfRepeatedRows() {
            int n = columns;
            int length = depth;
            byte[] a = randomBytes(rows * depth);
            byte[] b = randomBytes(16 * n + depth);
            int[] out = new int[rows * n];
            equalsTheJvm(out, (i, j) -> {
                int sum = 0;
                for (int k = 0; k < length; k++) {
                    sum += a[(i >> 1) * length + k] * b[16 * j + k];
                }
                out[i * n + j] = sum;
            });
        }

        /** Each has its own left matrix, and all share the right one. */
        private void batches() {
            float[] x = smallNumbers(2 * rows * depth);
            float[] y = smallNumbers(depth * columns);
            HalfTensor a = FloatTensor.of(device, x).reshape(2, rows, depth).toHalf();
            FloatTensor out = FloatTensor.zeros(device, 2, rows, columns);
            device.withProvider("built-in")
                    .call(Gemm.of(a, tensor(y, depth, columns).toHalf(), out));
            for (int matrix = 0; matrix < 2; matrix++) {
                int first = matrix * rows;
                float[] expected = sums((i, j, k) -> x[(first + i) * depth + k] * y[k * columns + j]);
                assertArrayEquals(expected, out.slice(0, matrix, matrix + 1).toArray(), 0);
            }
        }

        private void signedTimesUnsignedBytes() {
            int n = columns;
            int length = depth;
            byte[] a = randomBytes(rows * depth);
            byte[] b = randomBytes(n * depth);
            int[] out = new int[rows * n];
            equalsTheJvm(out, (i, j) -> {
                int sum = 0;
                for (int k = 0; k < length; k++) {
                    sum += a[i * length + k] * (b[j * length + k] & 0xff);
                }
                out[i * n + j] = sum;
            });
        }

        private void halvesWithABiasAndAnActivation() {
            int length = depth;
            float[] x = smallNumbers(rows * depth);
            float[] y = smallNumbers(depth * columns);
            float[] bias = smallNumbers(columns);
            HalfTensor a = tensor(x, rows, depth).toHalf();
            HalfTensor b = tensor(y, depth, columns).toHalf();
            FloatTensor out = FloatTensor.zeros(device, rows, columns);
            Kernel2D layer = (i, j) -> {
                float sum = bias[j];
                for (int k = 0; k < length; k++) {
                    sum += a.get(i, k) * b.get(k, j);
                }
                out.set(i, j, Math.max(sum, 0));
            };
            launch(device.with(KernelOption.FAST_MATH), layer);
            float[] expected = sums((i, j, k) -> x[i * depth + k] * y[k * columns + j]);
            IntStream.range(0, expected.length)
                    .forEach(i -> expected[i] = Math.max(expected[i] + bias[i % columns], 0));
            assertArrayEquals(expected, out.toArray(), 0);
            // A unit takes the products in another order.
            assertFalse(device.inspect(rows, columns, layer).schedule().contains("matrix"));
        }

        private void bytesTimesBFloat16s() {
            int length = depth;
            float[] x = smallNumbers(rows * depth);
            byte[] weights = randomBytes(columns * depth);
            BFloat16Tensor a = tensor(x, rows, depth).toBFloat16();
            FloatTensor out = FloatTensor.zeros(device, rows, columns);
            launch(device.with(KernelOption.FAST_MATH), (i, j) -> {
                float sum = 0;
                for (int k = 0; k < length; k++) {
                    sum = Math.fma(a.get(i, k), weights[j * length + k], sum);
                }
                out.set(i, j, sum / 4);
            });
            assertArrayEquals(sums((i, j, k) -> x[i * depth + k] * weights[j * depth + k] / 4), out.toArray(), 0);
        }

        private void libraryCalls() {
            float[] x = smallNumbers(depth * rows);
            float[] y = smallNumbers(depth * columns);
            float[] expected = sums((i, j, k) -> x[k * rows + i] * y[k * columns + j]);
            FloatTensor a = tensor(x, depth, rows);
            FloatTensor b = tensor(y, depth, columns);
            FloatTensor out = FloatTensor.zeros(device, columns, rows).transpose();
            Device builtIn = device.withProvider("built-in");
            builtIn.call(Gemm.of(a.toHalf().transpose(), b.toHalf(), out).alpha(3));
            builtIn.call(Gemm.of(a.transpose(), b, out).alpha(-2).beta(1).allowTf32());
            assertArrayEquals(expected, out.toArray(), 0);

            builtIn.call(Gemm.of(
                    a.transpose().copy().toBFloat16(),
                    b.transpose().copy().toBFloat16().transpose(),
                    out));
            assertArrayEquals(expected, out.toArray(), 0);

            // Without leave to use TF32, each bit of a float counts.
            builtIn.call(
                    Gemm.of(FloatTensor.full(device, 4097, rows, 64), FloatTensor.full(device, 1, 64, columns), out));
            assertEquals(4097 * 64, out.get(0, 0));
        }
    }
}
