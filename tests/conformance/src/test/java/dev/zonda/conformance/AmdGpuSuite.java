package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** AMD's Vulkan driver from Mesa, with no hardware. It compiles shaders, and nothing runs. */
class AmdGpuSuite {
    private static final int STEP = Boolean.getBoolean("zonda.stress.long") ? 1 : 12;
    private static final int SUB_GROUP_SIZE_MODE = 35;
    private static final int EXECUTION_MODE = 16;
    private static final String SPILLS = "^Spilled [SV]GPRs: [1-9]";

    /** The driver needs a newer C library than Debian 12's, so the JVM starts with that one. */
    private static Command on(String gpu, String program, Object argument, String... settings) {
        Path libraries = Places.tool("mesa-current/usr/lib/x86_64-linux-gnu");
        Path jdk = Places.JAVA.getParent().resolveSibling("lib");
        return Command.of(libraries.resolve("ld-linux-x86-64.so.2"), "--library-path", jdk + ":" + libraries)
                .add("--preload", libraries.resolve("libamdgpu_noop_drm_shim.so"), Places.JAVA, List.of(settings))
                .add("-Dzonda.vulkan.loader=" + libraries.resolve("libvulkan.so.1"), "-Dzonda.vulkan.pose=idle")
                .add("-cp", Places.classPath(Places.API, Places.NATIVES, Places.PROGRAMS))
                .add(Command.program(program), argument)
                .env("VK_DRIVER_FILES", Places.tool("mesa-current/usr/share/vulkan/icd.d/radeon_icd.json"))
                .env("AMDGPU_GPU_ID", gpu)
                .env("ZONDA_CACHE=off MESA_SHADER_CACHE_DISABLE=true");
    }

    /** The modules were made for Intel's sub-groups, and are only compiled here. */
    private static Path withSubGroupsOf32(Path module, Path into) throws IOException {
        byte[] bytes = Files.readAllBytes(module);
        IntBuffer words = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
        for (int at = 5; at < words.limit(); at += words.get(at) >>> 16) {
            if ((words.get(at) & 0xffff) == EXECUTION_MODE && words.get(at + 2) == SUB_GROUP_SIZE_MODE) {
                words.put(at + 3, 32);
            }
        }
        return Files.write(into.resolve(module.getFileName()), bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"navi21", "navi31"})
    void itTakesTheKernelsOfTheSuite(String gpu, @TempDir Path copies) throws IOException {
        List<Path> modules = Places.gpuModules(true);
        List<String> chosen = new ArrayList<>();
        for (int index = 0; index < modules.size(); index += STEP) {
            chosen.add(withSubGroupsOf32(modules.get(index), copies).toString());
        }
        on(gpu, "CompileModules", Files.write(copies.resolve("list"), chosen))
                .run()
                .has("tried " + chosen.size())
                .lacks("refused ");
        System.out.println(gpu + " takes " + chosen.size() + " modules");
    }

    /** The device is not named, since a GPU that only Vulkan reaches is the default. */
    @ParameterizedTest
    @ValueSource(strings = {"navi21", "navi31"})
    void noScheduleSpills(String gpu, @TempDir Path modules) {
        Command.Output output =
                on(gpu, "ScheduledLoops", modules).env("RADV_DEBUG=shaderstats").run();
        assertEquals(
                List.of(),
                output.has(" team=", " keep=", " stage=", "Spilled VGPRs: 0").lines(SPILLS));
    }

    private static List<String> spillsOfProducts(Path modules, String setting) {
        Command products = on("navi21", "NarrowProducts", modules, setting);
        return products.env("RADV_DEBUG=shaderstats").run().has(" stage=").lines(SPILLS);
    }

    @Test
    void largeProductsSpillOnlyInATileThatIsForced(@TempDir Path modules) {
        assertEquals(List.of(), spillsOfProducts(modules, "-Dside=4096"));
        assertNotEquals(List.of(), spillsOfProducts(modules, "-Dzonda.schedule=tile=16x8"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"navi31", "gfx1201"})
    void narrowProductsUseTheMatrixUnits(String gpu, @TempDir Path modules) {
        Command.Output output = on(gpu, "NarrowProducts", modules)
                .env("RADV_DEBUG=shaders,shaderstats")
                .run()
                .has("v_wmma_f32_16x16x16_f16", "v_wmma_i32_16x16x16_iu8");
        assertEquals(2, output.lines("^(halves|bytes): .* matrix=").size());
        assertEquals(List.of(), output.lines(SPILLS));
    }
}
