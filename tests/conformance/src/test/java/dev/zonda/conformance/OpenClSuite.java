package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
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
                    .env("MKLROOT", Places.tool("onemkl-2026"));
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

    private static Command libraryCalls(String names) {
        return Driver.INTEL.run(
                Command.javaWithOneMkl("-Dzonda.device=opencl", Command.program("LibraryCalls"), names));
    }

    @Test
    void oneMklTakesEachKindOfCallAndPassesSomeViewsOn() {
        Command.Output calls = libraryCalls(".*").run().lacks("is wrong");
        assertEquals(14, calls.lines("by onemkl is right").size(), calls::toString);
        assertEquals(
                List.of("view fft by built-in is right", "view sparse by built-in is right"),
                calls.lines("by built-in"));
        calls.has(
                "onemkl with 0.0: Matrix 1 of the batch is singular",
                "onemkl with 0.0: Matrix 1 of the batch is not positive definite",
                "onemkl with NaN: NaN alone",
                "onemkl with NaN: Matrix 1 of the batch is not positive definite");
    }

    @Test
    void oneMklNeedsOnlyItsBlas() {
        libraryCalls("fft|lu of one|sparse|bytes")
                .env("MKLROOT", Places.tool("oneapi-2026"))
                .run()
                .has("bytes by onemkl is right")
                .has("fft by built-in is right", "libmkl_sycl_dft.so.6: cannot open")
                .has("lu of one by built-in is right", "libmkl_sycl_lapack.so.6: cannot open")
                .has("sparse by built-in is right", "libmkl_sycl_sparse.so.6: cannot open");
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
