package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.zonda.internal.Native;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** On a GPU, a loop's first launch runs untuned code and its second is tuned. Both give the JVM's bits. */
@Tag("heavy")
class DraftTest {
    private static final int N = 512;

    @EachDevice
    void onlyTheFirstLaunchOfItsKindRunsADraft(Device device) throws Exception {
        boolean hasNone = device.inspect(1, i -> {}).ir().contains("subnormal floats in software");
        boolean isPosed = device.id().startsWith("cpu");
        run(device, (isPosed || !device.isCpu()) && !hasNone, "-Dzonda.driver.profile=" + (isPosed ? "small" : "full"));
    }

    @EachDevice
    void aSettingTurnsDraftsOff(Device device) throws Exception {
        run(device, false, "-Dzonda.driver.profile=" + (device.isCpu() ? "small" : "full"), "-Dzonda.tune.once=true");
    }

    private static void run(Device device, boolean hasDrafts, String... settings) throws Exception {
        List<String> words = new ArrayList<>();
        words.addAll(List.of("-Dzonda.schedule=", "-Dzonda.tune.eagerly=false", "-Dzonda.tune.once=false"));
        words.addAll(List.of(settings));
        words.addAll(List.of(Launches.class.getName(), device.id(), String.valueOf(hasDrafts)));
        ChildJvm.run(List.of(), words.toArray(String[]::new));
    }

    static final class Launches {
        private final float[] in = new float[N * N * 4];
        private final float[] out = new float[N * N * 4];

        private Launches() {
            for (int i = 0; i < in.length; i++) {
                in[i] = (float) Math.sin(i);
            }
        }

        public static void main(String[] arguments) {
            Device device = Device.byId(arguments[0]);
            if (Boolean.parseBoolean(arguments[1])) {
                new Launches().withDrafts(device);
            } else {
                new Launches().withoutDrafts(device);
            }
        }

        private void withDrafts(Device device) {
            assertEquals(List.of(1L, 1L, 0L), compilations(device, N, rowSums(4 * N)));
            // Shorter rows get other tuned code, but have the same draft.
            assertEquals(List.of(0L, 1L, 0L), compilations(device, 4 * N, rowSums(N)));
            assertEquals(List.of(1L, 1L, 0L), compilations(device, in.length, transposition(2 * N)));
            assertEquals(
                    List.of(1L, 1L, 0L),
                    compilations(device, 2 * N, 2 * N, (r, c) -> out[c * 2 * N + r] = in[r * 2 * N + c]));
            // Fast math changes nothing in a kernel that only compares floats.
            assertEquals(List.of(1L, 1L, 0L), compilations(device.with(KernelOption.FAST_MATH), N, positives(4 * N)));

            device.inspect(16 * N, rowSums(N / 4));
            assertEquals(List.of(0L, 0L, 0L), compilations(device, 16 * N, rowSums(N / 4)));
            // One row too many keeps the index checks, in the draft and after it.
            for (int launch = 0; launch < 2; launch++) {
                Throwable thrown =
                        assertThrows(ArrayIndexOutOfBoundsException.class, () -> device.forEach(N + 1, rowSums(4 * N)));
                assertEquals("Index 1048576 out of bounds for length 1048576", thrown.getMessage());
            }
            // These sums are exact, however they are grouped.
            Arrays.fill(in, 0.25f);
            withoutDrafts(device.with(KernelOption.FAST_MATH));
        }

        private void withoutDrafts(Device device) {
            assertEquals(List.of(1L, 0L, 0L), compilations(device, N, rowSums(4 * N)));
        }

        private Kernel1D rowSums(int columns) {
            return row -> {
                float sum = 0;
                for (int column = 0; column < columns; column++) {
                    sum += in[row * columns + column];
                }
                out[row] = sum;
            };
        }

        private Kernel1D positives(int columns) {
            return row -> {
                int count = 0;
                for (int column = 0; column < columns; column++) {
                    count += in[row * columns + column] > 0 ? 1 : 0;
                }
                out[row] = count;
            };
        }

        private Kernel1D transposition(int side) {
            return i -> out[i] = in[i % side * side + i / side];
        }

        private List<Long> compilations(Device device, int count, Kernel1D kernel) {
            return compilations(
                    () -> IntStream.range(0, count).forEach(kernel::run), () -> device.forEach(count, kernel));
        }

        private List<Long> compilations(Device device, int rows, int columns, Kernel2D kernel) {
            return compilations(
                    () -> IntStream.range(0, rows * columns).forEach(i -> kernel.run(i / columns, i % columns)),
                    () -> device.forEach(rows, columns, kernel));
        }

        /** What each of three launches has compiled. */
        private List<Long> compilations(Runnable plain, Runnable launched) {
            Arrays.fill(out, 0);
            plain.run();
            float[] expected = out.clone();
            List<Long> counts = new ArrayList<>();
            for (int launch = 0; launch < 3; launch++) {
                Arrays.fill(out, 0);
                long before = Native.compilations();
                launched.run();
                counts.add(Native.compilations() - before);
                assertArrayEquals(expected, out);
            }
            return counts;
        }
    }
}
