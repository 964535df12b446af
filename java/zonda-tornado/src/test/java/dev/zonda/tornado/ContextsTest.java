package dev.zonda.tornado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.KernelCompileException;
import dev.zonda.tornado.Tasks.Body;
import java.math.BigInteger;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.tile.TileContext;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.HalfFloatArray;

/** Tasks that use a {@code KernelContext}. */
class ContextsTest {
    private static <T> void launch(int items, int groupSize, T data, Body<KernelContext, T> body) {
        Tasks.run(body, new KernelContext(), data, Tasks.grid(items, groupSize), 1);
    }

    @Test
    void thirtyTwoNeighboursReadBeforeAnyOfThemWrites() {
        for (int size : new int[] {32, 96}) {
            int[] seen = new int[2 * size];
            Tasks.run(
                    (KernelContext context, int[] out) -> {
                        int[] shared = context.allocateIntLocalArray(96);
                        shared[context.localIdx] = 7;
                        context.localBarrier();
                        int first = shared[context.localIdx & -32];
                        shared[context.localIdx] = -1;
                        out[context.globalIdx] = first;
                    },
                    new KernelContext(),
                    seen,
                    Tasks.grid(seen.length, size),
                    1);
            assertArrayEquals(IntStream.generate(() -> 7).limit(seen.length).toArray(), seen);
        }
    }

    /** Marks the element three past each counter, in blocks of 32 that lie 34 apart. */
    private static void markBlocks(KernelContext context, int[] blocks, int spacing, int step) {
        for (int j = context.localIdx * spacing; j < 256; j += step) {
            blocks[j / 32 * 34 + 2 + j % 32 + 3] = 1;
        }
    }

    @Test
    void aCounterThatIsAMultipleOfFourIsKnownToStayInItsBlock() {
        int[] blocks = new int[8 * 34];
        Body<KernelContext, int[]> byFours = (context, out) -> markBlocks(context, out, 4, 128);
        String code = Tasks.run(byFours, new KernelContext(), blocks, Tasks.grid(32, 32), 1)
                .code();
        assertEquals(64, IntStream.of(blocks).sum());
        assertFalse(code.contains("fault_claim"), code);
        assertThrows(
                IndexOutOfBoundsException.class,
                () -> launch(32, 32, blocks, (context, out) -> markBlocks(context, out, 4, 130)));
        assertThrows(
                IndexOutOfBoundsException.class,
                () -> launch(32, 32, blocks, (context, out) -> markBlocks(context, out, 2, 64)));
    }

    @Test
    void aHalfIsItsValueAsAFloatAndItsBitsAsAnInteger() {
        float[] seen = new float[3];
        Tasks.run(
                (short[] bits, float[] out) -> {
                    HalfFloat half = new HalfFloat(bits[0]);
                    double wide = half.getHalfFloatValue();
                    out[0] = half.getHalfFloatValue();
                    out[1] = (float) wide;
                    out[2] = half.getHalfFloatValue() & 0xffff;
                },
                new short[] {(short) 0xbe00},
                seen,
                null,
                1);
        assertArrayEquals(new float[] {-1.5f, -1.5f, 0xbe00}, seen);
    }

    @Test
    void aLocalSizeThatDoesNotFitIsReportedOnceWithItsTask() {
        Tasks.Outcome outcome = Tasks.run(
                (KernelContext context, int[] out) -> out[context.globalIdx]++,
                new KernelContext(),
                new int[30],
                Tasks.grid(30, 64),
                3);
        assertEquals(
                List.of("The task g.t has the local size [64, 1, 1], which does not fit; using [30, 1, 1]"),
                outcome.warnings());
    }

    @Test
    void groupsShareLocalMemory() {
        int[] totals = new int[3];
        launch(192, 64, totals, (context, out) -> {
            int[] tile = context.allocateIntLocalArray(64);
            tile[context.localIdx] = context.globalIdx;
            context.localBarrier();
            context.atomicAdd(out, context.groupIdx, tile[63 - context.localIdx]);
        });
        assertArrayEquals(new int[] {2016, 2016 + 4096, 2016 + 8192}, totals);
    }

    @Test
    void simdMethodsWorkAcrossThirtyTwoItems() {
        int[] actual = new int[3 * 192];
        launch(192, 96, actual, (context, out) -> {
            int item = context.globalIdx;
            out[3 * item] = (int) context.simdSum(item);
            out[3 * item + 1] = (int) context.simdShuffleDown(item, 5);
            out[3 * item + 2] = (int) context.simdBroadcastFirst(item);
        });
        int[] expected = IntStream.range(0, 192)
                .flatMap(item -> IntStream.of(item / 32 * 1024 + 496, item % 32 < 27 ? item + 5 : item, item & -32))
                .toArray();
        assertArrayEquals(expected, actual);
    }

