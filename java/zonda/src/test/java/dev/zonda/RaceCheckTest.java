package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.function.Executable;

/** {@code zonda.check=races} finds the conflicts that depend on data. */
@Tag("heavy")
class RaceCheckTest {
    private static final int N = 20_000;

    @EachDevice
    void conflictsAreFoundAsTheKernelRuns(Device device) throws Exception {
        ChildJvm.run(List.of(), "-Dzonda.check=races", Checked.class.getName(), device.id());
    }

    static final class Checked {
        private static void races(String pattern, Executable launch) {
            String message = assertThrows(DataRaceException.class, launch).getMessage();
            assertTrue(message.matches("(?s)" + pattern + ".*"), message);
        }

        public static void main(String[] arguments) {
            Device device = Device.byId(arguments[0]);
            inArrays(device);
            inEitherOfTwoArrays(device);
            inLocalMemory(device);
        }

        private static int addByTurns(int[] first, int[] second, int depth) {
            int below = depth == 0 ? 0 : addByTurns(second, first, depth - 1);
            first[depth] += below;
            return below + 1;
        }

        private static void inEitherOfTwoArrays(Device device) {
            int[] even = new int[3];
            int[] odd = new int[3];
            device.forEach(N, i -> addByTurns(even, odd, 1 + i % 2));
            assertArrayEquals(new int[] {0, N / 2, N}, even);
            assertArrayEquals(new int[] {0, N / 2, 0}, odd);
        }

        private static void inArrays(Device device) {
            int[] places = IntStream.range(0, N).map(i -> i * 7 % N).toArray();
            int[] out = new int[N];
            Kernel1D scatter = i -> out[places[i]] = -1 - i;
            device.forEach(N, scatter);
            assertEquals(-2, out[7]);
            Arrays.fill(out, 0);
            places[N - 1] = 7;
            races(
                    "Iteration (1|19999) writes element 7 of out at RaceCheckTest.java:\\d+, and iteration (1|19999) writes",
                    () -> device.forEach(N, scatter));
            races(
                    "Iteration \\d+ writes element \\d+ of out .* reads",
                    () -> device.forEach(N, i -> out[i] = out[places[i]] + 1));
            int[][] rows = {new int[N], new int[N], null};
            device.forEach(N - 1, i -> rows[i % 2][places[i]] = i + 1);
            rows[2] = rows[1];
            races(
                    "Iteration \\d+ writes element \\d+ of a row of",
                    () -> device.forEach(N - 1, i -> rows[1 + i % 2][places[i / 2]] = -i));
            int[] counts = new int[N + 2];
            races(
                    "Iteration \\d+ updates .* reads",
                    () -> device.forEach(N, i -> {
                        counts[places[i] / 2]++;
                        out[i] = counts[places[i]];
                    }));

            Arrays.fill(counts, 0);
            device.forEach(N, i -> counts[places[i] % 2] += counts[2 + i] = 1);
            assertEquals(N, counts[0] + counts[1]);
            races(
                    "Iteration \\d+ updates element [01] of counts",
                    () -> device.forEach(N, i -> counts[places[i] % 2] += Atomics.add(counts, places[i] & 1, 1)));

            Arrays.fill(counts, 0);
            boolean[] visited = new boolean[N];
            device.forEach(N, i -> {
                counts[places[i] % 2]++;
                out[places[i] / 2] = 5;
                if (!visited[places[i] / 3]) {
                    visited[places[i] / 3] = true;
                }
            });
            assertEquals(N, counts[0] + counts[1]);
            boolean[] any = {false};
            device.forEach(N, i -> {
                any[0] = any[0] || places[i] == 7;
                counts[2] = places[i] % 2 == 0 ? counts[2] + 1 : counts[2];
            });
            assertTrue(any[0]);
            assertEquals(Arrays.stream(places).filter(place -> place % 2 == 0).count(), counts[2]);
            int[] distances = {0, 99, 99};
            device.forEach(2, i -> {
                if (distances[i] + 1 < distances[i + 1]) {
                    distances[i + 1] = distances[i] + 1;
                }
            });
            assertEquals(1, distances[1]);
        }

        private static void inLocalMemory(Device device) {
            int[] out = new int[256];
            Grid grid = Grid.groups(4).ofSize(64);
            races(
                    "Work-item .* writes element \\d+ of a local array .* barrier",
                    () -> device.launch(grid, item -> {
                        int[] shared = item.localInts(64);
                        shared[item.localX()] = item.globalX() + 1;
                        out[item.globalX()] = shared[63 - item.localX()];
                    }));
            device.launch(grid, item -> {
                int[] shared = item.localInts(64);
                shared[item.localX()] = item.globalX();
                item.barrier();
                out[item.globalX()] = shared[63 - item.localX()];
            });
            assertArrayEquals(IntStream.range(0, 256).map(i -> i ^ 63).toArray(), out);
            races(
                    "Work-item .* writes element \\d+ of out",
                    () -> device.launch(grid, item -> out[item.localX()] = -item.globalX()));
        }
    }
}
