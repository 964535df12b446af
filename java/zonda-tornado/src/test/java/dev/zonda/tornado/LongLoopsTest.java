package dev.zonda.tornado;

import static dev.zonda.tornado.Tasks.inParallel;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.zonda.tornado.Tasks.Body;
import java.util.List;
import org.junit.jupiter.api.Test;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;

/** Parallel loops whose counter, bound, step or number of turns is large. */
class LongLoopsTest {
    private static final long MANY = (1L << 31) + 1000;

    private static long[] resultOf(Body<long[], long[]> body) {
        long[] result = new long[3];
        assertEquals(
                List.of(), Tasks.run(body, new long[] {MANY}, result, null, 1).warnings());
        return result;
    }

    private static void refused(String reason, Body<long[], long[]> body) {
        assertEquals(
                "g.t has a @Parallel loop " + reason,
                assertThrows(TornadoBailoutRuntimeException.class, () -> resultOf(body))
                        .getMessage());
    }

    @Test
    void aCounterOrItsBoundMayBeALong() {
        inParallel((a, b) -> {
            long size = a.length;
            for (@Parallel int i = 0; i < size; i++) {
                b[i] += a[i];
            }
            for (@Parallel long i = 0; i < size; i++) {
                a[(int) i] += (int) (i * i * i * i >> 20);
            }
            for (@Parallel long r = 29; r >= 0; r -= 2) {
                for (@Parallel long c = -5_000_000_000L; c <= 5_000_000_000L; c += 1_000_000_000) {
                    b[(int) (r * 11 + c / 1_000_000_000 + 5)] += (int) (c >> r);
                }
            }
        });
    }

    @Test
    void aLoopMayGoToTheEndsOfItsType() {
        inParallel((a, b) -> {
            for (@Parallel int i = Integer.MIN_VALUE; i < 2_000_000_000; i += 100_000_000) {
                b[0] += i >> 8;
            }
            for (@Parallel int i = Integer.MAX_VALUE - 9; i < Integer.MAX_VALUE; i = i + 3) {
                b[1] += i;
            }
            for (@Parallel long i = Long.MAX_VALUE; i > Long.MIN_VALUE + (1L << 56); i -= 1L << 56) {
                b[2] += (int) (i >> 40);
            }
            for (@Parallel long i = Long.MIN_VALUE + 9; i > Long.MIN_VALUE; i--) {
                b[3] += (int) i;
            }
        });
    }

    @Test
    void moreTurnsThanOneLaunchHasEachRunOnce() {
        assertArrayEquals(new long[] {MANY / 2 * (MANY - 1), MANY - 1, 0}, resultOf((size, result) -> {
            for (@Parallel long i = 0; i < size[0]; i++) {
                result[0] += i;
                result[1] = Math.max(result[1], i);
            }
        }));
        assertArrayEquals(new long[] {999, (1L << 30) + 999, MANY - 1}, resultOf((size, result) -> {
            for (@Parallel long i = 0; i < size[0]; i++) {
                if ((i & (1 << 30) - 1) == 999) {
                    result[(int) (i >> 30)] += i;
                }
            }
        }));
        assertArrayEquals(
                new long[] {Integer.MAX_VALUE * (Integer.MAX_VALUE - 1L) / 2 - 500 * 501 / 2, 0, 0},
                resultOf((size, result) -> {
                    for (@Parallel int i = -500; i < Integer.MAX_VALUE; i++) {
                        result[0] += i;
                    }
                }));
    }

    @Test
    void aCounterThatOverflowsIsRefused() {
        refused("whose counter overflows", (size, result) -> {
            for (@Parallel int i = 0; i < size[0]; i++) {
                result[0] += i;
            }
        });
        refused("whose counter overflows", (size, result) -> {
            for (@Parallel int i = 0; i > Integer.MIN_VALUE; i -= 3) {
                result[0] += i;
            }
        });
        refused("whose counter overflows", (size, result) -> {
            for (@Parallel long i = size[0]; i < Long.MAX_VALUE; i += 1L << 60) {
                result[0] += i;
            }
        });
    }

    @Test
    void tooManyTurnsAreRefused() {
        refused("with more than 1099511627776 turns", (size, result) -> {
            for (@Parallel long i = Long.MIN_VALUE; i < size[0]; i++) {
                result[0] += i;
            }
        });
        refused("with more than 2147483647 turns", (size, result) -> {
            for (@Parallel int r = 0; r < 3; r++) {
                for (@Parallel long c = 0; c < size[0]; c++) {
                    result[r] = 1;
                }
            }
        });
    }
}
