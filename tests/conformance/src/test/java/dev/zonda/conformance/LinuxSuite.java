package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Linux jars as they are released, and the loader where the usual folders will not do. */
class LinuxSuite {
    private static final String RIGHT = "saxpy on cpu:0 is right";
    private static final String SAXPY = Command.program("Saxpy");
    private static final String JARS = Places.classPath(Places.API, Places.trialJar("linux-x86_64"), Places.PROGRAMS);

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"linux-x86_64", "linux-aarch64"})
    void theLibraryNeedsOnlyGlibc217(String platform) {
        Command.Output elf = Command.of(
                        "readelf",
                        "--dynamic",
                        "--version-info",
                        Places.NATIVES_BUILD.resolve("trial-" + platform + "/libzonda.so"))
                .run();
        int newest = Pattern.compile("GLIBC_2\\.(\\d+)")
                .matcher(elf.text())
                .results()
                .mapToInt(match -> Integer.parseInt(match.group(1)))
                .max()
                .orElseThrow();
        assertTrue(newest <= 17, "glibc 2." + newest);
        assertEquals(elf.lines("NEEDED"), elf.lines("NEEDED.*\\[(lib(c|m|dl|pthread|rt|util)\\.so|ld-linux)"));
    }

    @Test
    void theAarch64JarRunsKernelsUnderQemu() {
        Path root = Places.tool("aarch64-jre-17");
        String jars = Places.classPath(Places.API, Places.trialJar("linux-aarch64"), Places.PROGRAMS);
        Command.of(
                        "qemu-aarch64",
                        "-L",
                        root,
                        root.resolve("usr/lib/jvm/java-17-openjdk-arm64/bin/java"),
                        "-Xshare:off",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        jars,
                        Command.program("Tour"))
                .run()
                .has("aarch64", "all right");
    }

    /** The mounts are in a namespace of the child's own. */
    @ParameterizedTest
    @ValueSource(strings = {"noexec", "ro"})
    void aTempFolderThatIsMounted(String option) {
        Function<String, Command> with = property -> Command.of(
                "unshare",
                "--map-root-user",
                "--mount",
                "sh",
                "-c",
                "mount -t tmpfs -o \"$1\" none \"$2\" && shift 2 && exec \"$@\"",
                "sh",
                option,
                folder,
                Places.JAVA,
                "-D" + property + "=" + folder,
                "-Dzonda.device=cpu",
                "-cp",
                JARS,
                SAXPY);
        with.apply("zonda.tmpdir").run(1).has("It tried", folder.toString());
        with.apply("java.io.tmpdir").run().has(RIGHT);
    }

    @Test
    void aFolderThatOthersCanChangeIsNotUsed() {
        for (String mode : List.of("1777", "0777")) {
            Command.of("chmod", mode, folder).run();
            Command.Output loads = Command.java(
                            "-Djava.io.tmpdir=" + folder, "-Dzonda.device=cpu", "-Xlog:library", SAXPY)
                    .run()
                    .has(RIGHT);
            assertEquals(mode.equals("1777"), loads.text().contains("Loaded library " + folder), loads::toString);
        }
    }

    /** The shell makes the name, since this JVM's own locale may have no way to write it. */
    @Test
    void pathsInOtherScripts() {
        String script =
                "d=$1/$(printf '\\320\\267\\320\\276\\320\\275\\320\\264\\320\\260 \\351\\242\\250') && mkdir \"$d\" && cp \"$3\" \"$4\" \"$5\" \"$d\" && \"$2\" -Dzonda.tmpdir=\"$d\" -Dzonda.device=cpu -cp \"$d/*\" $6; rm -r \"$d\"";
        Command.of("sh", "-c", script, "sh", folder, Places.JAVA, Places.API, Places.NATIVES, Places.PROGRAMS, SAXPY)
                .env("LC_ALL=C.UTF-8")
                .run()
                .has(RIGHT);
    }

    @Test
    void nativeAccessOnJdk25() {
        Function<List<String>, Command> with = flags ->
                Command.of(Places.tool("jdk-25/lib/jvm/bin/java"), "-Dzonda.device=cpu", flags, "-cp", JARS, SAXPY);
        with.apply(List.of()).run().has(RIGHT, "WARNING: A restricted method");
        with.apply(List.of("--illegal-native-access=deny"))
                .run(1)
                .has("Start it with --enable-native-access=ALL-UNNAMED");
        with.apply(List.of("--illegal-native-access=deny", "--enable-native-access=ALL-UNNAMED"))
                .run()
                .has(RIGHT)
                .lacks("WARNING");
    }
}
