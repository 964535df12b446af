package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.internal.Platform;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where the build's results and the outside tools are. */
final class Places {
    static final String REMEDY =
            "tests/conformance/install.sh installs the outside tools, and with the argument platforms those of that task.";
    static final String VERSION = System.getProperty("conformance.version");
    static final Path ROOT = Path.of(System.getProperty("conformance.root"));
    static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");
    static final Path DIST = ROOT.resolve("build/dist");
    static final Path API = DIST.resolve("zonda-" + VERSION + ".jar");
    static final String HOST = Platform.CURRENT;
    static final Path NATIVES = DIST.resolve("zonda-natives-" + HOST + "-" + VERSION + ".jar");
    static final Path CLI = DIST.resolve("zonda-cli.jar");
    static final Path DRIVER = DIST.resolve("driver/libze_zonda.so");
    static final Path BUNDLE = ROOT.resolve("build/test-bundle");
    static final Path SHIM = ROOT.resolve("java/zonda-onemkl/build/libs/zonda-onemkl-" + VERSION + ".jar");
    static final Path NATIVES_BUILD = ROOT.resolve("java/zonda-natives/build");
    static final Path PROJECT = ROOT.resolve("tests/conformance");
    static final Path PROGRAMS = PROJECT.resolve("build/libs/conformance-" + VERSION + ".jar");

    /** The SPIR-V of every kernel of the JUnit suite, which {@link LoaderSuite} leaves here. */
    static final Path MODULES = PROJECT.resolve("build/modules");

    private Places() {}

    /** Something that the install script puts in the cache. */
    static Path tool(String path) {
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
        Path tool = Path.of(cache, "zonda", path);
        assertTrue(Files.exists(tool), tool + " is missing. " + REMEDY);
        return tool;
    }

    static Path trialJar(String platform) {
        return NATIVES_BUILD.resolve("trial/zonda-natives-" + platform + "-" + VERSION + ".jar");
    }

    static Path scratch(String name) {
        try {
            return Files.createDirectories(PROJECT.resolve("build/scratch").resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String classPath(Path... jars) {
        return Stream.of(jars).map(Path::toString).collect(Collectors.joining(File.pathSeparator));
    }

    /** The files beneath a folder whose names end so, in order. */
    static List<Path> files(Path folder, String ending) {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(
                            file -> Files.isRegularFile(file) && file.toString().endsWith(ending))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<String> names(Path folder) {
        return Stream.of(folder.toFile().list()).sorted().toList();
    }

    /** The small profile's modules are made for a GPU with no doubles, so those with doubles come from the full one. */
    static List<Path> gpuModules(boolean doubles) throws IOException {
        List<Path> modules = new ArrayList<>();
        for (Path module : modules(MODULES.resolve("small"))) {
            // Matrix units differ from one GPU to the next, and have tests of their own.
            if (!Files.readString(Path.of(module + "asm")).contains("matrix_mad")) {
                modules.add(module);
            }
        }
        for (Path module : doubles ? modules(MODULES.resolve("full")) : List.<Path>of()) {
            if (Files.readString(Path.of(module + "asm")).contains("OpCapability Float64")) {
                modules.add(module);
            }
        }
        return modules;
    }

    /** One file for each distinct module beneath a folder. */
    static List<Path> modules(Path folder) {
        Map<String, Path> byHash = new TreeMap<>();
        files(folder, ".spv")
                .forEach(file -> byHash.putIfAbsent(file.getFileName().toString(), file));
        assertTrue(byHash.size() > 50, folder + " has only " + byHash.size() + " modules");
        return List.copyOf(byHash.values());
    }
}
