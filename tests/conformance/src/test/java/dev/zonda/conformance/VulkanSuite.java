package dev.zonda.conformance;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The Vulkan engine, on the driver that needs no GPU. Its compiler is slow, so the short form takes few tests. */
class VulkanSuite {
    private static final boolean LONG = Boolean.getBoolean("zonda.stress.long");
    private static final String SOME = ".*\\.(ControlFlow|Groups|Faults|LevelZero|Plan|Arithmetic)Test";

    private static Command.Output silent(Mesa driver, Command java) {
        return driver.validated(java)
                .allowing(LONG ? 240 : 20)
                .run()
                .has("Insert instance layer \"VK_LAYER_KHRONOS_validation\"")
                .lacks("Validation Error", "Validation Warning");
    }

    @ParameterizedTest
    @EnumSource(names = {"LAVAPIPE_22", "LAVAPIPE_26"})
    void theSuitePasses(Mesa driver) {
        Command suite = Command.suite(LONG ? Suites.ALL : SOME, "vulkan");
        silent(driver, suite.property("conformance.whole", LONG)).counted("On " + driver);
    }

    /** These use a loop's loads after it, or have operands that the driver works out to be zero. */
    @ParameterizedTest
    @ValueSource(ints = {231, 514, 593, 651})
    void kernelsThatTheOlderDriverWouldSpoilAreRight(int seed) {
        Command kernel = Command.of(Places.JAVA, "-XX:TieredStopAtLevel=1", "-cp", Places.BUNDLE + "/*")
                .add("dev.zonda.kernel.random.RandomKernels", "run", 1, seed, "vulkan");
        Mesa.LAVAPIPE_22.under(kernel).run().has("1 equal");
    }

    @Test
    void arithmeticIsExactWithMoltenVksFeaturesAndPoorEstimates() {
        Command suite =
                Command.suite(LONG ? ".*\\.(Arithmetic|Rounding|RandomKernels)Test" : ".*\\.ArithmeticTest", "vulkan");
        silent(Mesa.LAVAPIPE_26, suite.property("zonda.vulkan.pose", "moltenvk,inexact"))
                .counted("As MoltenVK");
    }

    @Test
    void anIntegratedGpuWorksOnHostMemory() {
        Command suite = Command.suite(LONG ? Suites.ALL : ".*\\.(Arrays|Updates)Test", "vulkan");
        silent(Mesa.LAVAPIPE_26, suite.property("zonda.vulkan.pose", "integrated"))
                .counted("As an integrated GPU");
    }

    private static Command.Output multiply(String pose) {
        Command products = Command.of(Places.JAVA, "-XX:TieredStopAtLevel=1", "-cp", Places.BUNDLE + "/*")
                .add("-Dzonda.vulkan.pose=" + pose, "-Dzonda.schedule=tile=4x2", "-Dzonda.tune.eagerly=true")
                .add("dev.zonda.MatrixUnitsTest$OnVulkan");
        return silent(Mesa.LAVAPIPE_26, products);
    }

    @Test
    void narrowProductsUseCooperativeMatrices() {
        multiply("matrices").has("cooperative: true").lacks("are not as Zonda expects");
    }

    @Test
    void cooperativeMatricesInOtherPlacesAreLeftUnused() {
        multiply("misplaced").has("cooperative: false", "are not as Zonda expects");
    }

    @Test
    void aSoftwareDeviceIsListedButNeverChosen() {
        Mesa.LAVAPIPE_26
                .under(Command.of(Places.JAVA, "-jar", Places.CLI, "doctor"))
                .run()
                .has("A kernel on vulkan:0 gives the right result", "A gemm on vulkan:0 gives the right result");
        Mesa.LAVAPIPE_26.under(Command.java(Command.program("Saxpy"))).run().has("on cpu:0");
        Mesa.LAVAPIPE_26
                .under(Command.java("-Dzonda.device=gpu", Command.program("Saxpy")))
                .run(1)
                .has("There is no device \"gpu\"", "vulkan:0");
    }

    @Test
    void aSecondProcessFindsItsPipelinesOnDisk(@TempDir Path folder) {
        Command saxpy = Mesa.LAVAPIPE_26
                .under(Command.java("-Dzonda.device=vulkan", "-Dzonda.log=debug", Command.program("Saxpy")))
                .env("ZONDA_CACHE", folder.resolve("kernels"));
        saxpy.run().has("on vulkan:0 is right").lacks("came from the cache");
        saxpy.run().has("on vulkan:0 is right", "came from the cache");
    }
}
