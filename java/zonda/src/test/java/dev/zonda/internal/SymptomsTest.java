package dev.zonda.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Diagnostics.Finding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each case is a machine made of files. */
class SymptomsTest {
    private static final String LOADER = "Intel's Level Zero loader";
    private static final List<String> ABSENT = List.of("absent", LOADER, "libze_loader.so.1", "");

    @TempDir
    Path root;

    private final List<List<String>> rows = new ArrayList<>();
    private final Map<String, String> environment = new HashMap<>();
    private boolean mayOpen = true;

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
    }

    private List<Finding> findings() {
        return new Symptoms(new Facts(rows), environment, root, file -> mayOpen).findings();
    }

    private String summary() {
        return findings().stream().map(it -> it.severity() + " " + it.code()).collect(Collectors.joining(", "));
    }

    @Test
    void aMissingLoaderIsAProblemOnlyBesideAnIntelGpu() throws IOException {
        rows.add(ABSENT);
        assertEquals("NOTE no-loader", summary());
        write("sys/class/drm/card0/device/vendor", "0x8086\n");
        assertEquals("PROBLEM no-loader, PROBLEM no-render-node", summary());
    }

    @Test
    void aGpuNeedsADriverAndPermission() throws IOException {
        write("sys/class/drm/card0/device/vendor", "0x8086\n");
        write("dev/dri/renderD128", "");
        rows.addAll(List.of(ABSENT, List.of("loader", "/usr/local/lib/libze_loader.so.1")));
        mayOpen = false;
        assertEquals("PROBLEM no-driver, PROBLEM no-permission", summary());
        mayOpen = true;
        rows.add(List.of("driver", "level-zero", "Intel's", "1.3", "1.3"));
        assertEquals("", summary());
    }

    @Test
    void anAmdGpuNeedsItsOwnVulkanDriver() throws IOException {
        write("sys/class/drm/card0/device/vendor", "0x1002\n");
        rows.add(List.of("driver", "vulkan", "Zonda's vulkan engine", "llvmpipe Mesa 22.3.6", "1.10"));
        assertEquals("PROBLEM no-vulkan", summary());
        rows.set(0, List.of("driver", "vulkan", "Zonda's vulkan engine", "radv Mesa 22.3.6", "1.10"));
        assertEquals("", summary());
    }

    @Test
    void anOldLibstdcxxIsNamed() {
        rows.add(List.of(
                "unusable", LOADER, "/opt/libze_loader.so.1", "libstdc++.so.6: version `CXXABI_1.3.15' not found"));
        assertEquals("PROBLEM old-libstdc++", summary());
        assertTrue(findings().get(0).message().contains("CXXABI_1.3.15"));
    }

    @Test
    void twoMappingsOfOneFileAreOneCopy() throws IOException {
        String first = "7f00-7f01 r-xp 0 08:01 1  /usr/lib/libze_loader.so.1.8\n";
        write("proc/self/maps", first + first);
        assertEquals("", summary());
        write("proc/self/maps", first + "7f02-7f03 r-xp 0 08:01 2  /my libraries/libze_loader.so.1.29\n");
        assertEquals("PROBLEM two-copies", summary());
        assertTrue(findings().get(0).message().contains("/my libraries/libze_loader.so.1.29"));
    }

    @Test
    void variablesThatHideDevicesAreNamedWithWhatTheyHide() throws IOException {
        write("etc/OpenCL/vendors/intel.icd", "");
        environment.putAll(Map.of("OCL_ICD_VENDORS", "/opt/pocl", "ZE_AFFINITY_MASK", "1", "HOME", "/"));
        assertEquals("NOTE device-filter, NOTE device-filter", summary());
        assertTrue(findings().get(0).message().contains("intel.icd"));
    }

    @Test
    void jsonKeepsAnyTextAsText() {
        assertEquals("[\n  \"a\\\"\\\\\\u000a\\u00e9\",\n  [],\n  1\n]", Json.of(List.of("a\"\\\né", List.of(), 1)));
    }
}
