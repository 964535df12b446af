package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The Java in the README and the manual compiles, and their links lead somewhere. */
class ManualTest {
    /** The variables that a page's examples take for granted. */
    private static final Map<String, String> GIVEN = Map.of(
            "README.md", "float a; float[] x, y; FloatTensor left, right, product;",
            "sharing.md", "float[] x, sum; float[][] a, b, c; int[] counts, bins, count, kept;",
            "tensors.md", "IntTensor keys; FloatTensor table;",
            "algebra.md", "DoubleTensor a, b;",
            "devices.md", "float[] x;",
            "kernels.md", "float[] x, total;",
            "task-graphs.md", "FloatTensor a, b, c, x, y; int m; int[] pixels; float[] out; byte[] bytes;",
            "level-zero.md", "byte[] spirv; float[] values; FloatTensor tensor; ZeMemory memory;");

    @TempDir
    Path folder;

    static Stream<Path> pages() {
        return Stream.concat(
                Stream.of(Places.ROOT.resolve("README.md")), Places.files(Places.ROOT.resolve("docs"), ".md").stream());
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theExamplesCompile(Path page) throws IOException {
        for (String example : find("(?s)```java\\R(.*?)```", page)) {
            String source = """
                    import dev.zonda.*;
                    import dev.zonda.levelzero.*;
                    import java.nio.file.Path;
                    import java.util.Map;
                    class Example {
                        Device device; int n, rows, columns; %s
                        Object run() throws Exception { if (n > 0) { %s } return null; }
                    }
                    """.formatted(GIVEN.getOrDefault(page.getFileName().toString(), ""), example);
            Path file = Files.writeString(folder.resolve("Example.java"), source);
            StringWriter messages = new StringWriter();
            PrintWriter out = new PrintWriter(messages);
            int status = ToolProvider.findFirst("javac")
                    .orElseThrow()
                    .run(out, out, "-encoding", "UTF-8", "-cp", Places.API.toString(), file.toString());
            assertEquals(0, status, messages::toString);
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theLinksLeadSomewhere(Path page) throws IOException {
        for (String link : find("\\]\\((?!https:)([^) ]+)\\)", page)) {
            String[] parts = link.split("#");
            Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
            assertTrue(Files.exists(target), link);
            if (parts.length > 1) {
                assertTrue(
                        find("(?m)^#+ (.*)", target).stream()
                                .anyMatch(title ->
                                        title.replace(",", "").replace(' ', '-').equalsIgnoreCase(parts[1])),
                        link);
            }
        }
    }

    private static List<String> find(String pattern, Path page) throws IOException {
        return Pattern.compile(pattern)
                .matcher(Files.readString(page))
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
