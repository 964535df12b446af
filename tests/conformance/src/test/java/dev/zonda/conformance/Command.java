package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A child process. It runs in the conformance project's scratch folder, with no variable that steers a driver. */
final class Command {
    private static final Pattern STEERING =
            Pattern.compile("(VK_|ZE_|ZEL_|ZONDA_|OCL_ICD_|ONEAPI_).*|MKLROOT|JAVA_TOOL_OPTIONS");

    private final ProcessBuilder builder = new ProcessBuilder(new ArrayList<>()).redirectErrorStream(true);
    private Duration limit = Duration.ofMinutes(20);

    private Command() {
        builder.environment().keySet().removeIf(STEERING.asMatchPredicate());
        builder.directory(Places.scratch("work").toFile());
    }

    static Command of(Object... words) {
        return new Command().add(words);
    }

    /** This JDK, with the packaged jars and the programs of this project. */
    static Command java(Object... words) {
        return of(Places.JAVA, "-cp", Places.classPath(Places.API, Places.NATIVES, Places.PROGRAMS))
                .add(words);
    }

    /** The same with oneMKL, in all its domains. */
    static Command javaWithOneMkl(Object... words) {
        return of(Places.JAVA, "-cp", Places.classPath(Places.API, Places.NATIVES, Places.PROGRAMS, Places.SHIM))
                .add(words)
                .env("MKLROOT", Places.tool("onemkl-2026"));
    }

    /** The JUnit suite's classes that match, on one device, with more jars. */
    static Command suite(String classes, String device, Path... jars) {
        String bundle = Places.classPath(jars) + File.pathSeparator + Places.PROGRAMS + File.pathSeparator
                + Places.BUNDLE + "/*";
        return of(
                Places.JAVA,
                "-Xmx4g",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                bundle,
                "-Dzonda.test.devices=" + device,
                "-Dzonda.device=" + device,
                program("SuiteRunner"),
                classes);
    }

    static String program(String name) {
        return Command.class.getPackageName() + "." + name;
    }

    /** A list among the words stands for its items. */
    Command add(Object... words) {
        for (Object word : words) {
            if (word instanceof List<?> list) {
                add(list.toArray());
            } else {
                builder.command().add(word.toString());
            }
        }
        return this;
    }

    /** Sets a system property of a JVM. */
    Command property(String name, Object value) {
        builder.command().add(1, "-D" + name + "=" + value);
        return this;
    }

    Command env(String name, Object value) {
        builder.environment().put(name, value.toString());
        return this;
    }

    /** Sets variables that are written as {@code NAME=value NAME=value}. */
    Command env(String assignments) {
        Stream.of(assignments.split(" ")).map(pair -> pair.split("=", 2)).forEach(pair -> env(pair[0], pair[1]));
        return this;
    }

    Command allowing(int minutes) {
        limit = Duration.ofMinutes(minutes);
        return this;
    }

    Command in(Path folder) {
        builder.directory(folder.toFile());
        return this;
    }

    /** Runs it, and requires success. */
    Output run() {
        return run(0);
    }

    Output run(int status) {
        Output output = finish();
        assertEquals(status, output.status(), output::toString);
        return output;
    }

    /** Runs it to whatever end. */
    Output finish() {
        try {
            Path log = Files.createTempFile(Places.scratch("logs"), "command", ".log");
            Process process = start(log);
            process.getOutputStream().close();
            if (!process.waitFor(limit.toSeconds(), TimeUnit.SECONDS)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly().waitFor();
            }
            return new Output(
                    builder.command(),
                    process.exitValue(),
                    new String(Files.readAllBytes(log), StandardCharsets.UTF_8),
                    log);
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private Process start(Path log) {
        try {
            return builder.redirectOutput(log.toFile()).start();
        } catch (IOException e) {
            throw new AssertionError(builder.command().get(0) + " cannot be run. " + Places.REMEDY, e);
        }
    }

    /** What a command printed, on both streams. */
    record Output(List<String> command, int status, String text, Path log) {
        private static final int SHOWN = 8000;

        Output has(String... parts) {
            for (String part : parts) {
                assertTrue(text.contains(part), () -> "\"" + part + "\" is missing from " + this);
            }
            return this;
        }

        Output lacks(String... parts) {
            for (String part : parts) {
                assertFalse(text.contains(part), () -> "\"" + part + "\" is in " + this);
            }
            return this;
        }

        List<String> lines(String regex) {
            return text.lines().filter(Pattern.compile(regex).asPredicate()).toList();
        }

        /** Prints how many tests a suite ran. */
        Output counted(String where) {
            System.out.println(where + ": " + lines("^\\d+ passed, ").get(0));
            return this;
        }

        @Override
        public String toString() {
            return command + ", which gave " + status + " (all in " + log + "):\n"
                    + text.substring(Math.max(0, text.length() - SHOWN));
        }
    }
}
