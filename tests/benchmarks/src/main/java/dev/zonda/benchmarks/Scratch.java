package dev.zonda.benchmarks;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A temporary folder, in which other programs can be run. */
public final class Scratch implements AutoCloseable {
    private final Path path = Files.createTempDirectory("zonda-benchmark");

    /** The folder starts with these resources of this package, side by side. */
    public Scratch(String... resources) throws IOException {
        for (String resource : resources) {
            try (InputStream source = Scratch.class.getResourceAsStream(resource)) {
                Files.copy(source, path.resolve(Path.of(resource).getFileName()));
            }
        }
    }

    public Path path() {
        return path;
    }

    public Process start(List<String> command) throws IOException {
        return new ProcessBuilder(command)
                .directory(path.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    public static String outputOf(Process process, String name) throws IOException, InterruptedException {
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(name + " failed with the status " + process.exitValue() + "\n" + output);
        }
        return output;
    }

    @Override
    public void close() throws IOException {
        try (Stream<Path> files = Files.walk(path)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}
