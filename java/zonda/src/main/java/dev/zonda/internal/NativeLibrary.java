package dev.zonda.internal;

import dev.zonda.ZondaException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Finds this system's native library in its jar, and loads a private copy of it. */
public final class NativeLibrary {
    private static final String FILE = System.mapLibraryName("zonda");

    private NativeLibrary() {}

    /** Such as {@code linux-x86_64}. */
    public static String platform() {
        String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
        return system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
    }

    /** The version of the API jar. */
    public static String version() {
        try (InputStream text = NativeLibrary.class.getResourceAsStream("version.txt")) {
            return new String(text.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void load() {
        String resource = "dev/zonda/natives/" + platform() + "/" + FILE;
        URL library = NativeLibrary.class.getClassLoader().getResource(resource);
        if (library == null) {
            throw new ZondaException("Zonda has no native library for " + platform() + ": " + resource
                    + " is not on the class path. It comes from dev.zonda:zonda-natives-" + platform() + ".");
        }
        try {
            loadCopy(library);
        } catch (IOException | UnsatisfiedLinkError e) {
            throw new ZondaException("Cannot load " + library + " by way of java.io.tmpdir: " + e, e);
        }
        if (!Native.version().equals(version())) {
            throw new ZondaException(
                    "Zonda " + version() + " cannot use version " + Native.version() + " of " + library);
        }
    }

    @SuppressWarnings("restricted")
    private static void loadCopy(URL library) throws IOException {
        // The folder is new, and only its owner can write to it.
        Path folder = Files.createTempDirectory("zonda-").toAbsolutePath();
        Path copy = folder.resolve(FILE);
        try (InputStream bytes = library.openStream()) {
            Files.copy(bytes, copy);
            System.load(copy.toString());
        } finally {
            // Windows will not delete a library that is in use.
            if (copy.toFile().delete()) {
                Files.delete(folder);
            }
        }
    }
}
