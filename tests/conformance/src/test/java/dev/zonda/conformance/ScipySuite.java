package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Transforms, algebra, data operations and files, against NumPy, SciPy and the safetensors package. */
class ScipySuite {
    /** What oneMKL's log must show for each operation. */
    private static final Map<String, List<String>> ROUTINES = Map.ofEntries(
            Map.entry("fft", List.of("inverse: false", "inverse: true")),
            Map.entry("rfft", List.of("real: true, inverse: false", "real: true, inverse: true")),
            Map.entry("solve", List.of("Lu,", "LuSolve,")),
            Map.entry("inverse", List.of("Lu,", "LuSolve,")),
            Map.entry("singular", List.of("Lu,", "Cholesky,")),
            Map.entry("lu", List.of("Lu,")),
            Map.entry("cholesky", List.of("Cholesky,", "CholeskySolve,")),
            Map.entry("qr", List.of("Qr,", "QrBasis,")),
            Map.entry("eigh", List.of("Eigh,")),
            Map.entry("svd", List.of("Svd,")),
            Map.entry("leastSquares", List.of("Svd,")),
            Map.entry("sparse", List.of("Sparse(")));

    /** What oneMKL need not take: no elements, batches of matrices, and transforms of views or of reals across rows. */
    private static final Pattern LEFT_OUT = Pattern.compile("\\b0\\b|^(?!fft).*\\[\\d+, \\d+, \\d+|^r?fft.* strided");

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

    @Test
    void oneMklAgrees(@TempDir Path results) {
        Command.Output log = OpenClSuite.Driver.INTEL
                .run(Command.javaWithOneMkl(Command.program("ScipyCases"), inputs, results))
                .property("zonda.device", "opencl")
                .property("zonda.log", "debug")
                .run();
        peer("check", inputs, results).run().counted("With oneMKL");
        Set<String> seen = new HashSet<>();
        for (String part : log.text().split("(?m)^case ")) {
            String title = part.lines().findFirst().orElse("");
            String operation = title.split(" ")[0];
            if (ROUTINES.containsKey(operation) && !LEFT_OUT.matcher(title).find()) {
                seen.add(operation);
                assertTrue(ROUTINES.get(operation).stream().allMatch(part::contains), part);
            }
        }
        assertEquals(ROUTINES.keySet(), seen);
    }
}
