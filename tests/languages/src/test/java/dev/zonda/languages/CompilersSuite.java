package dev.zonda.languages;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompilersSuite {
    private static Path newestJdk() {
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
        Path jdk = Path.of(System.getProperty("zonda.test.jdk25", cache + "/zonda/jdk-25"));
        assertTrue(Files.exists(jdk), jdk + " is missing. Run tests/conformance/install.sh, or set zonda.test.jdk25.");
        return jdk;
    }

    @Test
    void classFilesOfEachRelease(@TempDir Path classes) throws Exception {
        for (int release : new int[] {17, 21, 25}) {
            Programs.run(
                    newestJdk(),
                    "javac",
                    "--release",
                    release,
                    "-cp",
                    Programs.ZONDA,
                    "-d",
                    classes,
                    Programs.file("Squares.java"));
            assertEquals(
                    Programs.SQUARES,
                    Programs.run(newestJdk(), "java", "-cp", Programs.path(Programs.ZONDA, classes), "Squares"));
        }
    }

    @Test
    void patternsAndMemorySegments() throws Exception {
        assertEquals(
                List.of(
                        "patterns done",
                        "functions done",
                        "header true",
                        "reads done",
                        "wrote 59.5",
                        "past the end java.lang.IndexOutOfBoundsException",
                        "misaligned java.lang.IllegalArgumentException",
                        "closed java.lang.IllegalStateException"),
                Programs.run(
                        newestJdk(), "java", "--source", 25, "-cp", Programs.ZONDA, Programs.file("Recent.java.txt")));
    }

    @Test
    void kotlin(@TempDir Path classes) throws Exception {
        String compiler = System.getProperty("languages.kotlinc");
        String library = Stream.of(compiler.split(File.pathSeparator))
                .filter(jar -> jar.contains("kotlin-stdlib-2"))
                .findFirst()
                .orElseThrow();
        String path = Programs.path(Programs.ZONDA, library, classes);
        Programs.run(
                Programs.RUNNING_JDK,
                "java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                compiler,
                "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler",
                "-no-stdlib",
                "-no-reflect",
                "-jvm-target",
                17,
                "-cp",
                path,
                "-d",
                classes,
                Programs.file("Idioms.kt"));
        assertEquals(
                List.of("loops done", "classes done", "when done", "closures done"),
                Programs.run(Programs.RUNNING_JDK, "java", "-cp", path, "IdiomsKt"));
    }
}
