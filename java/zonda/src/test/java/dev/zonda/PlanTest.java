package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.internal.Native;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;

class PlanTest {
    private static final class Settings {
        int offset;
        int[] source;
    }

    @EachDevice
    void tasksRunInOrderAndEachRunSeesTheArrays(Device device) {
        int[] in = {1, 2, 3, 4};
        int[] middle = new int[4];
        int[] out = new int[4];
        TaskGraph graph = new TaskGraph()
                .forEach("double", 4, i -> middle[i] = 2 * in[i])
                .forEach("reverse", 4, i -> out[i] += middle[3 - i]);
        try (Plan plan = graph.compile(device)) {
            assertArrayEquals(new int[4], out);
            plan.run();
            assertArrayEquals(new int[] {8, 6, 4, 2}, out);
            in[0] = 50;
            plan.run();
            assertArrayEquals(new int[] {16, 12, 8, 102}, out);
            assertArrayEquals(new int[] {100, 4, 6, 8}, middle);
        }
    }

    @EachDevice
    void paramsAndFieldsChangeWithNoRecompiling(Device device) {
        Settings settings = new Settings();
        settings.source = new int[] {1, 2, 3};
        IntParam scale = new IntParam(1);
        FloatParam bias = new FloatParam(0);
        LongParam high = new LongParam(0);
        long[] out = new long[3];
        TaskGraph graph = new TaskGraph()
                .forEach("first", 3, i -> out[i] = settings.source[i] * scale.get() + settings.offset)
                .forEach("second", 3, i -> out[i] += high.get() + (long) bias.get());
        try (Plan plan = graph.compile(device)) {
            plan.run();
            long compiled = Native.compilations();
            for (int round = 0; round < 4; round++) {
                scale.set(round);
                bias.set(100f * round);
                high.set((long) round << 40);
                settings.offset = -round;
                settings.source = new int[] {round, 5, 6, 7};
                plan.run();
                long shared = 99L * round + ((long) round << 40);
                assertArrayEquals(new long[] {round * round + shared, 5 * round + shared, 6 * round + shared}, out);
            }
            assertEquals(compiled, Native.compilations());
        }
    }

    @EachDevice
    void aRunThatReachesFewerArraysStillHasItsScalars(Device device) {
        Settings gain = new Settings();
        gain.source = new int[] {7};
        gain.offset = 2;
        int[] out = new int[1];
        try (Plan plan = new TaskGraph()
                .forEach("gain", 1, i -> out[i] = gain.source[i] * gain.offset)
                .compile(device)) {
            plan.run();
            gain.source = out;
            plan.run();
        }
        assertEquals(28, out[0]);
    }

    @EachDevice
    void nothingAfterAThrowChangesAnythingAndAllBeforeItIsKept(Device device) throws IOException {
        int[] divisor = {0};
        int[] before = new int[4];
        int[] once = new int[4];
        int[] scaled = {1, 1, 1, 1};
        try (InputStream spirv = getClass().getResourceAsStream("levelzero/kernels.spv");
                SpirvModule module = device.load(spirv.readAllBytes());
                FloatTensor a = FloatTensor.full(device, 1, 2, 2);
                FloatTensor c = FloatTensor.zeros(device, 2, 2);
                IntTensor nothing = IntTensor.zeros(device);
                Plan plan = new TaskGraph()
                        .forEach("before", 4, i -> before[i] = once[i] = i + 1)
                        .forEach("divide", 1, i -> divisor[i] = 1 / divisor[i])
                        .launch(
                                "foreign",
                                module.kernel("scale"),
                                Grid.groups(1).ofSize(4),
                                scaled,
                                3)
                        .call("library", Gemm.of(a, a, c).beta(1))
                        .reduceInt("empty", 0, 7, i -> i, Math::max, nothing)
                        .copyOnce(once)
                        .compile(device)) {
            assertThrows(ArithmeticException.class, plan::run);
            assertThrows(ArithmeticException.class, plan::profile);
            assertArrayEquals(new int[][] {{1, 2, 3, 4}, {1, 2, 3, 4}}, new int[][] {before, once});
            assertEquals(List.of(1, 0f, 0), List.of(scaled[0], c.get(0), nothing.get(0)));
            divisor[0] = 1;
            plan.run();
            assertEquals(List.of(5, 2f, 7), List.of(scaled[0], c.get(0), nothing.get(0)));
        }
    }

