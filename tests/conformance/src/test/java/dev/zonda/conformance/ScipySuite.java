package dev.zonda.conformance;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Transforms, algebra, data operations and files, against NumPy, SciPy and the safetensors package. */
class ScipySuite {
    @TempDir
    static Path inputs;

    private static Command peer(Object... words) {
        return Command.of("python3", Places.PROJECT.resolve("scipy_peer.py"), List.of(words))
                .env("PYTHONPATH", Places.tool("scipy"));
    }

    @BeforeAll
    static void writeTheInputs() {
        peer("write", inputs).run();
    }

    @ParameterizedTest
    @CsvSource({"full,", "small, built-in"})
    void theResultsAgree(String profile, String provider, @TempDir Path results) {
        Command.java(Command.program("ScipyCases"), inputs, results, provider == null ? List.of() : provider)
                .property("zonda.device", "cpu")
                .property("zonda.driver.profile", profile)
                .run();
        peer("check", inputs, results).run().counted("With the profile " + profile);
    }
}
