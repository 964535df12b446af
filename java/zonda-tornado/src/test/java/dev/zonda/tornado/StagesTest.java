package dev.zonda.tornado;

import static dev.zonda.tornado.Tasks.inParallel;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.tornado.Tasks.Body;
import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import uk.ac.manchester.tornado.api.annotations.Parallel;

/** Tasks with parallel loops. Each gives plain Java's result, whether or not its loops can run in parallel. */
class StagesTest {
    private static final String SOURCE = """
            public class Fresh implements dev.zonda.tornado.Tasks.Body<int[], int[]> {
                public void apply(int[] a, int[] b) {
                    for (@uk.ac.manchester.tornado.api.annotations.Parallel int i = 0; i < a.length; i++) {
                        b[i] += a[i] * %d;
                    }
                }
            }
            """;

    @TempDir
    Path folder;

    /** For a task whose loops all become launches. */
    private static void withNoLoopLeft(Body<int[], int[]> body) {
        Tasks.Outcome outcome = Tasks.agree(body);
        assertEquals(List.of(), outcome.warnings());
        assertFalse(outcome.code().contains("OpPhi"), outcome.code());
    }

    private static void sequentially(String reason, Body<int[], int[]> body) {
        Tasks.Outcome outcome = Tasks.agree(body);
        assertEquals(1, outcome.warnings().size());
        assertTrue(
                outcome.warnings().get(0).matches("The task g.t has .*" + reason + ".*"), outcome.warnings()::toString);
        assertTrue(outcome.code().contains("OpPhi"), outcome.code());
    }

    @Test
    void loopsOfOneToThreeDimensionsWithAnyStep() {
        withNoLoopLeft((a, b) -> {
            for (@Parallel int i = 999; i >= 5; i -= 3) {
                b[i] += i;
            }
        });
        inParallel((a, b) -> {
            for (@Parallel int p = 0; p < 7; p++) {
                for (@Parallel int r = 1; r <= 10; r += 2) {
                    for (@Parallel int c = 0; c < 13; c++) {
                        b[(p * 11 + r) * 13 + c] += p - r * c;
                    }
                }
            }
        });
        inParallel((a, b) -> {
            for (@Parallel int i = a.length; i < b.length; i++) {
                b[i] = 0;
            }
        });
    }

    @Test
    void aStepCountsHoweverItIsWritten() {
        withNoLoopLeft((a, b) -> {
            int step = 3;
            for (@Parallel int i = 1; 900 > i; i = step + i) {
                b[i] += i;
            }
        });
        sequentially("", (a, b) -> {
            for (@Parallel int i = 0; i < 900; i += 1 + (a[i] & 1)) {
                b[i] += i;
            }
        });
    }

    @Test
    void codeRoundLoopsRunsOnceAndInOrder() {
        inParallel((a, b) -> {
            int first = a[0] % 50;
            b[1]++;
            for (@Parallel int i = 0; i < first * 10; i++) {
                a[i] += first;
            }
            b[2] += a[0];
            for (@Parallel int i = 3; i < a.length; i++) {
                b[i] = a[a.length - i] + b[2];
            }
            a[0] = b[1000];
        });
    }

    @Test
    void aConditionHoldsThoughItsLoopChangesWhatItRead() {
        inParallel((a, b) -> {
            if (a[0] > 0) {
                for (@Parallel int i = 0; i < a.length; i++) {
                    a[i] = -a[i];
                }
                b[0]++;
            }
            b[1] += b[a[0] < 0 ? 2 : 3];
        });
    }

    @Test
    void aCheckThatHasPassedIsNotMadeAgainOnNewValues() {
        inParallel((a, b) -> {
            b[0] += 1000 / a[0] + b[a[1] % 1000];
            for (@Parallel int i = 0; i < a.length; i++) {
                a[i] = -i;
            }
            for (@Parallel int i = 0; i < a.length; i++) {
                a[i] = 1 - a[i];
            }
        });
    }

    @Test
    void whatASequentialLoopFoundIsKeptForTheLoopsAfterIt() {
        inParallel((a, b) -> {
            float mean = 0;
            long hash = 1;
            int[] larger = a;
            for (int k = 0; k < a.length && a[k] + b[k] != 97; k++) {
                mean += a[k] / 64f;
                hash = hash * 31 + b[k]--;
            }
            if (hash > 0) {
                larger = b;
            }
            for (@Parallel int i = 0; i < a.length; i++) {
                larger[i] += (int) mean + (int) (hash >> 58);
            }
        });
    }

    @Test
    void aLongLoopThatFillsAnArrayOfTheTaskKeepsLaterLoopsSequential() {
        sequentially("dependences", (a, b) -> {
            int[] own = new int[32];
            for (int k = 0; k < own.length; k++) {
                own[k] = a[k];
            }
            for (@Parallel int i = 0; i < a.length; i++) {
                a[i] += own[i & 31];
            }
        });
    }

    private static void addAll(int[] from, int[] to) {
        for (@Parallel int i = 1; i < from.length; i++) {
            to[i] += from[i];
        }
    }

    @Test
    void aLoopOnTheWayToAThrowDoesNotUpsetTheOthers() {
        inParallel((a, b) -> {
            addAll(a, b);
            addAll(b, a);
        });
        Body<int[], int[]> body = (a, b) -> {
            if (a[0] == 0) {
                addAll(a, b);
                throw new IllegalStateException(Arrays.toString(a));
            }
            addAll(b, a);
        };
        Tasks.agree(body);
        assertThrows(IllegalStateException.class, () -> Tasks.run(body, new int[9], new int[9], null, 1));
    }

