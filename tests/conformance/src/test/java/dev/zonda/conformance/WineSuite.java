package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Windows jar on a Windows JDK. Wine is not Windows, but it takes the same paths through our code. */
class WineSuite {
    private static final Path JDK = Places.tool("windows-jdk-21");
    private static final Path PREFIX = Places.scratch("wine");
    private static final Path SYSTEM32 = PREFIX.resolve("drive_c/windows/system32");
    private static final Path BUILT = Places.NATIVES_BUILD.resolve("trial-windows-x86_64");

    @TempDir
    Path folder;

    private static Command wine(String program, Object... words) {
        return Command.of(program)
                .add(words)
                .env("WINEPREFIX", PREFIX)
                .env("WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= LC_ALL=C.UTF-8");
    }

    private static String windows(Path path) {
        return "Z:" + path.toString().replace('/', '\\');
    }

    private static Command java(Object... words) {
        Stream<Path> others = Places.files(Places.BUNDLE, ".jar").stream()
                .filter(jar -> !jar.getFileName().toString().startsWith("zonda-natives"));
        String jars = Stream.concat(Stream.of(Places.PROGRAMS, Places.trialJar("windows-x86_64")), others)
                .map(WineSuite::windows)
                .collect(Collectors.joining(";"));
        return wine("wine", JDK.resolve("Library/lib/jvm/bin/java.exe"), "-Xmx3g", "-cp", jars)
                .add(words);
    }

    @BeforeAll
    static void install() throws IOException {
        wine("wine", "wineboot", "--init").run();
        Command.of(
                        "x86_64-w64-mingw32-gcc",
                        "-shared",
                        Places.PROJECT.resolve("process_prng.c"),
                        "-o",
                        SYSTEM32.resolve("bcryptprimitives.dll"))
                .run();
        Files.copy(
                BUILT.resolve("ze_loader.dll"), SYSTEM32.resolve("ze_loader.dll"), StandardCopyOption.REPLACE_EXISTING);
    }

    @AfterAll
    static void waitForTheServer() {
        wine("wineserver", "--wait").run();
    }

    @Test
    void theLibraryImportsOnlyWhatWindowsShips() {
        List<String> imports = Command.of("x86_64-w64-mingw32-objdump", "-p", BUILT.resolve("zonda.dll"))
                .run()
                .lines("DLL Name: ");
        assertFalse(imports.isEmpty());
        assertEquals(
                List.of(),
                imports.stream()
                        .map(line -> line.replaceAll(".*: ", ""))
                        .filter(library -> !Windows.ships(library))
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"cpu", "level-zero"})
    void theSuitePasses(String device) throws IOException {
        // JUnit's temporary folders need random numbers, and the JDK's default source calls what Wine 8 lacks.
        Path security = Files.writeString(
                folder.resolve("security"), "security.provider.1=SunMSCAPI\nsecurity.provider.2=SUN\n");
        java(
                        "-Djava.security.properties=" + windows(security),
                        "-Dzonda.test.devices=" + device,
                        "-Dzonda.device=" + device,
                        Command.program("SuiteRunner"),
                        device.equals("cpu") ? Suites.ALL : Suites.KERNELS_AND_CALLS)
                .run()
                .counted("Under Wine on " + device);
    }

    @Test
    void theLoaderIsFoundInSystem32() {
        String jars = Stream.of(Places.CLI, Places.trialJar("windows-x86_64"))
                .map(WineSuite::windows)
                .collect(Collectors.joining(";"));
        Command.Output doctor = wine(
                        "wine",
                        JDK.resolve("Library/lib/jvm/bin/java.exe"),
                        "-cp",
                        jars,
                        "dev.zonda.cli.Main",
                        "doctor")
                .run();
        doctor.has("windows-x86_64", "A kernel on level-zero:0 gives the right result");
        assertEquals(1, doctor.lines("(?i)system32\\\\ze_loader.dll").size(), doctor::toString);
    }

    @Test
    void theCopyOfAKilledJvmIsSweptByTheNext() {
        String temp = "-Djava.io.tmpdir=" + windows(folder);
        java(temp, Command.program("Killed")).run(9).has("is right, on Windows");
        List<String> left = Places.names(folder);
        java(temp, Command.program("Saxpy")).run().has("is right");
        assertEquals(List.of(1, 1), List.of(left.size(), Places.names(folder).size()));
        assertNotEquals(left, Places.names(folder));
    }
}
