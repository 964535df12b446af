package dev.zonda.conformance;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The OpenCL engine and its providers, on the two CPU runtimes that take SPIR-V. */
class OpenClSuite {
    enum Driver {
        POCL("pocl-7.1/etc/OpenCL/vendors"),
        INTEL("oneapi-2026/lib/libintelocl.so");

        private final String vendors;

        Driver(String vendors) {
            this.vendors = vendors;
        }

        Command run(Command java) {
            return java.env("OCL_ICD_VENDORS", Places.tool(vendors))
                    .env("POCL_CACHE_DIR", Places.scratch("pocl"))
                    .env("MKLROOT", Places.tool("oneapi-2026"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void theSuitePasses(Driver driver) {
        driver.run(Command.suite(driver == Driver.POCL ? Suites.KERNELS_AND_CALLS : Suites.ALL, "opencl", Places.SHIM))
                .run()
                .counted("On " + driver);
    }

    @ParameterizedTest
    @EnumSource
    void theJvmKeepsItsOwnChecks(Driver driver) {
        driver.run(Command.java(Command.program("JvmChecks"))).run().has("saxpy on opencl:0 is right", "caught 40000");
    }

    @Test
    void poclSortsThoughThatHasBarriersInLoops() {
        Driver.POCL
                .run(Command.java("-Dzonda.device=opencl", Command.program("Sort")))
                .run()
                .has("sorted: true");
    }

    @Test
    void sharedVirtualMemoryWorksToo() {
        Driver.POCL
                .run(Command.suite(".*LevelZeroTest", "opencl"))
                .property("zonda.opencl.memory", "svm")
                .run()
                .counted("With shared virtual memory");
    }

    @Test
    void theProvidersAreFoundWithOneLoader() {
        Driver.INTEL
                .run(Command.of(
                        Places.JAVA, "-cp", Places.classPath(Places.CLI, Places.SHIM), "dev.zonda.cli.Main", "doctor"))
                .run()
                .has("provider onemkl\n", "provider clblast\n", "A gemm on opencl:0 gives the right result")
                .lacks("copies of");
    }
}
