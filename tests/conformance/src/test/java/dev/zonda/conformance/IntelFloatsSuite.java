package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Looks in the machine code of Intel's compilers for rewrites that change floats.
 *
 * <p>With {@code -Dzonda.stress.long=true} it reads the float kernels of the Java suite, and 500 random ones.
 */
class IntelFloatsSuite {
    private static final boolean LONG = Boolean.getBoolean("zonda.stress.long");
    private static final int RANDOM_KERNELS = LONG ? 500 : 8;
    private static final int BATCH = 50;

    /** A kernel of {@code FloatPatterns}, and the instructions of which the rewrite would leave too few. */
    private record Need(String kernel, String opcode, int count) {}

    private static final List<Need> NEEDS = List.of(
            new Need("clamp", "cmp", 2),
            new Need("minimum", "cmp", 1),
            new Need("minimumOfCasts", "cmp", 1),
            new Need("absolute", "cmp", 1),
            new Need("fromZero", "add", 1),
            new Need("fromLearntZero", "add", 1),
            new Need("negatedPlusZero", "add", 1),
            new Need("negativeZero", "sel", 1),
            new Need("count", "add", 1),
            new Need("conditionalSum", "sel", 1),
            new Need("comparedSum", "add", 1),
            new Need("comparedSquare", "mul", 1),
            new Need("mix", "mul", 2),
            new Need("fraction", "add", 1),
            new Need("doubleMinimum", "cmp", 1),
            new Need("doubleFromZero", "add", 1),
            new Need("doubleCancelled", "mul", 1),
            new Need("doubleSquaredRoot", "mul", 1));

    /** Holds a folder of modules for each source. */
    @TempDir
    static Path folder;

    @BeforeAll
    static void makeModules() {
        String patterns = Command.program("FloatPatterns");
        dumping("control", Command.java(patterns))
                .property("zonda.device", "cpu")
                .run();
        onIntelsDriver(dumping("patterns", Command.java(patterns))).run();

        posing(dumping("random", randomKernels("cpu"))).run();
        // The posed GPU has no doubles. Intel's driver computes nothing, so there the comparison fails.
        onIntelsDriver(dumping("random-doubles", randomKernels("level-zero:0"))).run(1);
        if (LONG) {
            posing(dumping("suite", Command.suite(Suites.ALL, "cpu"))).run().counted("On the posed GPU");
        }
    }

    private static Command randomKernels(String device) {
        return Command.of(Places.JAVA, "-XX:TieredStopAtLevel=1", "-cp", Places.BUNDLE + "/*")
                .add("dev.zonda.kernel.random.RandomKernels", "run", RANDOM_KERNELS, 0, device);
    }

    private static Command dumping(String source, Command java) {
        return java.property("zonda.dump", folder.resolve(source));
    }

    private static Command posing(Command java) {
        return java.property("zonda.driver.profile", "small");
    }

    /** Its record of the launches would run to gigabytes. */
    private static Command onIntelsDriver(Command java) {
        return java.env(IntelGpuSuite.Gpu.PVC.variables)
                .env("AUBDumpCaptureFileName=/dev/null")
                .property("zonda.device", "level-zero:0");
    }

    private static String text(Path module) throws IOException {
        return Files.readString(Path.of(module + "asm"));
    }

    /** Those that have floats, and that the GPU can run. */
    private static List<Path> modules(String source, Ocloc compiler) throws IOException {
        List<Path> modules = new ArrayList<>();
        for (Path module : Places.files(folder.resolve(source), ".spv")) {
            String text = text(module);
            if (text.contains("OpTypeFloat") && compiler.runs(text)) {
                modules.add(module);
            }
        }
        return modules;
    }

    /** Lines of the form {@code kernel: what is wrong}. */
    private static List<String> faults(Ocloc compiler, List<Path> modules, String options) throws IOException {
        List<String> faults = new ArrayList<>();
        for (int first = 0; first < modules.size(); first += BATCH) {
            List<Path> batch = modules.subList(first, Math.min(first + BATCH, modules.size()));
            List<MachineCode> codes = compiler.compile(batch, options);
            for (int i = 0; i < batch.size(); i++) {
                String name = batch.get(i).getFileName().toString();
                MachineCode code = codes.get(i);
                code.faults(text(batch.get(i))).forEach(fault -> faults.add(name + ": " + fault));
                NEEDS.stream()
                        .filter(need -> isPattern(name, need.kernel) && code.count(need.opcode) < need.count)
                        .forEach(need -> faults.add(name + ": lacks " + need.opcode));
            }
        }
        return faults;
    }

    private static boolean isPattern(String fileName, String kernel) {
        return fileName.contains("FloatPatterns.lambda-" + kernel + "-");
    }

    @ParameterizedTest
    @EnumSource
    void nothingChangesAFloat(Ocloc compiler) throws IOException {
        Map<String, Integer> leastCounts = new TreeMap<>();
        leastCounts.put("patterns", NEEDS.size() - 4);
        leastCounts.put(compiler.hasDoubles() ? "random-doubles" : "random", RANDOM_KERNELS / 2);
        if (LONG) {
            leastCounts.put("suite", 100);
        }
        List<String> faults = new ArrayList<>();
        for (Map.Entry<String, Integer> source : leastCounts.entrySet()) {
            List<Path> modules = modules(source.getKey(), compiler);
            assertTrue(modules.size() >= source.getValue(), source.getKey() + " has " + modules.size() + " modules");
            faults.addAll(faults(compiler, modules, Ocloc.OPTIONS));
            int approximate = 0;
            for (Path module : modules) {
                approximate += MachineCode.approximates(text(module)) ? 1 : 0;
            }
            System.out.printf(
                    "%s, %s: %d modules, of which %d approximate%n",
                    compiler, source.getKey(), modules.size(), approximate);
        }
        assertEquals("", String.join("\n", faults));
    }

    /** The CPU's modules hide nothing. Some rewrites are made only by the old compiler, and some only by the new. */
    @Test
    void eachRewriteIsFoundWhereNothingIsHidden() throws IOException {
        List<String> faults = new ArrayList<>();
        for (Ocloc compiler : List.of(Ocloc.OLD_PVC, Ocloc.NEW_BMG)) {
            faults.addAll(faults(compiler, modules("control", compiler), Ocloc.OPTIONS));
        }
        List<String> unseen = NEEDS.stream()
                .map(Need::kernel)
                .filter(kernel -> faults.stream().noneMatch(it -> isPattern(it, kernel) && it.contains(": lacks ")))
                .toList();
        assertEquals(List.of(), unseen);
        assertKinds(faults, "saturates", "drops a NaN", "takes a fraction");
    }

    @Test
    void flushingAndFusingAreFoundWhereOptionsAskForThem() throws IOException {
        Ocloc compiler = Ocloc.NEW_DG2;
        List<Path> mix = modules("patterns", compiler).stream()
                .filter(module -> isPattern(module.toString(), "mix"))
                .toList();
        assertKinds(faults(compiler, mix, "-cl-denorms-are-zero -cl-mad-enable"), "flushes subnormals", "fuses");
    }

    private static void assertKinds(List<String> faults, String... kinds) {
        for (String kind : kinds) {
            assertTrue(
                    faults.stream().anyMatch(it -> it.contains(": " + kind)), () -> "Nothing " + kind + ": " + faults);
        }
    }
}