    @Test
    void simdMethodsRefuseAGroupThatEndsInPartOfThirtyTwo() {
        String message = assertThrows(
                        KernelCompileException.class,
                        () -> launch(48, 48, new float[1], (context, out) -> out[0] = context.simdSum(1)))
                .getMessage();
        assertTrue(message.contains("sub-groups of 32"), message);
    }

    @Test
    void votesSeeAllThirtyTwoItems() {
        int[] actual = new int[3 * 128];
        launch(128, 64, actual, (context, out) -> {
            int item = context.globalIdx;
            boolean vote = item >= 32 && (item < 64 || item == 95 || item >= 96 && item % 2 == 0);
            out[3 * item] = context.simdBallot(vote);
            out[3 * item + 1] = context.simdAny(vote) ? 1 : 0;
            out[3 * item + 2] = context.simdAll(vote) ? 1 : 0;
        });
        int[][] byWarp = {{0, 0, 0}, {-1, 1, 1}, {1 << 31, 1, 0}, {0x55555555, 1, 0}};
        assertArrayEquals(
                IntStream.range(0, 128)
                        .flatMap(item -> IntStream.of(byWarp[item / 32]))
                        .toArray(),
                actual);
    }

    private static int multiplyAtomically(KernelContext context, int[] array, int index, int factor) {
        int old;
        do {
            old = array[index];
        } while (context.atomicCAS(array, index, old, old * factor) != old);
        return old;
    }

    @Test
    void atomicsOnLocalMemoryLoseNoUpdate() {
        int[] actual = new int[3 * 3];
        launch(192, 64, actual, (context, out) -> {
            int[] cells = context.allocateIntLocalArray(3);
            if (context.localIdx < 3) {
                cells[context.localIdx] = 1;
            }
            context.localBarrier();
            context.atomicMin(cells, 0, -context.globalIdx);
            context.atomicMax(cells, 1, context.globalIdx);
            multiplyAtomically(context, cells, 2, 3);
            context.localBarrier();
            if (context.localIdx < 3) {
                out[3 * context.groupIdx + context.localIdx] = cells[context.localIdx];
            }
        });
        int power = BigInteger.valueOf(3).pow(64).intValue();
        assertArrayEquals(new int[] {-63, 63, power, -127, 127, power, -191, 191, power}, actual);
    }

    @Test
    void exchangesHandOnEachValueOnceAndOneItemWinsAClaim() {
        int items = 4096;
        int[] handed = new int[items + 1];
        launch(items, 64, handed, (context, out) -> {
            out[context.globalIdx + 1] = context.atomicExchange(out, 0, context.globalIdx + 1);
        });
        assertArrayEquals(
                IntStream.rangeClosed(0, items).toArray(),
                IntStream.of(handed).sorted().toArray());

        int[] seen = new int[items + 1];
        launch(items, 64, seen, (context, out) -> {
            out[context.globalIdx + 1] = context.atomicCAS(out, 0, 0, context.globalIdx + 1);
        });
        int winner = seen[0];
        assertArrayEquals(
                IntStream.rangeClosed(0, items)
                        .map(at -> at == winner ? 0 : winner)
                        .toArray(),
                seen);
    }

    @Test
    void exchangesWorkOnAnItemsOwnArrayAndCheckTheIndex() {
        int[] actual = {1, 0, 0, 0, 0};
        launch(1, 1, actual, (context, out) -> {
            int[] own = {5, 6};
            out[1] = context.atomicCAS(own, out[0], 5, 7);
            out[2] = context.atomicCAS(own, out[0], 6, 8);
            out[3] = context.atomicExchange(own, out[0], 9);
            out[4] = own[0] * 10 + own[1];
        });
        assertArrayEquals(new int[] {1, 6, 6, 8, 59}, actual);
        assertThrows(
                ArrayIndexOutOfBoundsException.class,
                () -> launch(2, 2, new int[1], (context, out) -> context.atomicCAS(out, context.globalIdx, 0, 1)));
    }

