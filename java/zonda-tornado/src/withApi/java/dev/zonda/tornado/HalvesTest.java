package dev.zonda.tornado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.WorkerGrid;
import uk.ac.manchester.tornado.api.WorkerGrid1D;
import uk.ac.manchester.tornado.api.common.TornadoFunctions.Task2;
import uk.ac.manchester.tornado.api.enums.DataTransferMode;
import uk.ac.manchester.tornado.api.enums.MMAShape;
import uk.ac.manchester.tornado.api.types.FP8;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.vectors.Half2;

/** Short floats in local memory and in tile products. */
class HalvesTest {
    static {
        Launcher.install();
    }

    private final SplittableRandom random = new SplittableRandom(1);

    private static float[] launch(int results, Task2<KernelContext, FloatArray> task) {
        FloatArray out = new FloatArray(results);
        WorkerGrid grid = new WorkerGrid1D(32);
        grid.setLocalWork(32, 1, 1);
        TaskGraph graph = new TaskGraph("g")
                .task("t", task, new KernelContext(), out)
                .transferToHost(DataTransferMode.EVERY_EXECUTION, out);
        new TornadoExecutionPlan(graph.snapshot())
                .withGridScheduler(new GridScheduler("g.t", grid))
                .execute();
        return out.toHeapArray();
    }

    @Test
    void localArraysHoldHalvesAndPairs() {
        float[] actual = launch(32, (context, out) -> {
            HalfFloat[] halves = context.allocateHalfFloatLocalArray(32);
            Half2[] pairs = context.allocateHalf2LocalArray(32);
            int own = context.localIdx;
            halves[own] = new HalfFloat(-own / 4f);
            context.localBarrier();
            pairs[own] = new Half2(halves[31 - own], halves[own]);
            context.localBarrier();
            out.set(
                    own,
                    pairs[own ^ 1].getX().getFloat32() * 100 + pairs[own].getY().getFloat32());
        });
        for (int i = 0; i < 32; i++) {
            assertEquals(-(31 - (i ^ 1)) * 25 - i / 4f, actual[i], 0f);
        }
    }

    /** Sixteen bits for each slot: a small whole number, so that sums are exact in any order. */
    private int[] tile(int slots, boolean brain) {
        int[] words = new int[slots / 2];
        for (int slot = 0; slot < slots; slot++) {
            float value = random.nextInt(-9, 10);
            int bits = brain ? Float.floatToIntBits(value) >>> 16 : Float.floatToFloat16(value) & 0xffff;
            words[slot / 2] |= bits << slot % 2 * 16;
        }
        return words;
    }

    private static short slot(int[] words, int index) {
        return (short) (words[index / 2] >> index % 2 * 16);
    }

    private static float[] product(IntToDoubleFunction a, IntToDoubleFunction b) {
        float[] c = new float[16 * 8];
        for (int at = 0; at < c.length; at++) {
            for (int k = 0; k < 16; k++) {
                c[at] += (float) (a.applyAsDouble(at / 8 * 16 + k) * b.applyAsDouble(k * 8 + at % 8));
            }
        }
        return c;
    }

    @Test
    void halvesMultiplyFromAnOffsetAndFromASwizzledTile() {
        int[] a = tile(2 * 256, false);
        int[] b = tile(128, false);
        float[] actual = launch(128, (context, out) -> {
            HalfFloat[] swizzled = context.allocateHalfFloatLocalArray(256);
            for (int at = context.localIdx; at < 128; at += 32) {
                context.mmaStoreBSwizzled(swizzled, at / 8, at % 8, 8, new HalfFloat(slot(b, at)), 256);
            }
            context.localBarrier();
            HalfFloat[] rows = context.mmaLoadA(a, 16, 512);
            HalfFloat[] columns = context.mmaLoadBSwizzled(swizzled, 16, 256);
            context.mmaStore(context.mma(rows, columns, context.mmaFragment(0), MMAShape.M16N8K16), out, 0, 0, 8);
        });
        assertArrayEquals(
                product(at -> Float.float16ToFloat(slot(a, 256 + at)), at -> Float.float16ToFloat(slot(b, at))),
                actual);
    }

    @Test
    void brainFloatsMultiply() {
        int[] a = tile(256, true);
        int[] b = tile(128, true);
        float[] actual = launch(128, (context, out) -> {
            float[] sums = context.mmaBF16(
                    context.mmaLoadA(a, 16), context.mmaLoadB(b, 16), context.mmaFragment(0), MMAShape.M16N8K16);
            context.mmaStore(sums, out, 0, 0, 8);
        });
        assertArrayEquals(
                product(at -> Float.intBitsToFloat(slot(a, at) << 16), at -> Float.intBitsToFloat(slot(b, at) << 16)),
                actual);
    }

    /** Each tile of A has one pattern in each row, at an odd or an even K, and B is ones. */
    @Test
    void everyPatternOfEightBitsIsRead() {
        for (boolean e4m3 : new boolean[] {true, false}) {
            int one = e4m3 ? FP8.e4m3FromFloat(1) : FP8.e5m2FromFloat(1);
            int[] b = IntStream.generate(() -> one * 0x01010101).limit(64).toArray();
            for (int first = 0; first < 256; first += 16) {
                int[] a = new int[128];
                for (int row = 0; row < 16; row++) {
                    a[row * 8 + row / 2] = first + row << row % 4 * 8;
                }
                float[] actual = launch(128, (context, out) -> {
                    byte[] rows = context.mmaLoadAFP8(a, 32);
                    byte[] columns = context.mmaLoadBFP8(b, 32);
                    float[] zeros = context.mmaFragment(0);
                    float[] sums = e4m3
                            ? context.mmaFP8E4M3(rows, columns, zeros, MMAShape.M16N8K32)
                            : context.mmaFP8E5M2(rows, columns, zeros, MMAShape.M16N8K32);
                    context.mmaStore(sums, out, 0, 0, 8);
                });
                for (int row = 0; row < 16; row++) {
                    byte bits = (byte) (first + row);
                    assertEquals(
                            0 + (e4m3 ? FP8.e4m3ToFloat(bits) : FP8.e5m2ToFloat(bits)), actual[row * 8], "" + bits);
                }
            }
        }
    }
}
