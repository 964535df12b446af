package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The schedules that Intel's GPUs get keep their values in registers. */
class IntelSpillsSuite {
    @TempDir
    static Path folder;

    @BeforeAll
    static void schedule() {
        posed("ScheduledLoops", folder).run().has(" team=", " keep=", " balance=", " jam=", " stage=", " transpose=");
    }

    private static Command posed(String program, Path into) {
        return Command.java(Command.program(program), into)
                .property("zonda.driver.profile", "small")
                .property("zonda.device", "cpu");
    }

    @Test
    void aTileThatIsTooLargeIsSeenToSpill(@TempDir Path forced) throws IOException {
        posed("ScheduledLoops", forced).property("zonda.schedule", "tile=8x8").run();
        assertTrue(Ocloc.NEW_BMG
                .compile(List.of(forced.resolve("product.spv")), Ocloc.OPTIONS)
                .get(0)
                .spills());
    }

    /** The compiler also succeeds with a form that the GPU lacks, but then leaves the instruction out. */
    @ParameterizedTest
    @CsvSource({"OLD_DG2, intel8", "NEW_DG2, intel8", "OLD_PVC, intel16", "NEW_PVC, intel16", "NEW_BMG, intel16"})
    void narrowProductsUseTheMatrixUnits(Ocloc compiler, String units, @TempDir Path products) throws IOException {
        posed("NarrowProducts", products).property("zonda.matrices", units).run();
        List<Path> modules = Places.files(products, ".spv");
        assertEquals(4, modules.size());
        for (MachineCode code : compiler.compile(modules, Ocloc.OPTIONS)) {
            assertTrue(code.instructions().stream().anyMatch(it -> it.opcode().startsWith("dpas")));
            assertFalse(code.spills());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"NEW_DG2", "NEW_BMG", "NEW_PVC"})
    void nothingSpills(Ocloc compiler) throws IOException {
        List<Path> modules = Places.files(folder, ".spv");
        List<MachineCode> codes = compiler.compile(modules, Ocloc.OPTIONS);
        assertEquals(
                List.of(),
                IntStream.range(0, modules.size())
                        .filter(place -> codes.get(place).spills())
                        .mapToObj(place -> modules.get(place).getFileName())
                        .toList());
    }
}
