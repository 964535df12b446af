package dev.zonda.conformance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What can be checked of the Dockerfile and the workflow with neither a Docker engine nor GitHub. */
class ContainerSuite {
    @TempDir
    Path root;

    /** JUnit would warn of each link that leads out of it. */
    @AfterEach
    void emptyTheRoot() {
        Command.of("find", root, "-xdev", "-mindepth", "1", "-delete").run();
    }

    @Test
    void theWorkflowPassesActionlint() {
        Command.of(Places.tool("actionlint/bin/actionlint"), Places.ROOT.resolve(".github/workflows/build.yml"))
                .run();
    }

    /** This needs root. */
    @Test
    void theDockerfileWorksInANewDebianRoot() throws IOException {
        List<String> entryPoint = new ArrayList<>();
        for (String line : Files.readString(Places.ROOT.resolve("Dockerfile"))
                .replace("\\\n", "")
                .lines()
                .toList()) {
            String rest = line.substring(line.indexOf(' ') + 1);
            switch (line.split(" ")[0]) {
                case "FROM" -> bootstrap(rest.replaceAll("debian:(\\w+)-slim", "$1"));
                case "RUN" -> inside("sh", "-c", rest).run();
                case "COPY" -> copy(rest.split(" +"));
                case "ENTRYPOINT" ->
                    entryPoint.addAll(List.of(rest.replaceAll("[\\[\\]\"]", "").split(", ")));
                case "", "#", "CMD", "ENV" -> {}
                default -> throw new AssertionError("This test cannot follow: " + line);
            }
        }
        inside(entryPoint, "info").env(IntelGpuSuite.Gpu.DG2.variables).run().has("cpu:0", "level-zero:0");
    }

    /** Each step has /proc, in a namespace of its own. */
    private Command inside(Object... words) {
        return Command.of("unshare", "--mount", "--mount-proc=" + root.resolve("proc"), "chroot", root)
                .add(words);
    }

    private void bootstrap(String release) {
        Command.of("chmod", "755", root).run();
        Command.of("debootstrap", "--variant=minbase", release, root).run();
        // The new root reaches packages in the way that this machine does.
        Command.of("cp", "-r", "/etc/apt/apt.conf.d", root.resolve("etc/apt")).run();
    }

    private void copy(String[] paths) {
        Path to = root.resolve(paths[paths.length - 1].substring(1));
        String sources = String.join(" ", Arrays.copyOf(paths, paths.length - 1));
        Command.of("sh", "-c", "mkdir -p \"$1\" && cp " + sources + " \"$1\"", "sh", to)
                .in(Places.ROOT)
                .run();
    }
}