    @EachDevice
    void everyVerbIsATask(Device device) {
        int[] cube = new int[24];
        try (IntTensor total = IntTensor.zeros(device);
                LongTensor largest = LongTensor.zeros(device, 3);
                FloatTensor none = FloatTensor.zeros(device, 1);
                Plan plan = new TaskGraph()
                        .forEach("3-D", 2, 3, 4, (p, r, c) -> cube[12 * p + 4 * r + c] = p)
                        .forEach("2-D", 6, 4, (r, c) -> cube[4 * r + c] += c)
                        .forEachLong("long", 24, i -> cube[(int) i] += 1)
                        .launch("groups", Grid.groups(3).ofSize(8), item -> cube[item.globalX()] *= 2)
                        .forEach("empty", 0, i -> cube[i] = -1)
                        .reduceInt("sum", 24, 0, i -> cube[i], Integer::sum, total)
                        .reduceLong("max", 24, 0, i -> cube[i] + total.get(0), Math::max, largest.slice(0, 1, 2))
                        .reduceFloat("nothing", 0, 7f, i -> cube[i], Math::max, none)
                        .compile(device)) {
            plan.run();
            plan.run();
            assertEquals(2 * (12 + 36 + 24), total.get(0));
            assertArrayEquals(new long[] {0, 154, 0}, largest.toArray());
            assertEquals(7f, none.get(0));
        }
    }

    @EachDevice
    void elementsThatNoTaskWritesStayAsAnotherThreadLeavesThem(Device device) {
        int[] shared = new int[1000];
        try (Plan even = new TaskGraph()
                        .forEach("even", 500, i -> shared[2 * i]++)
                        .compile(device);
                Plan odd = new TaskGraph()
                        .forEach("odd", 500, i -> shared[2 * i + 1]--)
                        .compile(device)) {
            List.of(even, odd).parallelStream()
                    .forEach(plan -> IntStream.range(0, 50).forEach(run -> plan.run()));
        }
        assertArrayEquals(
                IntStream.range(0, 1000).map(i -> i % 2 == 0 ? 50 : -50).toArray(), shared);
    }

    @EachDevice
    void markedArraysAreCopiedOnceOrNeverBack(Device device) {
        int[] weights = {1, 2};
        int[] scratch = {5, 5};
        int[] state = {10, 20};
        int[] out = new int[2];
        TaskGraph graph = new TaskGraph()
                .forEach("step", 2, i -> {
                    state[i] += weights[i];
                    scratch[i] *= 2;
                })
                .forEach("show", 2, i -> out[i] = state[i] + scratch[i])
                .copyOnce(weights)
                .keepOnDevice(scratch)
                .copyOnce(state)
                .keepOnDevice(state);
        try (Plan plan = graph.compile(device)) {
            plan.run();
            Arrays.fill(weights, 1000);
            plan.run();
        }
        assertArrayEquals(new int[] {22, 34}, out);
        assertArrayEquals(new int[] {5, 5}, scratch);
        assertArrayEquals(new int[] {10, 20}, state);
        assertThrows(IllegalArgumentException.class, () -> graph.copyOnce(IntBuffer.allocate(1)));
    }

    @EachDevice
    void aFaultNamesItsTaskEndsTheRunAndLeavesThePlanUsable(Device device) {
        int[] indices = {0, 1};
        int[] divisors = {1, 1};
        try (IntTensor after = IntTensor.zeros(device, 1);
                Plan plan = new TaskGraph()
                        .forEach("index", 2, i -> divisors[indices[i]] *= 1)
                        .forEach("divide", 2, i -> indices[i] /= divisors[i])
                        .forEach("count", 1, i -> after.set(0, after.get(0) + 1))
                        .compile(device)) {
            indices[1] = 2;
            assertThrows(ArrayIndexOutOfBoundsException.class, plan::run);
            indices[1] = 1;
            divisors[0] = 0;
            StackTraceElement place =
                    assertThrows(ArithmeticException.class, plan::run).getStackTrace()[0];
            assertEquals("PlanTest.java", place.getFileName());
            assertEquals(0, after.get(0));
            indices[0] = 0;
            indices[1] = 1;
            divisors[0] = 1;
            plan.run();
            assertEquals(1, after.get(0));
        }
    }

    @EachDevice
    void jaggedArraysAndDirectBuffersPassBetweenTasks(Device device) {
        int[][] rows = {{1}, {2, 3}};
        int[] second = rows[1];
        ByteBuffer bytes = ByteBuffer.allocateDirect(8).order(ByteOrder.nativeOrder());
        IntBuffer ints = bytes.asIntBuffer();
        TaskGraph graph = new TaskGraph()
                .forEach("rows", 2, i -> rows[i][i] *= 10)
                .forEach("buffer", 2, i -> ints.put(i, second[i]))
                .forEach("back", 2, i -> rows[i][0] += ints.get(i));
        try (Plan plan = graph.compile(device)) {
            plan.run();
        }
        assertArrayEquals(new int[][] {{12}, {32, 30}}, rows);
        assertEquals(30, ints.get(1));
    }

