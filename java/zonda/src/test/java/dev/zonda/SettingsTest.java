package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Settings are read once, so each test has a JVM of its own. */
@Tag("heavy")
class SettingsTest {
    private static final Map<String, String> BAD = Map.of(
            "zonda.cpu.threads", "0",
            "zonda.cpu.codegen", "sse",
            "zonda.log", "loud",
            "zonda.driver.profile", "tiny",
            "zonda.levelzero.validate", "maybe",
            "zonda.cuda.driver", "no-such-folder/libcuda.so");

    static final class AsTyped {
        public static void main(String[] arguments) {
            Device device = Device.current();
            assertEquals("cpu:0", device.id());
            assertFalse(device.supportsDouble());
            assertEquals(45, device.reduceInt(10, 0, i -> i, Integer::sum));
            Kernel1D kernel = i -> {};
            assertTrue(device.inspect(kernel).deviceCode().contains("cranelift"));
        }
    }

    /** A start that is refused can be tried again. */
    static final class Bad {
        public static void main(String[] arguments) {
            BAD.forEach((name, value) -> {
                System.setProperty(name, value);
                refused(Device::all, name, '"' + value + '"', "it takes");
                System.setProperty(name, " ");
            });
            System.setProperty("zonda.device", "tpu");
            refused(Device::current, "zonda.device", "ZONDA_DEVICE", "This machine has: ", "cpu:0");
        }
    }

    static final class Broken {
        public static void main(String[] arguments) {
            refused(() -> Device.byId("cuda"), "There is no device \"cuda\"", "not-a-driver");
            refused(() -> Device.byId("level-zero"), "zonda.levelzero.loader is none");
        }
    }

    private static void refused(Runnable action, String... phrases) {
        String message =
                assertThrows(IllegalArgumentException.class, action::run).getMessage();
        List.of(phrases).forEach(phrase -> assertTrue(message.contains(phrase), message));
    }

    @Test
    void caseAndSpacesDoNotMatter() throws Exception {
        ChildJvm.run(
                List.of(),
                "-Dzonda.device= CPU ",
                "-Dzonda.cpu.threads= 2",
                "-Dzonda.cpu.codegen=CraneLift ",
                "-Dzonda.driver.profile=SMALL",
                "-Dzonda.levelzero.loader= None",
                "-Dzonda.cache=OFF",
                "-Dzonda.log= Warn",
                AsTyped.class.getName());
    }

    @Test
    void aBadValueNamesItsSetting() throws Exception {
        ChildJvm.run(List.of(), Bad.class.getName());
    }

    @Test
    void aDeviceThatFailedToStartSaysWhy(@TempDir Path folder) throws Exception {
        Path driver = Files.writeString(folder.resolve("not-a-driver"), "text");
        ChildJvm.run(
                List.of(), "-Dzonda.cuda.driver=" + driver, "-Dzonda.levelzero.loader=none", Broken.class.getName());
    }
}