    @Test
    void placeholdersWithNoSubstituteAreRefusedAndExactMethodsAreNot() {
        String barrier = assertThrows(
                        KernelCompileException.class,
                        () -> launch(64, 32, new int[1], (context, out) -> context.gridBarrier()))
                .getMessage();
        assertTrue(barrier.contains("member of KernelContext is not supported"), barrier);
        Body<TileContext, int[]> tiled = (context, out) -> out[context.bidX()] = 1;
        String tiles = assertThrows(
                        KernelCompileException.class,
                        () -> Tasks.run(tiled, new TileContext(), new int[2], Tasks.grid(2, 1), 1))
                .getMessage();
        assertTrue(tiles.contains("TileContext is not supported"), tiles);

        int[] actual = new int[2];
        launch(2, 2, actual, (context, out) -> {
            context.asyncCopyCommit();
            out[context.globalIdx] = 1;
        });
        assertArrayEquals(new int[] {1, 1}, actual);
    }

    private static int byteOf(int[] words, int index) {
        return (byte) (words[index / 4] >> index % 4 * 8);
    }

    @Test
    void eachLaneHasItsFourResultsOfATileProduct() {
        SplittableRandom random = new SplittableRandom(1);
        int[] a = random.ints(256).toArray();
        int[] b = random.ints(128).toArray();
        int[] actual = new int[4 * 32];
        launch(32, 32, actual, (context, out) -> {
            int[] sums = context.mmaFragmentInt(7);
            sums = context.mmaInt8(context.mmaLoadAInt8(a, 32), context.mmaLoadBInt8(b, 32), sums, null);
            for (int turn = 0; turn < b.length / 64; turn++) {
                sums = context.mmaInt8(
                        context.mmaLoadAInt8(a, 32, 512 * turn), context.mmaLoadBInt8(b, 32, 256 * turn), sums, null);
            }
            System.arraycopy(sums, 0, out, 4 * context.localIdx, 4);
        });
        for (int at = 0; at < actual.length; at++) {
            int row = at / 16 + at % 4 / 2 * 8;
            int column = at / 4 % 4 * 2 + at % 2;
            IntUnaryOperator product = tile -> IntStream.range(0, 32)
                    .map(k -> byteOf(a, 512 * tile + row * 32 + k)
                            * byteOf(b, 256 * tile + k / 2 * 16 + column * 2 + k % 2))
                    .sum();
            int expected = 7 + 2 * product.applyAsInt(0) + product.applyAsInt(1);
            assertEquals(expected, actual[at], "row " + row + ", column " + column);
        }
    }

    /** Small whole numbers as brain floats, made up from their indices. */
    private static final class Numbers extends HalfFloatArray {
        static int at(int index) {
            return index * 37 % 101 - 50;
        }

        @Override
        public HalfFloat get(int index) {
            return new HalfFloat((short) (Float.floatToRawIntBits(at(index)) >> 16));
        }
    }

    @Test
    void tilesLoadStraightFromAMatrix() {
        HalfFloatArray matrix = new Numbers();
        float[] actual = new float[4 * 32];
        launch(32, 32, actual, (context, out) -> {
            HalfFloat[] a = context.mmaLoadA(matrix, 3, 4, 40);
            HalfFloat[] b = context.mmaLoadB(matrix, 5, 2, 24);
            System.arraycopy(context.mmaBF16(a, b, context.mmaFragment(0), null), 0, out, 4 * context.localIdx, 4);
        });
        for (int at = 0; at < actual.length; at++) {
            int row = at / 16 + at % 4 / 2 * 8;
            int column = at / 4 % 4 * 2 + at % 2;
            int product = IntStream.range(0, 16)
                    .map(k -> Numbers.at((3 + row) * 40 + 4 + k) * Numbers.at((5 + k) * 24 + 2 + column))
                    .sum();
            assertEquals(product, actual[at], "row " + row + ", column " + column);
        }
    }

    @Test
    void operandsOfTileProductsAreOpaqueAndChecked() {
        String message = assertThrows(
                        KernelCompileException.class,
                        () -> launch(32, 32, new int[128], (context, a) -> a[0] = context.mmaLoadAInt8(a, 32)[0]))
                .getMessage();
        assertTrue(message.contains("opaque"), message);
        assertThrows(
                IllegalArgumentException.class,
                () -> launch(32, 32, new int[128], (context, a) -> context.mmaLoadAInt8(a, 16)));
        assertThrows(
                IllegalArgumentException.class,
                () -> launch(32, 32, new byte[16], (context, a) -> context.mmaInt8(a, a, new int[4], null)));
        assertThrows(
                ArrayIndexOutOfBoundsException.class,
                () -> launch(32, 32, new int[127], (context, a) -> context.mmaLoadAInt8(a, 32)));
    }
}
