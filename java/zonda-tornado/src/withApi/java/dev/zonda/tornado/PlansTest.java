package dev.zonda.tornado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import uk.ac.manchester.tornado.api.AccessorParameters;
import uk.ac.manchester.tornado.api.DataRange;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.TornadoExecutionResult;
import uk.ac.manchester.tornado.api.TornadoProfilerResult;
import uk.ac.manchester.tornado.api.WorkerGrid1D;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.common.Access;
import uk.ac.manchester.tornado.api.common.LibraryTaskDescriptor;
import uk.ac.manchester.tornado.api.enums.DataTransferMode;
import uk.ac.manchester.tornado.api.enums.ProfilerMode;
import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;
import uk.ac.manchester.tornado.api.exceptions.TornadoMemoryException;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;
import uk.ac.manchester.tornado.api.types.arrays.TornadoNativeArray;

/** Transfers, options and the other kinds of task. */
class PlansTest {
    static {
        Launcher.install();
    }

    private static void add(IntArray from, IntArray to) {
        for (@Parallel int i = 0; i < from.getSize(); i++) {
            to.set(i, to.get(i) + from.get(i));
        }
    }

    private final IntArray once = IntArray.fromElements(1, 2);
    private final IntArray each = IntArray.fromElements(10, 20);
    private final IntArray sum = new IntArray(2);

    private TaskGraph sums() {
        return new TaskGraph("g")
                .transferToDevice(DataTransferMode.FIRST_EXECUTION, once)
                .transferToDevice(DataTransferMode.EVERY_EXECUTION, each)
                .task("a", PlansTest::add, once, sum)
                .task("b", PlansTest::add, each, sum);
    }

    @Test
    void dataMovesOnlyWhenItsModeSays() throws Exception {
        try (TornadoExecutionPlan plan = new TornadoExecutionPlan(
                sums().transferToHost(DataTransferMode.UNDER_DEMAND, sum).snapshot())) {
            plan.withDevice(TornadoExecutionPlan.getDevice(0, 0))
                    .withPreCompilation()
                    .execute();
            once.init(500);
            each.init(1000);
            TornadoExecutionResult result = plan.execute();
            assertArrayEquals(new int[2], sum.toHeapArray());
            result.transferToHost(new DataRange(sum).withOffset(1).withSize(1));
            assertArrayEquals(new int[] {0, 1024}, sum.toHeapArray());
            result.transferToHost(sum);
            assertEquals(1012, sum.get(0));
        }
    }

    @Test
    void graphsOfOnePlanSharePersistedData() throws Exception {
        IntArray out = new IntArray(2);
        TaskGraph consumer = new TaskGraph("h")
                .consumeFromDevice("g", sum)
                .task("c", PlansTest::add, sum, out)
                .transferToHost(DataTransferMode.EVERY_EXECUTION, out);
        try (TornadoExecutionPlan plan =
                new TornadoExecutionPlan(sums().persistOnDevice(sum).snapshot(), consumer.snapshot())) {
            plan.withGraph(0).withWarmUpIterations(2).execute();
            plan.withGraph(1).execute();
            assertArrayEquals(new int[] {33, 66}, out.toHeapArray());
            assertEquals(0, sum.get(0));
        }
    }

    private static void differences(IntArray from, IntArray to) {
        for (@Parallel int i = 1; i < from.getSize(); i++) {
            to.set(i, from.get(i) - from.get(i - 1) + i);
        }
    }

    @Test
    void batchesSeeTheirNeighboursAndKeepNothingOnTheDevice() throws Exception {
        int[] values = new Random(1).ints(1_000_003).toArray();
        IntArray out = new IntArray(values.length);
        TaskGraph graph = new TaskGraph("g").task("t", PlansTest::differences, IntArray.fromArray(values), out);
        try (TornadoExecutionPlan plan = new TornadoExecutionPlan(graph.snapshot())) {
            plan.withBatch("1MB").execute();
            assertEquals(0, plan.getCurrentDeviceMemoryUsage());
        }
        int[] expected = new int[values.length];
        Arrays.setAll(expected, i -> i == 0 ? 0 : values[i] - values[i - 1] + i);
        assertArrayEquals(expected, out.toHeapArray());
    }

