package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** A hot kernel is tried with other schedules, and each of its launches still runs once and gives the JVM's bits. */
@Tag("heavy")
class ScheduleSearchTest {
    @TempDir
    Path folder;

    @EachDevice
    void theWinnerIsFoundAndThenRemembered(Device device) throws Exception {
        String first = run(device);
        assertTrue(first.contains("The fastest schedule for"), first);
        String second = run(device);
        assertTrue(second.matches("(?s).*The schedule of .* came from the cache.*"), second);
        assertFalse(second.contains("The fastest schedule for"), second);
    }

    private String run(Device device) throws Exception {
        String cache = "-Dzonda.cache=" + folder.resolve("cache");
        return ChildJvm.run(
                List.of(),
                cache,
                "-Dzonda.log=debug",
                "-Dzonda.schedule=",
                "-Dzonda.tune.once=false",
                Hot.class.getName(),
                device.id());
    }

    static final class Hot {
        private static final int N = 256;
        /** These take long enough for the disk to be asked, since a launch counts only if it takes 50 microseconds. */
        private static final int LEAST_LAUNCHES = 210;

        private static boolean isRemembered() throws IOException {
            Path cache = Path.of(System.getProperty("zonda.cache"));
            try (Stream<Path> files = Files.exists(cache) ? Files.list(cache) : Stream.empty()) {
                for (Path file : files.toList()) {
                    if (Files.readString(file, StandardCharsets.ISO_8859_1).contains(" tile=")) {
                        return true;
                    }
                }
            }
            return false;
        }

        public static void main(String[] arguments) throws IOException {
            Device device = Device.byId(arguments[0]);
            float[] a = new float[N * N];
            for (int i = 0; i < a.length; i++) {
                a[i] = (float) Math.sin(i);
            }
            float[] out = new float[N * N];
            int[] runs = new int[N * N];
            Kernel2D product = (r, c) -> {
                float sum = 0;
                for (int k = 0; k < N; k++) {
                    sum += a[r * N + k] * a[c * N + k];
                }
                out[r * N + c] = sum;
                runs[r * N + c]++;
            };
            for (int i = 0; i < out.length; i++) {
                product.run(i / N, i % N);
            }
            float[] expected = out.clone();
            int[] counts = runs.clone();
            while (counts[0] < LEAST_LAUNCHES || !isRemembered()) {
                Arrays.fill(out, 0);
                device.forEach(N, N, product);
                Arrays.fill(counts, counts[0] + 1);
                assertArrayEquals(expected, out);
                assertArrayEquals(counts, runs);
            }
        }
    }
}
