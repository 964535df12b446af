package dev.zonda.tornado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.KernelCompileException;
import dev.zonda.tornado.Tasks.Body;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import uk.ac.manchester.tornado.api.KernelContext;

/** Tasks that use a {@code KernelContext}. */
class ContextsTest {
    private static <T> void launch(int items, int groupSize, T data, Body<KernelContext, T> body) {
        Tasks.run(body, new KernelContext(), data, Tasks.grid(items, groupSize), 1);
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

    private static int byteOf(int[] words, int index) {
        return (byte) (words[index / 4] >> index % 4 * 8);
    }

    @Test
    void eachLaneHasItsFourResultsOfATileProduct() {
        SplittableRandom random = new SplittableRandom(1);
        int[] a = random.ints(128).toArray();
        int[] b = random.ints(64).toArray();
        int[] actual = new int[4 * 32];
        launch(32, 32, actual, (context, out) -> {
            int[] sums = context.mmaFragmentInt(7);
            for (int turn = 0; turn < b.length / 32; turn++) {
                sums = context.mmaInt8(context.mmaLoadAInt8(a, 32), context.mmaLoadBInt8(b, 32), sums, null);
            }
            System.arraycopy(sums, 0, out, 4 * context.localIdx, 4);
        });
        for (int at = 0; at < actual.length; at++) {
            int row = at / 16 + at % 4 / 2 * 8;
            int column = at / 4 % 4 * 2 + at % 2;
            int product = IntStream.range(0, 32)
                    .map(k -> byteOf(a, row * 32 + k) * byteOf(b, k / 2 * 16 + column * 2 + k % 2))
                    .sum();
            assertEquals(7 + 2 * product, actual[at], "row " + row + ", column " + column);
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
