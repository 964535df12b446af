package dev.zonda.benchmarks.gpu;

import dev.zonda.benchmarks.Measurement;
import dev.zonda.benchmarks.Scratch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Builds and runs the programs in CUDA C and Python that Zonda is measured against. */
final class Peers implements AutoCloseable {
    private final Scratch folder = new Scratch("gpu/peers.cu", "gpu/peer.py", "measuring.py");

    Peers() throws IOException, InterruptedException {
        List<Process> builds = List.of(
                build("exact", "-fmad=false"),
                build("fast", "--use_fast_math"),
                build("limits", "-fmad=false", "-DLIMITS", "-lcublas"));
        for (Process build : builds) {
            System.err.print(Scratch.outputOf(build, "nvcc"));
        }
    }

    Map<String, Measurement> cuda(String program) throws IOException, InterruptedException {
        return run(folder.path().resolve(program).toString());
    }

    Map<String, Measurement> pytorch() throws IOException, InterruptedException {
        return run("python3", "peer.py");
    }

    @Override
    public void close() throws IOException {
        folder.close();
    }

    private Process build(String program, String... options) throws IOException {
        List<String> command =
                new ArrayList<>(List.of("nvcc", "-O3", "-std=c++17", "-arch=native", "peers.cu", "-o", program));
        command.addAll(List.of(options));
        return folder.start(command);
    }

    private Map<String, Measurement> run(String... command) throws IOException, InterruptedException {
        return Scratch.outputOf(folder.start(List.of(command)), command[0])
                .lines()
                .map(line -> line.split(" "))
                .collect(Collectors.toMap(words -> words[0], Measurement::parse));
    }
}