    @Test
    void anInnerLoopThatCannotBeLaunchedRunsInItsIteration() {
        inParallel((a, b) -> {
            for (@Parallel int r = 0; r < 30; r++) {
                for (@Parallel int c = 0; c <= r; c++) {
                    b[r * 30 + c]--;
                }
                a[r]++;
            }
        });
    }

    @Test
    void reductionsKeepTheirStartingValue() {
        inParallel((a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                b[0] += a[i];
                b[1] = Math.max(b[1], a[i] * i);
                if (a[i] > 10) {
                    b[2] ^= i;
                }
                a[i] -= 7;
            }
        });
    }

    @Test
    void aReductionMayTakeSeveralTermsAtOnce() {
        inParallel((a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                b[0] = b[0] + a[i] + i;
                b[1] = Math.max(Math.max(b[1], a[i]), i);
            }
        });
        sequentially("dependences", (a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                b[0] = (b[0] + a[i]) * i;
            }
        });
        sequentially("dependences", (a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                b[0] = b[0] + a[i] + b[0];
            }
        });
    }

    @Test
    void aLongSumOfFloatsStaysAccurate() {
        float[] values = new float[1 << 22];
        Arrays.fill(values, 0.1f);
        float[] total = {0};
        Body<float[], float[]> sum = (a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                b[0] += a[i];
            }
        };
        Tasks.run(sum, values, total, null, 1);
        assertEquals(1, total[0] / (0.1 * values.length), 1e-6);
    }

    @Test
    void reductionsSeeWhatTheirIterationWrote() {
        inParallel((a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                a[i] *= 3;
                b[0] += a[i];
            }
        });
        sequentially("dependences", (a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                a[i] *= 3;
                b[0] += a[i];
                b[1] ^= a[i];
            }
        });
    }

    @Test
    void loopsWhoseIterationsDependOnEachOtherStaySequentialAndSaySo() {
        sequentially("dependences", (a, b) -> {
            int total = 0;
            for (@Parallel int i = 0; i < a.length; i++) {
                total += a[i];
                b[i] = total;
            }
        });
        sequentially("dependences", (a, b) -> {
            for (@Parallel int i = 1; i < a.length; i++) {
                b[0] = b[0] * 3 + a[i];
            }
        });
        sequentially("form", (a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                if (a[i] == 49) {
                    break;
                }
                b[i]++;
            }
        });
    }

    @Test
    void anAtomicIntegerCountsEveryIteration() {
        AtomicInteger count = new AtomicInteger(5);
        Body<AtomicInteger, int[]> body = (counter, a) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                counter.incrementAndGet();
            }
        };
        Tasks.run(body, count, new int[10_007], null, 2);
        assertEquals(5 + 2 * 10_007, count.get());
    }

    @Test
    void aFaultIsJavas() {
        Body<int[], int[]> body = (a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                b[i] = a[i];
            }
        };
        assertThrows(ArrayIndexOutOfBoundsException.class, () -> Tasks.run(body, new int[9], new int[8], null, 1));
    }

    @Test
    void codeThatWritesNothingStillThrows() {
        Body<int[], int[]> alone = (a, b) -> {
            if (a[0] == 0) {
                throw new IllegalStateException();
            }
        };
        assertThrows(IllegalStateException.class, () -> Tasks.run(alone, new int[1], new int[1], null, 1));
        Body<int[], int[]> afterALoop = (a, b) -> {
            for (@Parallel int i = 0; i < a.length; i++) {
                a[i]++;
            }
            if (a[3] == 2) {
                throw new IllegalStateException();
            }
        };
        Tasks.run(afterALoop, new int[9], new int[1], null, 1);
        assertThrows(IllegalStateException.class, () -> Tasks.run(afterALoop, new int[9], new int[1], null, 2));
        Body<int[], int[]> beforeALoop = (a, b) -> {
            if (a[3] == 1) {
                throw new IllegalStateException();
            }
            for (@Parallel int i = 0; i < a.length; i++) {
                a[i]++;
            }
        };
        assertThrows(IllegalStateException.class, () -> Tasks.run(beforeALoop, new int[9], new int[1], null, 2));
    }

    private URLClassLoader compile(int factor) throws IOException {
        return Tasks.compile(folder, Map.of("Fresh", SOURCE.formatted(factor)));
    }

    /** So is every class of a program that is run straight after javac, as far as the JVM's start can be told. */
    @Test
    void aClassFileThatIsNewerThanTheJvmKeepsItsAnnotations() throws Exception {
        try (URLClassLoader loader = compile(2)) {
            Tasks.Outcome outcome = Tasks.agree(Tasks.load(loader, "Fresh"));
            assertEquals(List.of(), outcome.warnings());
            assertFalse(outcome.code().contains("OpPhi"), outcome.code());
        }
    }

    @Test
    void theAnnotationsOfAnotherVersionAreNotUsed() throws Exception {
        try (URLClassLoader loader = compile(2)) {
            Body<int[], int[]> loaded = Tasks.load(loader, "Fresh");
            compile(3).close();
            sequentially("class file is missing or has changed", loaded);
        }
    }
}