    @Test
    void whatCannotBeBatchedOrTransferredIsRefused() throws Exception {
        TaskGraph serial = new TaskGraph("g").task("t", (IntArray array) -> array.set(0, 1), sum);
        try (TornadoExecutionPlan plan = new TornadoExecutionPlan(serial.snapshot())) {
            assertThrows(
                    TornadoBailoutRuntimeException.class,
                    () -> plan.withBatch("1MB").execute());
        }
        assertThrows(TornadoRuntimeException.class, () -> TasksTest.run(sums(), sum.getSegment()));
    }

    @Test
    void anEmptyArrayCanBeTransferred() {
        TaskGraph graph = new TaskGraph("g").transferToDevice(DataTransferMode.EVERY_EXECUTION, (Object) new int[0]);
        TasksTest.run(graph.task("t", PlansTest::add, once, sum), sum);
        assertEquals(2, sum.get(1));
    }

    @Test
    void theProfilerCountsTimesAndBytes() throws Exception {
        try (TornadoExecutionPlan plan = new TornadoExecutionPlan(sums().snapshot())) {
            assertEquals(0, plan.execute().getProfilerResult().getTotalTime());
            TornadoProfilerResult profile =
                    plan.withProfiler(ProfilerMode.SILENT).execute().getProfilerResult();
            assertEquals(each.getNumBytesOfSegmentWithHeader(), profile.getTotalBytesCopyIn());
            assertTrue(profile.getDeviceKernelTime() > 0 && profile.getTotalTime() > profile.getDeviceKernelTime());
            assertThrows(
                    TornadoMemoryException.class,
                    () -> plan.withMemoryLimit("0MB").execute());
        }
    }

    /** A function's name starts with its library's. */
    private static LibraryTaskDescriptor nvidia(String function, Object... parameters) {
        return new LibraryTaskDescriptor()
                .withLibrary("nvidia/" + function.split("[A-Z]")[0])
                .withFunction(function)
                .withParameters(parameters);
    }

    @Test
    void libraryTasksTakeColumnMajorMatrices() {
        FloatArray a = FloatArray.fromElements(1, 2, -9, 3, 4, -9, 5, 6);
        FloatArray c = FloatArray.fromElements(1, 1, 1, 1);
        FloatArray y = new FloatArray(6);
        TasksTest.run(
                new TaskGraph("g")
                        .libraryTask(
                                "gemm",
                                (FloatArray out) -> nvidia("cublasSgemm", 0, 1, 2, 2, 3, 1f, a, 3, a, 3, 2f, out, 2),
                                c)
                        .libraryTask(
                                "gemv",
                                (FloatArray out) -> nvidia("cublasSgemv", 1, 2, 3, 1f, a, 3, c, 1, 0f, out, 2),
                                y),
                c,
                y);
        assertArrayEquals(new float[] {37, 46, 46, 58}, c.toHeapArray());
        assertArrayEquals(new float[] {129, 0, 295, 0, 461, 0}, y.toHeapArray());
        assertThrows(
                TornadoRuntimeException.class,
                () -> TasksTest.run(
                        new TaskGraph("g").libraryTask("t", (FloatArray out) -> nvidia("cublasStrsm", out), c), c));
    }

    @Test
    void transformsAreNotDividedByTheirLength() {
        FloatArray signal = FloatArray.fromElements(1, 2, 3, 4, 0, 1, 0, 0);
        FloatArray spectrum = new FloatArray(12);
        FloatArray again = new FloatArray(8);
        FloatArray plane = new FloatArray(8);
        TasksTest.run(
                new TaskGraph("g")
                        .libraryTask("a", (FloatArray out) -> nvidia("cufftForwardR2C", signal, out, 4, 2), spectrum)
                        .libraryTask("b", (FloatArray out) -> nvidia("cufftInverseC2R", spectrum, out, 4, 2), again)
                        .libraryTask("c", (FloatArray out) -> nvidia("cufftInverse2dC2C", signal, out, 2, 2), plane),
                spectrum,
                again,
                plane);
        assertArrayEquals(new float[] {10, 0, -2, 2, -2, 0, 1, 0, 0, -1, -1, 0}, spectrum.toHeapArray(), 1e-5f);
        assertArrayEquals(new float[] {4, 8, 12, 16, 0, 4, 0, 0}, again.toHeapArray(), 1e-5f);
        assertArrayEquals(new float[] {4, 7, -2, -1, 4, 5, -2, -3}, plane.toHeapArray(), 1e-5f);
    }

