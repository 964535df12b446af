package dev.zonda.conformance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Other people's validators, over the modules of the JUnit suite and over our own structures. */
class ValidatorsSuite {
    @TempDir
    Path folder;

    @Test
    void eachModulePassesSpirvVal() {
        List<Path> modules = Places.modules(Places.MODULES);
        modules.parallelStream()
                .forEach(module -> Command.of("spirv-val", "--target-env", "spv1.2", module)
                        .run());
        System.out.println(modules.size() + " modules pass spirv-val");
    }

    /** They are the layouts against Intel's headers, spirv-val over the writer's kernels, and ptxas. */
    @Test
    void theRustTestsThatNeedOutsideToolsPass() throws IOException {
        Path list = Files.write(
                folder.resolve("modules"),
                Places.gpuModules(true).stream().map(Path::toString).toList());
        // For the whole workspace, so that what `check` compiled is used again.
        Command.of("cargo", "test", "--locked", "--workspace", "--tests", "--", "--ignored")
                .in(Places.ROOT)
                .env("ZONDA_TEST_MODULES", list)
                .env("C_INCLUDE_PATH", Places.tool("level-zero-headers/usr/include"))
                .env("PATH", System.getenv("PATH") + ":" + Places.tool("ptxas/nvidia/cu13/bin"))
                .run()
                .has(
                        "layouts_are_those_of_the_headers ... ok",
                        "modules_are_valid ... ok",
                        "shaders_are_valid ... ok",
                        "ptxas_accepts_each_product_of_matrices ... ok",
                        "ptxas_accepts_hoppers_blocks ... ok",
                        "ptxas_accepts_the_listed_modules ... ok");
    }
}
