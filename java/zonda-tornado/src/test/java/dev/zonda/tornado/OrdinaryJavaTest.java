package dev.zonda.tornado;

import static dev.zonda.tornado.Tasks.inParallel;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.KernelCompileException;
import dev.zonda.tornado.Tasks.Body;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Tasks that write fields, catch, recurse, allocate and draw random numbers. */
class OrdinaryJavaTest {
    private static int calls;

    private static final class Cell {
        int value;
        long total;
        int[] history = new int[1];
        Cell next;
    }

    private static Cell[] cells() {
        return IntStream.range(0, 100).mapToObj(i -> new Cell()).toArray(Cell[]::new);
    }

    private static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    private static void sequentially(Body<int[], int[]> body) {
        assertEquals(1, Tasks.agree(body).warnings().size());
    }

    @Test
    void fieldsAreWrittenBeforeInAndAfterLoops() {
        Cell[] cells = cells();
        Cell summary = new Cell();
        calls = 0;
        Body<Cell[], Cell> body = (all, sum) -> {
            sum.value += 3;
            for (@Parallel int i = 0; i < all.length; i++) {
                all[i].value += i * sum.history.length;
            }
            for (@Parallel int i = 0; i < all.length; i++) {
                sum.total += all[i].value;
            }
            calls++;
        };
        Tasks.Outcome outcome = Tasks.run(body, cells, summary, null, 2);
        assertEquals(List.of(), outcome.warnings());
        assertArrayEquals(
                IntStream.range(0, 100).map(i -> 2 * i).toArray(),
                Arrays.stream(cells).mapToInt(cell -> cell.value).toArray());
        assertEquals(List.of(6, 3 * 4950L, 2), List.of(summary.value, summary.total, calls));
    }

    @Test
    void referencesAreNotStoredNorArraysCopiedWithObjects() {
        List<Body<Cell[], Cell>> bodies =
                List.of((all, one) -> all[0].next = one, (all, one) -> all[1].value = all[0].history[0]);
        for (Body<Cell[], Cell> body : bodies) {
            String message = assertThrows(
                            KernelCompileException.class, () -> Tasks.run(body, cells(), new Cell(), null, 1))
                    .getMessage();
            assertTrue(message.contains("TornadoVM task cannot"), message);
        }
    }

    @Test
    void anIterationCatchesItsOwnExceptions() {
        inParallel((a, b) -> {
            int scale;
            try {
                scale = a[a[0] + 2000];
            } catch (ArrayIndexOutOfBoundsException e) {
                scale = 1000;
            }
            for (@Parallel int i = 0; i < a.length; i++) {
                try {
                    if (a[i] == 7) {
                        throw new IllegalStateException();
                    }
                    b[i] += scale / (a[i] % 3);
                } catch (ArithmeticException | IllegalStateException e) {
                    b[i] = -1;
                }
            }
        });
    }

    private static void divide(int[] a, int[] b) {
        for (@Parallel int i = 0; i < a.length; i++) {
            b[i] += 100 / (a[i] - 9);
        }
    }

    @Test
    void aLoopThatAHandlerLeavesIsSequential() {
        sequentially((a, b) -> {
            try {
                divide(a, b);
            } catch (ArithmeticException e) {
                b[1000]++;
            }
        });
        sequentially((a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                try {
                    b[i] += 100 / (a[i] - 9);
                } catch (ArithmeticException e) {
                    break;
                }
            }
            b[1000]++;
        });
    }

    @Test
    void methodsRecurseInLoopsAndBetweenThem() {
        inParallel((a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                b[i] += fibonacci(a[i] % 12);
            }
            int shift = fibonacci(b[3] % 9);
            for (@Parallel int i = 0; i < a.length; i++) {
                b[0] += fibonacci(a[i] % 7) + shift;
            }
        });
    }

    @Test
    void eachIterationHasItsOwnArena() {
        inParallel((a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                int[] scratch = new int[a[i]];
                List<Integer> list = new ArrayList<>();
                for (int j = 0; j < scratch.length; j++) {
                    scratch[j] = j * i;
                    list.add(scratch[j / 2]);
                }
                b[i] += list.get(list.size() - 1);
            }
        });
        sequentially((a, b) -> {
            int[] shared = new int[a[0]];
            for (@Parallel int i = 0; i < a.length; i++) {
                b[i] += shared[i % shared.length]++;
            }
        });
    }

    @Test
    void randomNumbersDifferBetweenIterationsButOneDrawnBeforeThemDoesNot() {
        long[] own = new long[500];
        long[] shared = new long[500];
        Body<long[], long[]> inside = (a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                a[i] = ThreadLocalRandom.current().nextLong();
            }
        };
        assertEquals(List.of(), Tasks.run(inside, own, shared, null, 1).warnings());
        assertEquals(500, Arrays.stream(own).distinct().count());
        Body<long[], long[]> before = (a, b) -> {
            long drawn = ThreadLocalRandom.current().nextLong();
            for (@Parallel int i = 0; i < b.length; i++) {
                b[i] = drawn;
            }
        };
        Tasks.run(before, own, shared, null, 1);
        assertEquals(1, Arrays.stream(shared).distinct().count());
    }
}
