package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Projects outside the checkout, with no Rust on the PATH, that see Zonda only through a Maven repository. */
class ConsumersSuite {
    private static final Path REPOSITORY = Places.DIST.resolve("repo");
    private static final String RIGHT = "[7.0, 10.0, 15.0, 22.0]";

    @TempDir
    Path folder;

    private Path copyOf(String sample) {
        Command.of("cp", "-r", Places.ROOT.resolve("samples").resolve(sample), folder)
                .run();
        Path copy = folder.resolve(sample);
        Command.of("rm", "-rf", "build", "target", ".gradle").in(copy).run();
        return copy;
    }

    private static Path jdk(int version) {
        assertEquals(17, Runtime.version().feature(), "These suites run on JDK 17, and bring JDK 25 themselves");
        return version == 17 ? Path.of(System.getProperty("java.home")) : Places.tool("jdk-25/lib/jvm");
    }

    private static Command withoutRust(Command command, int jdk) {
        Stream<String> folders =
                Stream.of(System.getenv("PATH").split(":")).filter(entry -> !Files.exists(Path.of(entry, "cargo")));
        return command.env("JAVA_HOME", jdk(jdk))
                .env("PATH", jdk(jdk).resolve("bin") + ":" + folders.collect(Collectors.joining(":")));
    }

    /** Its local repository is its own, and forgets Zonda each time, since the version does not change between builds. */
    private static Command maven(Path project, int jdk, Object... goals) {
        Path local = Places.tool("").resolve("maven-" + project.getFileName() + "-" + jdk);
        Command.of("rm", "-rf", local.resolve("dev/zonda")).run();
        return withoutRust(
                        Command.of(
                                "mvn",
                                "--batch-mode",
                                "--quiet",
                                "-Dmaven.repo.local=" + local,
                                "-Dzonda.repository=" + REPOSITORY.toUri()),
                        jdk)
                .add(goals)
                // The JDK that the suite brings knows nothing of this machine's certificates.
                .env("MAVEN_OPTS", "-Djavax.net.ssl.trustStore=" + jdk(17).resolve("lib/security/cacerts"))
                .in(project);
    }

    private static Command gradle(Path project, int jdk, Path repository) {
        return withoutRust(
                        Command.of(
                                System.getProperty("conformance.gradle"),
                                "--no-daemon",
                                "-PzondaRepository=" + repository,
                                "run"),
                        jdk)
                .in(project);
    }

    /** The Maven sample's program, in the smallest Gradle build. */
    private Path newGradleProject() throws IOException {
        Path project = copyOf("maven");
        Files.writeString(project.resolve("settings.gradle"), "");
        Files.writeString(project.resolve("build.gradle"), """
                plugins { id 'application' }
                repositories { maven { url = uri(zondaRepository) } }
                dependencies { implementation 'dev.zonda:zonda:%s' }
                application { mainClass = 'example.Hello' }
                """.formatted(Places.VERSION));
        return project;
    }

    @ParameterizedTest
    @ValueSource(ints = {17, 25})
    void aMavenProject(int jdk) {
        maven(copyOf("maven"), jdk, "compile", "exec:java").run().has(RIGHT, "Java " + jdk);
    }

    @ParameterizedTest
    @ValueSource(ints = {17, 25})
    void aGradleProject(int jdk) throws IOException {
        gradle(newGradleProject(), jdk, REPOSITORY).run().has(RIGHT, "Java " + jdk);
    }

    /** The clone shares this build's compiled dependencies, and so publishes what is committed. */
    @Test
    void aProjectAfterCloningAndPublishing() throws IOException {
        Path clone = folder.resolve("clone");
        Path local = folder.resolve("local");
        Command.of("git", "clone", "--quiet", Places.ROOT.toUri(), clone).run();
        Path target = Places.ROOT.resolve(System.getenv().getOrDefault("CARGO_TARGET_DIR", "target"));
        Command.of(
                        clone.resolve("dev"),
                        "--no-daemon",
                        "-Pprofile=" + System.getProperty("conformance.profile"),
                        "-Dmaven.repo.local=" + local,
                        "publishToMavenLocal")
                .env("CARGO_TARGET_DIR", target)
                .run();
        gradle(newGradleProject(), 17, local).run().has(RIGHT);
    }

    @Test
    void theKotlinSample() {
        gradle(copyOf("kotlin"), 17, REPOSITORY).run().has("the same as the JVM's");
    }

    @Test
    void theSparkSampleUsesADeviceInEachExecutor() {
        Path project = copyOf("spark");
        maven(project, 17, "package").run();
        Command.Output output = withoutRust(Command.of(project.resolve("run-locally")), 17)
                .run()
                .has("the same as the driver's");
        assertEquals(2, output.lines("^executor \\d+ in process").size(), output::toString);
    }

    @Test
    void eachArtifactHasWhatMavenCentralAsksFor() throws IOException {
        List<Path> poms = Places.files(REPOSITORY, ".pom");
        assertTrue(poms.size() >= 2);
        for (Path pom : poms) {
            for (String element : List.of("name", "description", "url", "licenses", "developers", "scm")) {
                assertTrue(Files.readString(pom).contains("\n  <" + element + ">"), pom + " lacks " + element);
            }
            for (String ending : List.of(".jar", "-sources.jar", "-javadoc.jar", ".jar.sha1", ".jar.md5")) {
                assertTrue(
                        Files.exists(Path.of(pom.toString().replaceAll("\\.pom$", ending))), pom + " has no " + ending);
            }
        }
    }
}
