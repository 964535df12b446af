package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a main class of the tests in a JVM of its own, with this one's settings. It must end well. */
public final class ChildJvm {
    private ChildJvm() {}

    /** {@code launcher} is a command that starts the JVM, or nothing. {@code words} come after the class path. Gives its output. */
    public static String run(List<String> launcher, String... words) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(launcher);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("zonda."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(List.of(words));
        Path log = Files.createTempFile("child", ".log");
        Process child = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertTrue(child.waitFor(10, TimeUnit.MINUTES), () -> command + " does not end");
            String output = Files.readString(log);
            assertEquals(0, child.exitValue(), output);
            return output;
        } finally {
            child.destroyForcibly();
            // Windows may hold the file for a moment after its process has ended.
            log.toFile().deleteOnExit();
        }
    }
}
