package dev.zonda.kernel.sharing;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.DataRaceException;
import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.FloatTensor;
import dev.zonda.Kernel1D;
import dev.zonda.Kernel2D;
import dev.zonda.KernelOption;
import dev.zonda.TaskGraph;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.function.Executable;

/** A conflict that follows from a launch's numbers is thrown before the launch, and nothing else is. */
class RacesTest {
    private static final int N = 1000;
    private static final int SIDE = 30;

    private final int[] x = new Random(1).ints(N, 1, 200).toArray();
    private final int[] a = new Random(2).ints(2 * N, 1, 200).toArray();

    private String races(Executable launch) {
        int[] before = a.clone();
        String message = assertThrows(DataRaceException.class, launch).getMessage();
        assertArrayEquals(before, a);
        return message;
    }

    private void agrees(Device device, Function<int[], Kernel1D> kernel) {
        int[] expected = a.clone();
        IntStream.range(0, N).forEach(kernel.apply(expected)::run);
        device.forEach(N, kernel.apply(a));
        assertArrayEquals(expected, a);
    }

    private void agreesOnSquare(Device device, Function<int[], Kernel2D> kernel) {
        int[] expected = a.clone();
        IntStream.range(0, SIDE * SIDE).forEach(i -> kernel.apply(expected).run(i / SIDE, i % SIDE));
        device.forEach(SIDE, SIDE, kernel.apply(a));
        assertArrayEquals(expected, a);
    }

    @EachDevice
    void theMessageNamesTheIterationsTheElementAndTheLines(Device device) {
        int line = new Throwable().getStackTrace()[0].getLineNumber();
        String message = races(() -> device.forEach(2, i -> {
            int previous = a[i];
            a[i + 1] += previous;
        }));
        String expected = "Iteration 0 writes element 1 of a at RacesTest.java:%d, and iteration 1 reads it at"
                + " RacesTest.java:%d.";
        assertTrue(message.startsWith(expected.formatted(line + 3, line + 2)) && message.contains("Hint: "), message);
    }

    @EachDevice
    void changesWhoseOrderMattersThrow(Device device) {
        boolean[] flag = {false};
        races(() -> device.forEach(N, i -> flag[0] = x[i] < 60 ? flag[0] || i % 2 == 1 : flag[0] && i % 3 != 0));
        races(() -> device.forEach(N, i -> flag[0] = !flag[0] || i % 2 == 0));
        byte[] state = {5};
        races(() -> device.forEach(N, i -> state[0] = (byte) (state[0] == 5 && x[i] > 9 ? i & 1 : state[0])));
        races(() ->
                device.forEach(N, i -> state[0] = (byte) (state[0] > 0 && state[0] != 1 ? (i > 7 ? 1 : 0) : state[0])));
        races(() -> device.forEach(N, i -> {
            flag[0] = flag[0] || i % 2 == 0;
            flag[0] = flag[0] && i % 3 == 0;
        }));
        races(() -> device.forEach(N, i -> {
            a[0] = x[i] > 9 ? a[0] + i : a[0];
            a[0] = x[i] > 9 ? a[0] * 3 : a[0];
        }));
    }

    @EachDevice
    void aTestThatIsOutByOneThrows(Device device) {
        for (int size : new int[] {7, 101, 333}) {
            races(() -> device.forEach(N, i -> {
                if (i <= size) {
                    a[i % size] = i;
                }
            }));
            agrees(device, out -> i -> {
                if (i < size) {
                    out[i % size] = i;
                }
            });
        }
    }

    @EachDevice
    void recurrencesAndShiftsThrow(Device device) {
        races(() -> device.forEach(N, i -> a[i + 1] += a[i]));
        races(() -> device.forEach(N, i -> a[i] = a[i + 337]));
        races(() -> device.forEach(N, i -> a[i] = a[N - 1 - i]));
        races(() -> device.forEach(N, i -> a[2 * i] = a[i] + 1));
        races(() -> device.forEach(N, i -> a[i + 1] = Math.max(a[i + 1], a[i])));
        races(() -> device.forEach(N, i -> a[0] = a[0] * 31 + x[i]));
        races(() -> device.forEachLong(N, i -> a[(int) i % 100] = (int) i));
        races(() -> device.forEach(N, i -> a[i] /= a[0]));
        races(() -> device.forEach(N, i -> {
            if (i == 0) {
                a[123] = 5;
            }
            a[i / 3] += i;
        }));
        races(() -> device.forEach(N, i -> a[0] = x[i] > 100 ? 2 * a[0] + 1 : a[0]));
        races(() -> device.forEach(N, i -> a[0] = x[i] > a[0] ? a[0] + i : a[0]));
    }

    @EachDevice
    void aStencilOrATransposeInPlaceThrows(Device device) {
        races(() -> device.forEach(SIDE, SIDE, (i, j) -> a[i * SIDE + j] = a[j * SIDE + i]));
        races(() -> device.forEach(SIDE, SIDE, (i, j) -> a[i * (SIDE - 1) + j] = i));
        float[][] grid = new float[SIDE][SIDE];
        String message = races(() -> device.forEach(SIDE, SIDE, (i, j) -> {
            if (i > 0 && i < SIDE - 1) {
                grid[i][j] = (grid[i - 1][j] + grid[i + 1][j]) / 2;
            }
        }));
        assertTrue(message.matches("(?s)Iteration \\(\\d+, \\d+\\) writes element \\d+ of a row of .*"), message);
        races(() -> device.forEach(SIDE - 1, i -> {
            for (int j = 0; j < grid[i].length; j++) {
                grid[i + 1][j] += grid[i][j];
            }
        }));
        try (FloatTensor t = FloatTensor.zeros(device, N)) {
            assertTrue(races(() -> device.forEach(N - 1, i -> t.set(i, t.get(i + 1))))
                    .contains(" of a tensor "));
        }
    }

