package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Intel's real GPU driver and compiler. Without hardware they check each call and build each module, but run nothing. */
class IntelGpuSuite {
    private static final Path SPILLS = Places.PROJECT.resolve("spills.txt");
    /** In bytes. The few larger modules take most of the time, so only the long form compiles them all. */
    private static final long LARGE_MODULE = 12_000;

    enum Gpu {
        TGLLP("tgllp ForceDeviceId=9a49", false),
        DG2("dg2 ForceDeviceId=56a0 HardwareInfoOverride=8x4x16", false),
        PVC("pvc HardwareInfoOverride=8x4x16", true);

        final String variables;
        final boolean fp64;

        Gpu(String product, boolean fp64) {
            variables = "NEOReadDebugKeys=1 SetCommandStreamReceiver=1 ProductFamilyOverride=" + product;
            this.fp64 = fp64;
        }
    }

    /** The driver writes large files where it runs. */
    @TempDir
    Path folder;

    private Command on(Gpu gpu, Command java) {
        return java.env(gpu.variables)
                .env("OCL_ICD_VENDORS", folder)
                .property("zonda.device", "level-zero:0")
                .in(folder);
    }

    @ParameterizedTest
    @EnumSource
    void eachKindOfCallIsAccepted(Gpu gpu) {
        Command.Output tour =
                on(gpu, Command.java(Command.program("Tour"))).run().has("saxpy on level-zero:0");
        assertEquals(gpu.fp64 ? 0 : 1, tour.lines("has no doubles in hardware").size(), tour::toString);
    }

    @ParameterizedTest
    @EnumSource
    void aScheduledKernelIsFoundInItsModule(Gpu gpu) {
        on(gpu, Command.java(Command.program("ScheduledLoops"), folder))
                .run()
                .has(" team=", " balance=", " stage=", " transpose=");
    }

    @Test
    void throughOpenClTheCallsAreAcceptedAndClblastIsPassedOver() {
        Command.java(Command.program("Tour"))
                .env(Gpu.DG2.variables)
                .in(folder)
                .env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/intel.icd")
                .property("zonda.device", "opencl:0")
                .run()
                .has("saxpy on opencl:0", "Gemm by built-in");
    }

    /** The driver takes these calls either way, so it is the calls that are looked at. */
    @Test
    void fillsLeakNothingAndEachKindOfMemoryInATableIsFlagged() {
        Command.Output trace = on(Gpu.DG2, Command.java(Command.program("Tour")))
                .property("zonda.log", "trace")
                .run()
                .has("pattern_size=1,");
        assertEquals(List.of(), trace.lines("AppendMemoryFill.*pattern_size=(?!1,)"));
        String allKinds = "flags=7";
        assertEquals(1, trace.lines("zeKernelSetIndirectAccess.*" + allKinds).size());
    }

    @ParameterizedTest
    @EnumSource(names = {"TGLLP", "DG2"})
    void onlyADiscreteGpuIsGivenCopies(Gpu gpu) {
        Command.Output trace = on(gpu, Command.java(Command.program("Saxpy")))
                .property("zonda.log", "trace")
                .run()
                .has("AppendLaunchKernel");
        assertEquals(gpu == Gpu.DG2, !trace.lines("AppendMemoryCopy").isEmpty(), trace::toString);
    }

    /** The driver may address a tensor from the start of its allocation. */
    @ParameterizedTest
    @ValueSource(ints = {1, 4100})
    void aSmallSliceOfLargeMemoryGetsWideAddresses(int mebibytes) {
        Command.Output log = on(Gpu.DG2, Command.java(Command.program("SliceOfLargeMemory"), mebibytes))
                .env("AUBDumpCaptureFileName=/dev/null")
                .property("zonda.log", "debug")
                .run()
                .has("Building a module");
        assertEquals(mebibytes > 4096, !log.lines("greater-than-4GB").isEmpty(), log::toString);
    }

    @ParameterizedTest
    @EnumSource
    void eachModuleCompiles(Gpu gpu) throws IOException {
        List<Path> modules = new ArrayList<>();
        int large = 0;
        for (Path module : Places.gpuModules(gpu.fp64)) {
            if (Files.size(module) < LARGE_MODULE || Boolean.getBoolean("zonda.stress.long") || large++ % 5 == 0) {
                modules.add(module);
            }
        }
        Path list = Files.write(
                folder.resolve("modules"), modules.stream().map(Path::toString).toList());
        Command.Output output = on(gpu, Command.java(Command.program("CompileModules"), list))
                .run()
                .has("tried " + modules.size());
        assertEquals(List.of(), output.lines("^refused "));

        Set<String> spilling = new TreeSet<>();
        for (String line : output.lines("^spills ")) {
            spilling.add(
                    gpu.name().toLowerCase(Locale.ROOT) + " " + source(Path.of(line.substring("spills ".length()))));
        }
        System.out.println(gpu + " compiles " + modules.size() + " modules, and " + spilling.size() + " kernels spill");
        // A spill costs time and is no fault, so a new one is only pointed out.
        spilling.removeAll(Files.readAllLines(SPILLS));
        spilling.forEach(kernel -> System.out.println("Not yet in " + SPILLS.getFileName() + ": " + kernel));
    }

    /** The Java files that a module was made from, which change less often than lines or the names of lambdas. */
    private static String source(Path module) throws IOException {
        Matcher names =
                Pattern.compile("OpString \"(\\w+)\\.java\"").matcher(Files.readString(Path.of(module + "asm")));
        return names.results().map(name -> name.group(1)).distinct().sorted().collect(Collectors.joining(" "));
    }

    @ParameterizedTest
    @EnumSource(names = {"TGLLP", "DG2"})
    void oneMklRunsWithoutError(Gpu gpu) {
        on(gpu, Command.javaWithOneMkl(Command.program("Tour")))
                .property("zonda.levelzero.loader", Places.tool("level-zero-1.29/lib"))
                .run()
                .has("Gemm by onemkl");
    }

    @Test
    void thisLevelZeroIsTooOldForMoreOfOneMklThanBlas() {
        Command.Output calls = on(Gpu.DG2, Command.javaWithOneMkl(Command.program("LibraryCalls"), "fft|lu|bytes"))
                .property("zonda.levelzero.loader", Places.tool("level-zero-1.29/lib"))
                .run()
                .has("fft by built-in", "lu by built-in", "bytes by built-in", "a wrong result in a trial");
        assertEquals(2, calls.lines("needs a driver with Level Zero 1.6").size(), calls::toString);
    }

    /** The driver accepts the trials and computes nothing. SYCL also meets Debian's old loader of Level Zero here. */
    @Test
    void oneMklIsPassedOverWhereItsResultsAreWrong() throws IOException {
        Files.copy(Path.of("/etc/OpenCL/vendors/intel.icd"), folder.resolve("intel.icd"));
        Command.Output calls = Command.javaWithOneMkl(Command.program("LibraryCalls"), "fft|lu|bytes")
                .env(Gpu.DG2.variables)
                .in(folder)
                .env("OCL_ICD_VENDORS", folder)
                .property("zonda.device", "opencl:0")
                .run()
                .has("fft by built-in", "lu by built-in", "bytes by built-in");
        assertEquals(3, calls.lines("a wrong result in a trial").size(), calls::toString);
    }
}
