package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The schedules that Intel's GPUs get keep their values in registers. */
class IntelSpillsSuite {
    @TempDir
    static Path folder;

    @BeforeAll
    static void schedule() {
        posed(folder).run().has(" team=", " balance=", " jam=", " stage=", " transpose=");
    }

    private static Command posed(Path into) {
        return Command.java(Command.program("ScheduledLoops"), into)
                .property("zonda.driver.profile", "small")
                .property("zonda.device", "cpu");
    }

    @Test
    void aTileThatIsTooLargeIsSeenToSpill(@TempDir Path forced) throws IOException {
        posed(forced).property("zonda.schedule", "tile=8x8").run();
        assertTrue(Ocloc.NEW_BMG
                .compile(List.of(forced.resolve("product.spv")), Ocloc.OPTIONS)
                .get(0)
                .spills());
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
