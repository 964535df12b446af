package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.ZipFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What can be read from the libraries of systems that nothing here can run. */
class PlatformsFilesSuite {
    private static Path built(String platform, String file) {
        return Places.NATIVES_BUILD.resolve("trial-" + platform).resolve(file);
    }

    /** The first group of each match, in order. There must be one. */
    private static List<String> find(String pattern, Command.Output output) {
        List<String> found = Pattern.compile(pattern, Pattern.MULTILINE)
                .matcher(output.text())
                .results()
                .map(match -> match.group(1))
                .distinct()
                .sorted()
                .toList();
        assertFalse(found.isEmpty(), output::toString);
        return found;
    }

    private static List<String> elfExports(Path library) {
        return find(
                " T (\\S+)$",
                Command.of("llvm-nm", "--dynamic", "--defined-only", library).run());
    }

    /** Those of the library that runs the suite, or of the driver that Intel's loader takes. */
    private static List<String> rightExports(String library) {
        return elfExports(library.equals("zonda") ? built("linux-musl-x86_64", "libzonda.so") : Places.DRIVER);
    }

    private static Command.Output machO(Path library, String part) {
        return Command.of("llvm-objdump", "--macho", part, library).run();
    }

    @ParameterizedTest
    @CsvSource({"aarch64, ARM64, zonda", "aarch64, ARM64, ze_zonda", "x86_64, X86_64, zonda", "x86_64, X86_64, ze_zonda"
    })
    void aLibraryForMacOs12(String processor, String applesName, String name) {
        Path library = built("macos-" + processor, "lib" + name + ".dylib");
        Command.Output headers = machO(library, "--private-headers");
        assertEquals(List.of(applesName), find("^MH_MAGIC_64 +(\\w+) .* DYLIB .*NOUNDEFS.*TWOLEVEL", headers));
        assertEquals(List.of("12.0"), find("platform macos\\s+sdk \\S+\\s+minos (\\S+)", headers));
        assertEquals(
                List.of("/usr/lib/libSystem.B.dylib"),
                find("cmd LC_(?!ID_)\\w+_DYLIB\\s+cmdsize \\d+\\s+name (\\S+)", headers));
        assertEquals(rightExports(name), find("^0x\\w+ +_(\\S+)", machO(library, "--exports-trie")));
    }

    /** Apple silicon ends a process that maps a page whose hash is not the signed one, as after a careless strip. */
    @ParameterizedTest
    @ValueSource(strings = {"libzonda.dylib", "libze_zonda.dylib"})
    void aLibraryForAppleSiliconIsSignedAndFitsItsPages(String name) throws IOException, NoSuchAlgorithmException {
        Path library = built("macos-aarch64", name);
        Command.Output headers = machO(library, "--private-headers");
        for (String start : find("(?:vmaddr|fileoff) (\\w+)$", headers)) {
            assertEquals(0, Long.decode(start) % (16 << 10), start);
        }

        int signature = Integer.parseInt(find("LC_CODE_SIGNATURE\\s+cmdsize \\d+\\s+dataoff (\\d+)", headers)
                .get(0));
        byte[] bytes = Files.readAllBytes(library);
        ByteBuffer file = ByteBuffer.wrap(bytes);
        int directory = signature + file.getInt(signature + 16);
        assertEquals(0xfade0c02, file.getInt(directory), "the mark of a code directory");
        assertEquals(signature, file.getInt(directory + 32), "the number of signed bytes");
        int hash = directory + file.getInt(directory + 16);
        int pageBytes = 1 << file.get(directory + 39);
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        for (int page = 0; page < signature; page += pageBytes, hash += sha.getDigestLength()) {
            sha.update(bytes, page, Math.min(pageBytes, signature - page));
            assertArrayEquals(sha.digest(), Arrays.copyOfRange(bytes, hash, hash + sha.getDigestLength()));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"zonda", "ze_zonda"})
    void aLibraryForWindowsOnArm(String name) {
        Path library = built("windows-aarch64", name + ".dll");
        Command.Output parts = Command.of("llvm-readobj", "--file-headers", "--coff-imports", "--coff-exports", library)
                .run()
                .has("IMAGE_FILE_MACHINE_ARM64 ");
        assertEquals(rightExports(name), find("Export \\{\\s+Ordinal: \\d+\\s+Name: (\\S+)", parts));
        for (String imported : find("Import \\{\\s+Name: (\\S+)", parts)) {
            assertTrue(Windows.ships(imported), imported);
        }
    }

    /** Alpine has no libgcc unless it is asked for. */
    @ParameterizedTest
    @CsvSource({
        "x86_64, X86_64, zonda",
        "x86_64, X86_64, ze_zonda",
        "aarch64, AARCH64, zonda",
        "aarch64, AARCH64, ze_zonda"
    })
    void aLibraryForMusl(String processor, String elfsName, String name) {
        Path library = built("linux-musl-" + processor, "lib" + name + ".so");
        Command.Output parts = Command.of(
                        "llvm-readobj", "--file-headers", "--dynamic-table", "--version-info", library)
                .run()
                .has("EM_" + elfsName)
                .lacks("GLIBC");
        assertEquals(List.of("libc.so"), find("NEEDED .*\\[(.*)]", parts));
        assertEquals(rightExports(name), elfExports(library));
    }

    @ParameterizedTest
    @CsvSource({
        "macos-aarch64, libzonda.dylib",
        "macos-x86_64, libzonda.dylib",
        "windows-aarch64, zonda.dll",
        "linux-musl-aarch64, libzonda.so"
    })
    void aJarHasItsLibraryWhereTheLoaderLooks(String platform, String file) throws IOException {
        try (ZipFile jar = new ZipFile(Places.trialJar(platform).toFile())) {
            assertNotNull(jar.getEntry("dev/zonda/natives/" + platform + "/" + Places.VERSION + "/" + file));
        }
    }
}
