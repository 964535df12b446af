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
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** AMD's Vulkan driver from Mesa, with no hardware. It compiles shaders, and nothing runs. */
class AmdGpuSuite {
    private static final int STEP = Boolean.getBoolean("zonda.stress.long") ? 1 : 12;
    private static final int SUB_GROUP_SIZE_MODE = 35;
    private static final int EXECUTION_MODE = 16;

    @TempDir
    static Path folder;

    @BeforeAll
    static void buildTheStandIn() {
        Command.of("cc", "-Wall", "-Werror", "-shared", "-fPIC", Places.PROJECT.resolve("idle_vulkan.c"))
                .add("-DLOADER=\"" + Mesa.AMD.loader() + "\"", "-o", folder.resolve("idle.so"), "-ldl")
                .run();
    }

    private static Command on(String family, Command java) {
        return Mesa.AMD
                .under(java)
                .env("RADV_FORCE_FAMILY", family)
                .property("zonda.vulkan.loader", folder.resolve("idle.so"))
                .property("zonda.vulkan.pose", "idle");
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
    @ValueSource(strings = {"navi21", "gfx1100"})
    void itTakesTheKernelsOfTheSuite(String family, @TempDir Path copies) throws IOException {
        List<Path> modules = Places.gpuModules(true);
        List<String> chosen = new ArrayList<>();
        for (int index = 0; index < modules.size(); index += STEP) {
            chosen.add(withSubGroupsOf32(modules.get(index), copies).toString());
        }
        on(family, Command.java(Command.program("CompileModules"), Files.write(copies.resolve("list"), chosen)))
                .run()
                .has("tried " + chosen.size())
                .lacks("refused ");
        System.out.println(family + " takes " + chosen.size() + " modules");
    }

    /** The device is not named, since a GPU that only Vulkan reaches is the default. */
    private static List<String> spills(String family, Path modules) {
        return on(family, Command.java(Command.program("ScheduledLoops"), modules))
                .env("RADV_DEBUG=shaderstats")
                .run()
                .has(" team=", " stage=", "Spilled VGPRs: 0")
                .lines("^Spilled VGPRs: [1-9]");
    }

    @Test
    void noScheduleSpillsOnRdna2(@TempDir Path modules) {
        assertEquals(List.of(), spills("navi21", modules));
    }

    /** This version of the compiler uses only half of that GPU's registers. */
    @Test
    void spillsAreSeenOnRdna3(@TempDir Path modules) {
        assertNotEquals(List.of(), spills("gfx1100", modules));
    }
}
