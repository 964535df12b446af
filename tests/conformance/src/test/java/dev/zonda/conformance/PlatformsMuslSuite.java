package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The musl jar on a JVM that was built for Alpine. The machine has both C libraries, and each JVM is given both jars. */
class PlatformsMuslSuite {
    private static final Path JAVA = Places.tool("musl-jre-17/bin/java");
    private static final Path MUSL = Places.trialJar("linux-musl-x86_64");

    @TempDir
    Path folder;

    private static Command doctor(Path java) {
        return Command.of(java, "-cp", Places.classPath(Places.CLI, MUSL), "dev.zonda.cli.Main", "doctor");
    }

    /** This JRE has no libawt, which three classes need for their images. */
    @Test
    void theSuitePasses() {
        String jars = Places.classPath(Places.PROGRAMS, MUSL) + File.pathSeparator + Places.BUNDLE + "/*";
        Command.of(JAVA, "-Xmx3g", "-cp", jars, "-Dzonda.test.devices=cpu", "-Dzonda.device=cpu")
                .add(Command.program("SuiteRunner"), "(?!.*(JdkClasses|Snapshot|OrdinaryCoverage)Test)" + Suites.ALL)
                .run()
                .counted("On musl");
    }

    @Test
    void eachJvmChoosesTheJarOfItsOwnCLibrary() {
        doctor(JAVA).run().has("linux-musl-x86_64", "A kernel on cpu:0 gives the right result");
        doctor(Places.JAVA).run().has("linux-x86_64").lacks("linux-musl");
    }

    @Test
    void theDoctorTellsAMissingLibraryFromABrokenOne() {
        doctor(JAVA).run().has("loader was not found").lacks("cannot be loaded");

        Path needed = compile("libneeded.so");
        compile("libze_loader.so.1", "-Wl,--no-as-needed", "-L" + folder, "-lneeded");
        Command.of("rm", needed).run();
        doctor(JAVA)
                .env("LD_LIBRARY_PATH", folder)
                .run(1)
                .has("loader cannot be loaded from libze_loader.so.1", "libneeded.so");
    }

    /** Zonda knows Intel's driver by its name, so under another one the stand-in shows what would happen. */
    @Test
    void theJvmsFaultsStayAwayFromIntelsHandler() {
        assertEquals("the driver's handler was held back", fateOfTheHandlerOf("libze_intel_gpu.so.1"));
        assertEquals("the driver's handler came first", fateOfTheHandlerOf("libunknown.so"));
    }

    private String fateOfTheHandlerOf(String name) {
        Path driver = compile(name);
        Command.Output output = doctor(JAVA)
                .env("ZE_ENABLE_ALT_DRIVERS", driver)
                .property("zonda.levelzero.loader", driver)
                .finish()
                .has("the driver's handler", "A kernel on cpu:0 gives the right result");
        return output.lines("^the driver's handler").get(0);
    }

    private Path compile(String name, Object... options) {
        Path library = folder.resolve(name);
        Command.of("musl-gcc", "-std=c11", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library)
                .add(Places.PROJECT.resolve("installing_driver.c"))
                .add(options)
                .run();
        return library;
    }
}
