package dev.zonda.stress;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.KernelCompileException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A JVM ends while its daemon threads are compiling, copying and running kernels. */
class ExitSuite {
    @ParameterizedTest
    @ValueSource(strings = {"return", "exit"})
    @Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void theJvmEndsWithNoComplaint(String how) throws IOException, InterruptedException {
        for (int round = 0; round < Scale.of(2, 10); round++) {
            Process child = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "--enable-native-access=ALL-UNNAMED",
                            "-cp",
                            System.getProperty("java.class.path"),
                            Busy.class.getName(),
                            Device.current().id(),
                            how)
                    .redirectErrorStream(true)
                    .start();
            assertEquals("", new String(child.getInputStream().readAllBytes(), StandardCharsets.UTF_8));
            assertEquals(0, child.waitFor());
        }
    }

    static final class Busy {
        private interface Work {
            void run() throws ReflectiveOperationException;
        }

        private Busy() {}

        public static void main(String[] arguments) throws InterruptedException {
            Device device = Device.byId(arguments[0]);
            FloatTensor matrix = FloatTensor.uniform(device, 1, 512, 512);
            float[] array = new float[1 << 22];
            List<Work> all = List.of(
                    () -> Jobs.plan(device),
                    () -> matrix.matmul(matrix).close(),
                    () -> device.forEach(array.length, i -> array[i] += 1),
                    () -> FreshKernels.runHidden(device));
            CountDownLatch warm = new CountDownLatch(all.size());
            all.forEach(work -> repeat(work, warm));
            warm.await();
            int[] zero = {0};
            repeat(() -> Device.byId("cpu").forEach(1, i -> zero[i] = InterruptSuite.wander(zero[i])), warm);
            Thread.sleep(200);
            if (arguments[1].equals("exit")) {
                System.exit(0);
            }
        }

        private static void repeat(Work work, CountDownLatch warm) {
            Thread thread = new Thread(() -> {
                try {
                    work.run();
                    warm.countDown();
                    while (true) {
                        work.run();
                    }
                } catch (KernelCompileException e) {
                    // A JVM that is ending no longer gives out the bytecode of hidden classes.
                    if (!e.getMessage().contains("the JVM is shutting down")) {
                        throw e;
                    }
                } catch (ReflectiveOperationException e) {
                    throw new IllegalStateException(e);
                }
            });
            thread.setDaemon(true);
            thread.start();
        }
    }
}
