package dev.zonda.languages;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the JDK's tools on the files in {@code programs}. */
final class Programs {
    static final Path RUNNING_JDK = Path.of(System.getProperty("java.home"));
    static final String ZONDA = System.getProperty("languages.zonda");
    static final List<String> SQUARES = List.of("[1, -1, 5, -3]");

    private Programs() {}

    static Path file(String name) {
        return Path.of("programs", name).toAbsolutePath();
    }

    static String path(Object... entries) {
        return Stream.of(entries).map(Object::toString).collect(Collectors.joining(File.pathSeparator));
    }

    /** The lines that it prints. It must succeed. */
    static List<String> run(Path jdk, String tool, Object... arguments) throws IOException, InterruptedException {
        List<String> command =
                new ArrayList<>(List.of(jdk.resolve("bin").resolve(tool).toString()));
        Stream.of(arguments).map(Object::toString).forEach(command::add);
        Path errors = Files.createTempFile("languages", ".txt");
        try {
            Process process =
                    new ProcessBuilder(command).redirectError(errors.toFile()).start();
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            assertEquals(0, process.waitFor(), command + "\n" + output + Files.readString(errors));
            return output.lines().toList();
        } finally {
            Files.delete(errors);
        }
    }
}