    @EachDevice
    void sharedScratchThrows(Device device) {
        int[] scratch = new int[40];
        races(() -> device.forEach(N, i -> {
            for (int k = 0; k < scratch.length; k++) {
                scratch[k] = x[i] * k;
            }
            for (int value : scratch) {
                a[i] += value;
            }
        }));
    }

    @EachDevice
    void anUpdateThatIsAlsoReadOrMixedThrows(Device device) {
        int[] total = new int[2];
        races(() -> device.forEach(N, i -> {
            total[0] += x[i];
            a[i] = total[0];
        }));
        races(() -> device.forEach(N, i -> a[total[0]++] = i));
        races(() -> device.forEach(N, i -> {
            total[0] += x[i];
            total[0] *= 3;
        }));
        String message = races(() -> device.forEach(N, i -> {
            if (x[i] > total[0]) {
                total[0] = x[i];
                a[0] = i;
            }
        }));
        assertTrue(message.contains("reduce"), message);
    }

    @EachDevice
    void theLaunchsNumbersAndArraysDecide(Device device) {
        for (int distance : new int[] {N, N - 1, 0, 1}) {
            Function<int[], Kernel1D> copy = array -> i -> array[i + distance] = array[i] + 1;
            if (distance % N == 0) {
                agrees(device, copy);
            } else {
                races(() -> device.forEach(N, copy.apply(a)));
            }
        }
        Function<int[], Kernel1D> shift = from -> i -> a[i] = from[i + 1];
        device.forEach(N - 1, shift.apply(x));
        races(() -> device.forEach(N - 1, shift.apply(a)));
        races(() -> new TaskGraph()
                .forEach("clear", N, i -> a[i] = 0)
                .forEach("shift", N, shift.apply(a))
                .compile(device)
                .run());
        device.with(KernelOption.UNCHECKED).forEach(N, shift.apply(a));
    }

    @EachDevice
    void patternsThatKeepApartRun(Device device) {
        agrees(device, v -> i -> {
            if (i % 2 == 1) {
                v[i] = v[i - 1] + v[i + 1];
            }
        });
        agrees(device, v -> i -> {
            int sum = v[Math.max(i - 1, 0)] + v[i + 1];
            v[i] = i % 2 == 1 ? sum : v[i];
        });
        agrees(device, v -> i -> {
            int other = i ^ 8;
            if (other > i && other < N) {
                int kept = v[i];
                v[i] = v[other];
                v[other] = kept;
            }
        });
        agreesOnSquare(device, v -> (i, j) -> {
            if ((i + j & 1) == 0 && i > 0 && j > 0) {
                v[i * SIDE + j] += v[(i - 1) * SIDE + j] + v[i * SIDE + j - 1];
            }
        });
    }

    @EachDevice
    void writesThatChangeNothingForOthersRun(Device device) {
        agrees(device, v -> i -> v[0] = 7);
        agrees(device, v -> i -> v[i / 2] = x[i / 2]);
        agrees(device, v -> i -> {
            v[N] = 5;
            v[i] = v[N];
        });
        agreesOnSquare(device, v -> (i, j) -> {
            v[i * SIDE + j] = x[i] * x[j];
            v[j * SIDE + i] = x[i] * x[j];
        });
        device.forEach(SIDE, SIDE, (i, j) -> a[i * SIDE + j] = a[j * SIDE + i] = (int) Math.hypot(x[i] - x[j], 0));
        assertEquals(Math.abs(x[1] - x[0]), a[1]);
        Arrays.setAll(a, i -> i % 97);
        agreesOnSquare(
                device, v -> (i, j) -> v[i * SIDE + j] = Math.min(v[i * SIDE + j], v[i * SIDE + 4] + v[4 * SIDE + j]));
    }

    @EachDevice
    void aSearchImprovesOnWhatOthersHaveFound(Device device) {
        int[] distances = new int[100];
        Arrays.fill(distances, 1, 100, 1_000_000);
        for (int round = 0; round < 100; round++) {
            device.forEach(99, i -> {
                if (distances[i] + 2 < distances[i + 1]) {
                    distances[i + 1] = distances[i] + 2;
                }
            });
        }
        assertEquals(198, distances[99]);
    }

    @EachDevice
    void aSearchMarksWhatItVisits(Device device) {
        int[] levels = new int[N];
        boolean[] grew = {true};
        levels[500] = 1;
        for (int step = 1; grew[0]; step++) {
            int level = step;
            grew[0] = false;
            device.forEach(N, i -> {
                for (int side = -1; side <= 1 && levels[i] == level; side += 2) {
                    int next = (i + side * 10 + N) % N;
                    if (levels[next] == 0) {
                        levels[next] = level + 1;
                        grew[0] = true;
                    }
                }
            });
        }
        assertEquals(51, levels[0]);
    }
}
