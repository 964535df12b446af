package dev.zonda.tornado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.WorkerGrid;
import uk.ac.manchester.tornado.api.WorkerGrid1D;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;
import uk.ac.manchester.tornado.api.common.TornadoFunctions.Task2;
import uk.ac.manchester.tornado.api.enums.DataTransferMode;
import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;
import uk.ac.manchester.tornado.api.math.TornadoMath;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.HalfFloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;
import uk.ac.manchester.tornado.api.types.arrays.LongArray;
import uk.ac.manchester.tornado.api.types.collections.VectorFloat4;
import uk.ac.manchester.tornado.api.types.images.ImageFloat;
import uk.ac.manchester.tornado.api.types.matrix.Matrix2DFloat;
import uk.ac.manchester.tornado.api.types.vectors.Float4;

/** What tasks compute, compared with the same methods run as plain Java. */
class TasksTest {
    static {
        Launcher.install();
    }

    static void run(TaskGraph graph, Object... outputs) {
        new TornadoExecutionPlan(graph.transferToHost(DataTransferMode.EVERY_EXECUTION, outputs)
                        .snapshot())
                .execute();
    }

    private static void agree(Task2<IntArray, IntArray> task) {
        IntArray[] arrays = Stream.generate(() -> IntArray.fromArray(
                        new SplittableRandom(1).ints(1001, 1, 50).toArray()))
                .limit(4)
                .toArray(IntArray[]::new);
        task.apply(arrays[0], arrays[1]);
        run(new TaskGraph("g").task("t", task, arrays[2], arrays[3]), arrays[2], arrays[3]);
        assertArrayEquals(arrays[0].toHeapArray(), arrays[2].toHeapArray());
        assertArrayEquals(arrays[1].toHeapArray(), arrays[3].toHeapArray());
    }

    @Test
    void loopsOfOneToThreeDimensionsWithAnyStep() {
        agree((a, b) -> {
            for (@Parallel int i = a.getSize() - 2; i >= 5; i -= 3) {
                b.set(i, a.get(i) + i);
            }
        });
        agree((a, b) -> {
            for (@Parallel int p = 0; p < 7; p++) {
                for (@Parallel int r = 1; r <= 10; r += 2) {
                    for (@Parallel int c = 0; c < 13; c++) {
                        b.set((p * 11 + r) * 13 + c, b.get((p * 11 + r) * 13 + c) + p - r * c);
                    }
                }
            }
        });
    }

    private static void extremes(FloatArray values, @Reduce FloatArray greatest, @Reduce LongArray count) {
        for (@Parallel int i = 0; i < values.getSize(); i++) {
            greatest.set(0, TornadoMath.max(greatest.get(0), values.get(i)));
            if (values.get(i) > 10) {
                count.set(0, count.get(0) + 1);
            }
            values.set(i, values.get(i) - 100);
        }
    }

    @Test
    void reductionsKeepTheirStartingValue() {
        FloatArray values = new FloatArray(5003);
        IntStream.range(0, 5003).forEach(i -> values.set(i, i % 20));
        FloatArray greatest = new FloatArray(1);
        LongArray count = LongArray.fromElements(7);
        TaskGraph graph = new TaskGraph("g").task("t", TasksTest::extremes, values, greatest, count);
        run(graph, values, greatest, count);
        assertEquals(List.of(19f, 7L + 250 * 9, -98f), List.of(greatest.get(0), count.get(0), values.get(5002)));
    }

    private static void groupSums(
            KernelContext context, IntArray values, IntArray total, AtomicInteger groups, int size) {
        int[] partial = context.allocateIntLocalArray(size);
        partial[context.localIdx] = values.get(context.globalIdx);
        for (int half = context.localGroupSizeX / 2; half > 0; half /= 2) {
            context.localBarrier();
            if (context.localIdx < half) {
                partial[context.localIdx] += partial[context.localIdx + half];
            }
        }
        if (context.localIdx == 0) {
            context.atomicAdd(total, 0, partial[0]);
            groups.incrementAndGet();
        }
    }

    @Test
    void aKernelContextHasGroupsLocalMemoryAndAtomics() {
        IntArray total = new IntArray(1);
        AtomicInteger groups = new AtomicInteger(100);
        WorkerGrid grid = new WorkerGrid1D(640);
        grid.setLocalWork(64, 1, 1);
        TaskGraph graph = new TaskGraph("g")
                .task(
                        "t",
                        TasksTest::groupSums,
                        new KernelContext(),
                        IntArray.fromArray(IntStream.range(0, 640).toArray()),
                        total,
                        groups,
                        64)
                .transferToHost(DataTransferMode.EVERY_EXECUTION, total, groups);
        new TornadoExecutionPlan(graph.snapshot())
                .withGridScheduler(new GridScheduler("g.t", grid))
                .execute();
        assertEquals(List.of(639 * 320, 110), List.of(total.get(0), groups.get()));
    }

    private static void mixed(VectorFloat4 vectors, Matrix2DFloat matrix, ImageFloat image, HalfFloatArray halves) {
        for (@Parallel int i = 0; i < 2; i++) {
            FloatArray own = new FloatArray(3);
            own.set(i, 3);
            vectors.set(i, Float4.mult(new Float4(1, 2, own.get(1), 4), TornadoMath.sqrt(4f + i * 5)));
            matrix.set(i, 1, vectors.get(i).getZ());
            image.set(1, i, matrix.get(i, 1) + 1);
            halves.set(i, HalfFloat.add(new HalfFloat(image.get(1, i)), new HalfFloat(0.5f)));
        }
    }

    @Test
    void vectorsMatricesImagesAndHalves() {
        HalfFloatArray halves = new HalfFloatArray(2);
        ImageFloat image = new ImageFloat(2, 2);
        run(
                new TaskGraph("g")
                        .task("t", TasksTest::mixed, new VectorFloat4(2), new Matrix2DFloat(2, 2), image, halves),
                image,
                halves);
        assertEquals(
                List.of(10f, 1.5f, 10.5f),
                List.of(
                        image.get(1, 1),
                        halves.get(0).getFloat32(),
                        halves.get(1).getFloat32()));
    }

    @Test
    void faultsAreJavasAndNothingFallsBack() {
        IntArray out = new IntArray(4);
        assertThrows(
                IndexOutOfBoundsException.class,
                () -> run(
                        new TaskGraph("g")
                                .task(
                                        "t",
                                        (IntArray a) -> {
                                            for (@Parallel int i = 0; i <= a.getSize(); i++) {
                                                a.set(i, 1);
                                            }
                                        },
                                        out),
                        out));
        assertThrows(
                TornadoBailoutRuntimeException.class,
                () -> run(
                        new TaskGraph("g")
                                .task(
                                        "t",
                                        (IntArray a) -> a.set(
                                                0, String.valueOf(a.get(0)).length()),
                                        out),
                        out));
        assertEquals(0, out.get(0));
    }
}
