package dev.zonda.benchmarks.gpu;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds and runs the programs in CUDA C and Python that Zonda is measured against. */
final class Peers implements AutoCloseable {
    private final Path folder = Files.createTempDirectory("zonda-peers");

    Peers() throws IOException, InterruptedException {
        for (String name : List.of("peers.cu", "peer.py")) {
            try (InputStream source = Peers.class.getResourceAsStream(name)) {
                Files.copy(source, folder.resolve(name));
            }
        }
        List<Process> builds = List.of(
                build("exact", "-fmad=false"),
                build("fast", "--use_fast_math"),
                build("limits", "-fmad=false", "-DLIMITS", "-lcublas"));
        for (Process build : builds) {
            System.err.print(outputOf(build, "nvcc"));
        }
    }

    Map<String, Measurement> cuda(String program) throws IOException, InterruptedException {
        return run(folder.resolve(program).toString());
    }

    Map<String, Measurement> pytorch() throws IOException, InterruptedException {
        return run("python3", "peer.py");
    }

    @Override
    public void close() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
        }
        Files.delete(folder);
    }

    private Process build(String program, String... options) throws IOException {
        List<String> command =
                new ArrayList<>(List.of("nvcc", "-O3", "-std=c++17", "-arch=native", "peers.cu", "-o", program));
        command.addAll(List.of(options));
        return start(command);
    }

    private Map<String, Measurement> run(String... command) throws IOException, InterruptedException {
        return outputOf(start(List.of(command)), command[0])
                .lines()
                .map(line -> line.split(" "))
                .collect(Collectors.toMap(words -> words[0], Measurement::parse));
    }

    private Process start(List<String> command) throws IOException {
        return new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static String outputOf(Process process, String name) throws IOException, InterruptedException {
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(name + " failed with the status " + process.exitValue() + "\n" + output);
        }
        return output;
    }
}
