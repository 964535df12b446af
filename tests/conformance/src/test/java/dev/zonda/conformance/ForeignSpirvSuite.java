package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.zonda.Device;
import dev.zonda.DoubleTensor;
import dev.zonda.FloatTensor;
import dev.zonda.Grid;
import dev.zonda.IntTensor;
import dev.zonda.LocalMemory;
import dev.zonda.SpirvModule;
import dev.zonda.ZondaException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.function.DoubleFunction;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** OpenCL C, compiled by clang with and without optimisation, against the same sums in Java. */
class ForeignSpirvSuite {
    private static final int N = 256;
    private static final int GROUP = 64;
    private static final Grid LINE = Grid.covering(N).ofSize(GROUP);
    private static final int[] INTS = new Random(1).ints(4 * N).toArray();
    private static final float[] FLOATS = new float[N];

    static {
        System.arraycopy(new int[] {0, -1, Integer.MIN_VALUE, Integer.MAX_VALUE, 97}, 0, INTS, 0, 5);
        Random random = new Random(2);
        for (int i = 0; i < N; i++) {
            FLOATS[i] = random.nextFloat(-8, 8);
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "{displayName} on {0}")
    @MethodSource("targets")
    @interface EachTarget {}

    /** Every device present, or those that {@code -Dzonda.test.devices=cpu,cuda:1} names. */
    static Stream<Device> devices() {
        String ids = System.getProperty("zonda.test.devices", "");
        return ids.isEmpty() ? Device.all().stream() : Stream.of(ids.split(",")).map(Device::byId);
    }

    static Stream<Target> targets() {
        return devices().flatMap(device -> Stream.of("-O0", "-O2").map(o -> new Target(device, o)));
    }

    /** A kernel is named as {@code FILE.KERNEL}. It takes an input, an output and perhaps numbers. */
    record Target(Device device, String option) {
        void launch(String name, Grid grid, Object... arguments) {
            String[] parts = name.split("\\.");
            try (SpirvModule module = device.load(Clang.compile(parts[0], option))) {
                module.kernel(parts[1]).launch(grid, arguments);
            }
        }

        int[] ints(String name, Grid grid, int length, Object... numbers) {
            try (IntTensor in = IntTensor.of(device, INTS);
                    IntTensor out = IntTensor.zeros(device, length)) {
                launch(
                        name,
                        grid,
                        Stream.concat(Stream.of(in, out), Stream.of(numbers)).toArray());
                return out.toArray();
            }
        }

        void each(String name, IntUnaryOperator expected) {
            rows(name, i -> new int[] {expected.applyAsInt(i)});
        }

        void rows(String name, IntFunction<int[]> row) {
            int[] expected = IntStream.range(0, N)
                    .flatMap(i -> IntStream.of(row.apply(i)))
                    .toArray();
            assertArrayEquals(expected, ints(name, LINE, expected.length), name);
        }

        void floatRows(String name, double tolerance, DoubleFunction<double[]> row) {
            int length = row.apply(1).length;
            try (FloatTensor in = FloatTensor.of(device, FLOATS);
                    FloatTensor out = FloatTensor.zeros(device, N * length)) {
                launch(name, LINE, in, out);
                float[] found = out.toArray();
                for (int i = 0; i < found.length; i++) {
                    double expected = row.apply(FLOATS[i / length])[i % length];
                    String where = name + ", result " + i % length + " of " + FLOATS[i / length];
                    assertEquals(expected, found[i], tolerance * Math.max(Math.abs(expected), 0.1), where);
                }
            }
        }
    }

    private static IntStream among(int from, int to) {
        return Arrays.stream(INTS, from, to);
    }

    private static int saturated(long value) {
        return (int) Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, value));
    }

    private static long unsigned(int value) {
        return Integer.toUnsignedLong(value);
    }

    @EachTarget
    void saxpy(Target target) {
        try (FloatTensor x = FloatTensor.of(target.device, FLOATS);
                FloatTensor y = FloatTensor.of(target.device, FLOATS)) {
            target.launch("language.saxpy", LINE, x, y, 2f, N - 9);
            float[] found = y.toArray();
            IntStream.range(0, N).forEach(i -> assertEquals(i < N - 9 ? 3 * FLOATS[i] : FLOATS[i], found[i]));
        }
    }

    @EachTarget
    void controlFlow(Target target) {
        target.each("language.collatz", i -> {
            int steps = 0;
            for (long x = (INTS[i] & 0xffff) + 1; x != 1; steps++) {
                x = x % 2 == 1 ? 3 * x + 1 : x / 2;
            }
            return steps;
        });
        target.each("language.switches", i -> {
            int sum = 0;
            for (int k = 0; k < 8 && (INTS[i] >> 3 * k) % 7 != 6; k++) {
                sum = switch ((INTS[i] >> 3 * k) % 7) {
                    case 0 -> 3 * (sum + 5 ^ k);
                    case 1 -> 3 * (sum ^ k);
                    case 3 -> sum;
                    default -> 3 * (sum - 7);
                };
            }
            return sum;
        });
    }

    @EachTarget
    void callsAndGenericPointers(Target target) {
        target.each(
                "language.calls",
                i -> BigInteger.valueOf(INTS[i] & 0xfff)
                                .gcd(BigInteger.valueOf(360))
                                .intValue()
                        + BigInteger.valueOf(i).gcd(BigInteger.valueOf(84)).intValue());
        target.each(
                "language.generic_pointers",
                i -> 3_002_101 + (INTS[i] % 3 == 0 ? 10 : INTS[i] % 3 == 1 ? 10_000 : 10_000_000));
    }

    @EachTarget
    void structures(Target target) {
        int[] records = target.ints("language.structures", LINE, 6 * N);
        for (int i = 0; i < N; i++) {
            int[] record = Arrays.copyOfRange(records, 6 * i, 6 * i + 6);
            int pair = (INTS[i] & 1) == 0 ? 2 << 16 | INTS[i] & 0xffff : INTS[i] << 16 | 1;
            assertArrayEquals(new long[] {3, INTS[i], pair, 3L * (i + INTS[i])}, new long[] {
                record[0] & 0xff, record[1], record[2], (long) record[5] << 32 | unsigned(record[4])
            });
        }
        ByteBuffer bytes = ByteBuffer.allocate(4 * INTS.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asIntBuffer().put(INTS);
        target.each("language.packed_structures", i -> bytes.getInt(i / 2 * 5 + 1) + (bytes.get(i / 2 * 5) & 0xff));
    }

    @EachTarget
    void tablesAndPrivateArrays(Target target) {
        int[] primes = {2, 3, 5, 7, 11, 13, 17, 19};
        target.each(
                "language.constant_tables",
                i -> primes[INTS[i] & 7] * (INTS[i] < 0 ? -10 : 10) + 1 + 3 * (i & 1) + (int) (unsigned(INTS[i]) % 3));
        target.each(
                "language.private_arrays",
                i -> IntStream.iterate(INTS[i], x -> x != 0, x -> x >>> 4)
                        .map(x -> (int) Math.pow(10, x & 3))
                        .sum());
    }

    @EachTarget
    void severalDimensions(Target target) {
        int[] expected = new int[12 * 4 * 6];
        Arrays.setAll(expected, i -> {
            int x = i % 12;
            int y = i / 12 % 4;
            int z = i / 48;
            return INTS[(z % 3 * 2 + y % 2) * 4 + x % 4] + y / 2 * 7 + z * 3 + 4;
        });
        Grid grid = Grid.groups(3, 2, 2).ofSize(4, 2, 3);
        assertArrayEquals(expected, target.ints("language.three_dimensions", grid, expected.length));

        int n = 24;
        Grid square = Grid.groups(n / 8, n / 8).ofSize(8, 8);
        IntUnaryOperator product = i -> IntStream.range(0, n)
                .map(k -> INTS[i / n * n + k] * INTS[k * n + i % n])
                .sum();
        assertArrayEquals(
                IntStream.range(0, n * n).map(product).toArray(),
                target.ints("language.matrix_product", square, n * n, n));
        assertArrayEquals(
                IntStream.range(0, n * n).map(i -> INTS[i % n * n + i / n]).toArray(),
                target.ints("groups.tiled_transpose", square, n * n, n));
    }

    @EachTarget
    void vectors(Target target) {
        target.rows("vectors.swizzles", i -> {
            int[] v = among(4 * i, 4 * i + 4).toArray();
            int[] result = {v[2] + 2 * v[0], v[1], v[0] + 2 * v[2], v[3]};
            result[i & 3] += result[i + 1 & 3];
            return result;
        });
        target.rows("vectors.vector_selection", i -> {
            int[] v = among(4 * i, 4 * i + 4).toArray();
            long negatives = IntStream.of(v).filter(x -> x < 0).count();
            int votes = (negatives > 0 ? 1 : 0) + (negatives == 4 ? 2 : 0);
            return IntStream.range(0, 4)
                    .map(k -> (Math.max(v[k], v[k + 1 & 3]) & ~0xff | v[v[k] & 3] & 0xff) + votes)
                    .toArray();
        });
        target.rows("vectors.runs_of_three", i ->
                new int[] {INTS[3 * i + 2] + 1, INTS[3 * i] + 2, INTS[3 * i + 1] + 3});
        target.each(
                "vectors.saturated_bytes",
                i -> IntStream.of(0, 8, 16, 24)
                        .map(shift -> Math.min(255, Math.max(0, (INTS[i] >> shift & 0xff) * 2 - 100) + 30) << shift)
                        .sum());
    }

    @EachTarget
    void integerFunctions(Target target) {
        target.rows("vectors.integer_functions", i -> {
            int x = INTS[i];
            int y = INTS[i ^ 1];
            int z = INTS[i ^ 2];
            BigInteger wide = BigInteger.valueOf(unsigned(x)).shiftLeft(32).add(BigInteger.valueOf(unsigned(y)));
            return new int[] {
                Math.abs(x),
                (int) Math.abs((long) x - y),
                saturated((long) x + y),
                saturated((long) x - y),
                (int) Math.max(0, unsigned(x) - unsigned(y)),
                (int) ((long) x + y >> 1),
                (int) ((long) x + y + 1 >> 1),
                Math.min(Math.max(x, -5), 1 << 20),
                Integer.numberOfLeadingZeros(x),
                Integer.bitCount(x),
                (int) ((long) x * y >> 32) + z,
                saturated((long) (x >> 15) * (y >> 15) + z),
                Integer.rotateLeft(x, y),
                (x >> 20) * (y >> 20) + z,
                wide.pow(2).shiftRight(64).intValue(),
                (int) Math.min(unsigned(-1), (long) (x >>> 16) * (y >>> 15) + unsigned(z)),
            };
        });
    }

    @EachTarget
    void directedRounding(Target target) {
        target.rows("vectors.directed_rounding", i -> {
            float nearest = INTS[i];
            int up = Float.floatToIntBits((double) nearest < INTS[i] ? Math.nextUp(nearest) : nearest);
            int down = Float.floatToIntBits((double) nearest > INTS[i] ? Math.nextDown(nearest) : nearest);
            return new int[] {INTS[i] < 0 ? up : down, up, down, (int) Math.rint((INTS[i] >> 12) * 0.25)};
        });
        target.floatRows("vectors.halves", 0, x -> {
            double step = Math.scalb(1.0, Math.getExponent(x) - 10);
            double nearest = Math.rint(x / step) * step;
            return new double[] {Math.floor(x / step) * step, Math.ceil(x / step) * step, nearest, -nearest};
        });
    }

    @EachTarget
    void floatFunctions(Target target) {
        target.floatRows("math.transcendentals", 1e-5, x -> new double[] {
            Math.sin(x), Math.cos(x), Math.tan(x), Math.exp(x), Math.log(Math.abs(x)), Math.pow(Math.abs(x), x),
            Math.atan2(x, 2), Math.tanh(x), Math.cbrt(x), Math.hypot(x, 3), Math.pow(x, 5), Math.cbrt(x),
            Math.pow(Math.abs(x), 1.5), Math.atan(x) / Math.PI, Math.exp(x), 1 / x,
        });
        target.floatRows("math.common_functions", 1e-5, x -> {
            double t = (x + 9) / 18;
            return new double[] {
                Math.min(Math.max(x, -1), 2),
                Math.toDegrees(x),
                1 + 99 * Math.abs(x),
                x < 0.5 ? 0 : 1,
                t * t * (3 - 2 * t),
                Math.signum(x),
                Math.max(x - 1, 0),
                Math.abs(x) > 2 ? x : -2,
                Math.getExponent(x),
                Math.round(x),
                x % 0.75,
                Math.copySign(2, x),
                1,
                x < 0 ? 1 : 0,
                x < 0 ? 1 : 0,
                8 * x,
            };
        });
        target.floatRows("math.second_results", 1e-5, x -> new double[] {
            Math.sin(x),
            Math.cos(x),
            x % 1,
            x - x % 1,
            x - Math.floor(x),
            Math.floor(x),
            Math.scalb(x, -Math.getExponent(x) - 1),
            Math.getExponent(x) + 1,
            Math.IEEEremainder(x, 0.25),
            Math.rint(4 * x),
        });
        target.floatRows("math.geometry", 1e-4, x -> {
            double length = Math.sqrt(x * x + 13);
            double distance = Math.sqrt((x - 20) * (x - 20) + 10.25);
            return new double[] {1, 60 - x / 2, -40, x * x + 13, length, distance, x / length, Math.hypot(x, 2)};
        });
    }

    @EachTarget
    void doubles(Target target) {
        assumeTrue(target.device.supportsDouble(), "the device has no doubles");
        double[] x = new Random(3).doubles(N, -8, 8).toArray();
        try (DoubleTensor in = DoubleTensor.of(target.device, x);
                DoubleTensor out = DoubleTensor.zeros(target.device, 2 * N)) {
            target.launch("doubles.doubles", LINE, in, out, 1e12);
            double[] expected = new double[2 * N];
            Arrays.setAll(
                    expected,
                    i -> i % 2 == 0 ? Math.sin(x[i / 2] * 1e12) : Math.exp(x[i / 2]) + Math.hypot(x[i / 2], 1));
            assertArrayEquals(expected, out.toArray(), 1e-11);
        }
    }

    @EachTarget
    void localMemory(Target target) {
        int[] sums = IntStream.range(0, N / GROUP)
                .map(g -> among(g * GROUP, g * GROUP + GROUP).sum())
                .toArray();
        assertArrayEquals(sums, target.ints("groups.tree_sum", LINE, sums.length));
        target.each("groups.asynchronous_copy", i -> INTS[i ^ GROUP - 1]);
    }

    @EachTarget
    void localPointersStructuresAndVectorsAsArguments(Target target) {
        LocalMemory room = new LocalMemory(4 * GROUP);
        int[] weights = {100, 200, 300, 400};
        int[] expected = new int[N];
        Arrays.setAll(expected, i -> INTS[i ^ 1] * 7 + 10 * (1 + (i & 1)) + weights[(i ^ 2) & 3] - 3);
        Object[] arguments = {room, new int[] {7, 10, 20}, room, weights, (byte) -3};
        assertArrayEquals(expected, target.ints("groups.unusual_arguments", LINE, N, arguments));
    }

    @EachTarget
    void atomics(Target target) {
        int[] bins = new int[GROUP];
        among(0, N).forEach(x -> bins[x & GROUP - 1]++);
        assertArrayEquals(bins, target.ints("groups.histogram", LINE, GROUP));
        int[] expected = {
            Integer.MAX_VALUE,
            Integer.MIN_VALUE,
            among(0, N).reduce(0, (a, b) -> a ^ b),
            -among(0, N).sum(),
            3 * N
        };
        assertArrayEquals(expected, target.ints("groups.atomics", LINE, expected.length));
    }

    @EachTarget
    void groupFunctions(Target target) {
        target.rows("groups.group_functions", i -> {
            int first = i - i % GROUP;
            return new int[] {
                among(first, i + 1).sum(),
                among(first, i).max().orElse(Integer.MIN_VALUE),
                among(first, first + GROUP).min().orElseThrow(),
                INTS[first + 5],
                among(first, first + GROUP).anyMatch(x -> x % 97 == 0) ? 1 : 0,
            };
        });
    }

    @EachTarget
    void subGroupFunctions(Target target) {
        int size = target.ints("sub_groups.sub_group_functions", LINE, 4 * N)[0];
        target.rows("sub_groups.sub_group_functions", i -> {
            int first = i - i % size;
            int place = i % GROUP / size * (GROUP / size);
            return new int[] {
                size, among(first, first + size).sum(), among(first, i).sum(), INTS[first + 1] + place
            };
        });
    }

    @ParameterizedTest(name = "{displayName} on {0}")
    @MethodSource("devices")
    void whatAnEngineLacksIsNamed(Device device) {
        assumeTrue(device.id().matches("(cpu|cuda):.*"), "a vendor's compiler has its own limits");
        Map<String, String> causes = Map.of(
                "-DIMAGE", "OpTypeImage",
                "-DRECURSION", "recursion in fibonacci",
                "-DIMPORT", "elsewhere is in another module",
                "-DGLOBAL", "the program-scope variable counter");
        causes.forEach((option, cause) -> {
            byte[] module = Clang.compile("unsupported", option);
            String message = assertThrows(ZondaException.class, () -> device.load(module))
                    .getMessage();
            assertTrue(message.contains(cause), message);
        });
    }
}