    @EachDevice
    void asynchronousRunsKeepTheirOrderAndCarryFailures(Device device) {
        int[] count = {0};
        try (Plan plan = new TaskGraph()
                .forEach("count", 1, i -> count[0] += 1 + 0 / (count[0] - 20))
                .compile(device)) {
            IntStream.range(0, 19).forEach(run -> plan.runAsync());
            plan.runAsync().join();
            assertEquals(20, count[0]);
            CompletableFuture<Void> failing = plan.runAsync();
            assertInstanceOf(
                    ArithmeticException.class,
                    assertThrows(CompletionException.class, failing::join).getCause());
            count[0] = 0;
            plan.runAsync().join();
            assertEquals(1, count[0]);
        }
    }

    @EachDevice
    void whatIsClosedIsRefused(Device device) {
        FloatTensor tensor = FloatTensor.zeros(device, 2, 2);
        FloatTensor product = FloatTensor.zeros(device, 2, 2);
        FloatTensor view = tensor.transpose();
        Plan writing =
                new TaskGraph().forEach("write", 4, i -> product.set(i, 1)).compile(device);
        Plan calling =
                new TaskGraph().call("call", Gemm.of(view, tensor, product)).compile(device);
        calling.run();
        view.close();
        assertThrows(IllegalStateException.class, calling::run);
        writing.run();
        product.close();
        assertThrows(IllegalStateException.class, writing::run);
        writing.close();
        writing.close();
        assertThrows(IllegalStateException.class, writing::runAsync);
        try (Plan empty = new TaskGraph().compile(device)) {
            empty.run();
            assertEquals(List.of(), empty.profile().tasks());
        }
    }

    @EachDevice
    void aKernelThatCannotRunIsRefusedWhenTheGraphIsCompiled(Device device) {
        int[] out = new int[1];
        TaskGraph graph = new TaskGraph().forEach("text", 1, i -> out[i] = ("n" + i).length());
        assertThrows(KernelCompileException.class, () -> graph.compile(device));
    }

    @EachDevice
    void aHundredPlansLiveAndDieInAParallelStream(Device device) {
        int[] results = IntStream.range(0, 100)
                .parallel()
                .map(n -> {
                    int[] values = new int[n + 1];
                    try (IntTensor sum = IntTensor.zeros(device);
                            Plan plan = new TaskGraph()
                                    .forEach("fill", n + 1, i -> values[i] = i)
                                    .reduceInt("sum", n + 1, 0, i -> values[i], Integer::sum, sum)
                                    .compile(device)) {
                        plan.run();
                        return sum.get(0);
                    }
                })
                .toArray();
        assertArrayEquals(IntStream.range(0, 100).map(n -> n * (n + 1) / 2).toArray(), results);
    }

    @EachDevice
    void nothingComesBetweenAKernelAndAGemm(Device device) {
        int n = 48;
        float[] pixels = new float[n * n];
        Arrays.fill(pixels, 2);
        float[] out = new float[n * n];
        try (FloatTensor a = FloatTensor.zeros(device, n, n);
                FloatTensor b = FloatTensor.uniform(device, 1, n, n);
                FloatTensor c = FloatTensor.zeros(device, n, n);
                Plan plan = new TaskGraph()
                        .forEach("lo\"ad\n", n * n, i -> a.set(i, pixels[i] + i))
                        .call("project", Gemm.of(a, b, c))
                        .forEach("store", n * n, i -> out[i] = c.get(i))
                        .compile(device)) {
            Profile profile = plan.profile();
            List<Profile.Kind> kinds =
                    profile.spans().stream().map(Profile.Span::kind).toList();
            int first = kinds.indexOf(Profile.Kind.RUN);
            assertEquals(
                    List.of(Profile.Kind.RUN, Profile.Kind.RUN, Profile.Kind.RUN), kinds.subList(first, first + 3));
            long copied =
                    profile.spans().stream().mapToLong(Profile.Span::bytes).sum();
            assertTrue(
                    copied == 0 && device.isCpu() || copied == 2L * n * n * Float.BYTES,
                    profile.spans().toString());
            assertEquals(
                    device.providerOf(Gemm.of(a, b, c)), profile.tasks().get(1).provider());
            assertTrue(profile.toString().contains("project"), profile.toString());
            assertTrue(profile.trace().contains("\"name\":\"lo\\u0022ad\\u000a\""), profile.trace());

            float[] expected = out.clone();
            assertTrue(expected[n * n - 1] > 0);
            for (int run = 0; run < 1000; run++) {
                Arrays.fill(out, -1);
                plan.run();
                assertArrayEquals(expected, out);
            }
        }
    }

    @EachDevice
    void closingWaitsForTheRunsThatWereAccepted(Device device) {
        int[] runs = new int[1];
        try (Plan plan = new TaskGraph().forEach("count", 1, i -> runs[i]++).compile(device)) {
            IntStream.range(0, 20).forEach(run -> plan.runAsync());
        }
        assertEquals(20, runs[0]);
    }
}