    @Test
    void sparseRowsMultiplyVectorsAndMatrices() {
        IntArray starts = IntArray.fromElements(0, 2, 2, 3);
        IntArray columns = IntArray.fromElements(1, 0, 1);
        FloatArray values = FloatArray.fromElements(2, 3, 5);
        FloatArray x = FloatArray.fromElements(1, 10, 100, 1000);
        FloatArray y = new FloatArray(3);
        FloatArray c = new FloatArray(6);
        TasksTest.run(
                new TaskGraph("g")
                        .libraryTask(
                                "v",
                                (FloatArray out) -> nvidia("cusparseSpMV", 3, 2, 3, starts, columns, values, x, out),
                                y)
                        .libraryTask(
                                "m",
                                (FloatArray out) -> nvidia("cusparseSpMM", 3, 2, 2, 3, starts, columns, values, x, out),
                                c),
                y,
                c);
        assertArrayEquals(new float[] {23, 0, 50}, y.toHeapArray());
        assertArrayEquals(new float[] {203, 2030, 0, 0, 500, 5000}, c.toHeapArray());
    }

    @Test
    void aMappedArrayIsPartOfAnother() throws Exception {
        IntArray whole = new IntArray(5);
        IntArray part = new IntArray(2);
        TaskGraph producer = new TaskGraph("p").task("t", PlansTest::add, IntArray.fromElements(1, 2, 3, 4, 5), whole);
        TaskGraph consumer = new TaskGraph("c")
                .task("t", PlansTest::add, each, part)
                .transferToHost(DataTransferMode.EVERY_EXECUTION, part);
        TaskGraph both = new TaskGraph("b").task("t", PlansTest::add, part, whole);
        try (TornadoExecutionPlan plan =
                new TornadoExecutionPlan(producer.snapshot(), consumer.snapshot(), both.snapshot())) {
            assertThrows(TornadoRuntimeException.class, () -> plan.mapOnDeviceMemoryRegion(part, whole, 1, 0, 1));
            plan.withGraph(0).execute();
            assertThrows(TornadoRuntimeException.class, () -> plan.mapOnDeviceMemoryRegion(part, whole, 4, 0, 1));
            plan.mapOnDeviceMemoryRegion(part, whole, 1, 0, 1);
            plan.withGraph(1).execute();
            assertArrayEquals(new int[] {12, 23}, part.toHeapArray());
            plan.withGraph(0).execute().transferToHost(whole, part);
            assertArrayEquals(new int[] {2, 14, 26, 8, 10}, whole.toHeapArray());
            assertArrayEquals(new int[] {14, 26}, part.toHeapArray());
            plan.mapOnDeviceMemoryRegion(part, whole, 3, 0, 1);
            plan.withGraph(1).execute();
            assertArrayEquals(new int[] {18, 30}, part.toHeapArray());
            assertThrows(TornadoRuntimeException.class, () -> plan.withGraph(2).execute());
        }
    }

    @Test
    void aPrebuiltTaskGetsAContextAndArraysWithHeaders(@TempDir Path folder) throws Exception {
        int[] out = new int[2];
        AccessorParameters arguments = new AccessorParameters(3);
        arguments.set(0, each, Access.READ_ONLY);
        arguments.set(1, out, Access.WRITE_ONLY);
        arguments.set(2, (int) TornadoNativeArray.ARRAY_HEADER, Access.READ_ONLY);
        Path file = folder.resolve("twice.spv");
        try (InputStream bytes = PlansTest.class.getResourceAsStream("twice.spv")) {
            Files.copy(bytes, file);
        }
        TaskGraph graph = new TaskGraph("g")
                .prebuiltTask("t", "twice", file.toString(), arguments)
                .transferToHost(DataTransferMode.EVERY_EXECUTION, (Object) out);
        try (TornadoExecutionPlan plan = new TornadoExecutionPlan(graph.snapshot())) {
            plan.withGridScheduler(new GridScheduler("g.t", new WorkerGrid1D(2)))
                    .execute();
        }
        assertArrayEquals(new int[] {20, 40}, out);
    }

    @Test
    void aPrebuiltTaskMustBeSpirv() {
        TaskGraph graph = new TaskGraph("g").prebuiltTask("t", "add", "add.ptx", new AccessorParameters(0));
        assertTrue(assertThrows(TornadoRuntimeException.class, () -> TasksTest.run(graph))
                .getMessage()
                .contains("not SPIR-V"));
    }
}
