package dev.zonda.internal;

import dev.zonda.ZondaException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Finds this system's native library in its jar, and loads a private copy of it. */
public final class NativeLibrary {
    private static final String FILE = System.mapLibraryName("zonda");
    private static final String PLATFORMS =
            "linux-x86_64, linux-musl-x86_64, macos-x86_64, windows-x86_64, and each of those with aarch64";

    private static volatile String origin = "";

    private NativeLibrary() {}

    /** The version of the API jar. */
    public static String version() {
        return new String(read(NativeLibrary.class.getResource("version.txt")), StandardCharsets.UTF_8);
    }

    /** Where the loaded library came from. */
    public static String origin() {
        return origin;
    }

    static void load() {
        // An earlier start may have failed after this step.
        if (!origin.isEmpty()) {
            return;
        }
        // The version is in the path, so that the right jar is found among others.
        String resource = version() + "/" + FILE;
        URL library = find(resource).orElseThrow(() -> missing(resource));
        List<String> failures = new ArrayList<>();
        for (String place : PrivateFolder.places()) {
            try (PrivateFolder folder = PrivateFolder.in(place)) {
                loadCopy(library, folder.path().resolve(FILE));
                origin = library.toString();
                return;
            } catch (IOException | InvalidPathException | UnsatisfiedLinkError e) {
                failures.add(place + ": " + e);
            }
        }
        throw new ZondaException("Zonda cannot load " + library + " on " + Platform.CURRENT
                + ". It needs a folder that only this user can"
                + " change and that programs may run from; -Dzonda.tmpdir or ZONDA_TMPDIR names one. It tried:\n  "
                + String.join("\n  ", failures));
    }

    /** Comes after the settings have been passed on. */
    static void start() {
        startRuntime();
        if (offerShim("blas")) {
            List.of("dft", "lapack", "sparse").forEach(NativeLibrary::offerShim);
        }
    }

    /** Says whether the class path has the shim for this domain of oneMKL. */
    private static boolean offerShim(String domain) {
        Optional<URL> shim = find(version() + "/" + System.mapLibraryName("zonda_onemkl_" + domain));
        shim.ifPresent(file -> provideShim(domain, read(file)));
        return shim.isPresent();
    }

    private static native void startRuntime();

    private static native void provideShim(String domain, byte[] file);

    /** Gives the rows of {@link Facts}. */
    static native long[] facts();

    @SuppressWarnings("restricted")
    private static void loadCopy(URL library, Path copy) throws IOException {
        try (InputStream bytes = open(library)) {
            Files.copy(bytes, copy);
        }
        try {
            System.load(copy.toString());
        } catch (IllegalCallerException e) {
            Module module = NativeLibrary.class.getModule();
            throw new ZondaException(
                    "This JVM denies native access to Zonda. Start it with --enable-native-access="
                            + (module.isNamed() ? module.getName() : "ALL-UNNAMED"),
                    e);
        }
    }

    private static ZondaException missing(String resource) {
        String artifact = "dev.zonda:zonda-natives-" + Platform.CURRENT;
        Optional<URL> other = find("version.txt");
        if (other.isPresent()) {
            return new ZondaException("Zonda " + version() + " cannot use version "
                    + new String(read(other.get()), StandardCharsets.UTF_8) + " of " + artifact + ", at " + other.get()
                    + ". Give both artifacts one version.");
        }
        return new ZondaException("Zonda has no native library for " + Platform.CURRENT + ": it looked for " + folder()
                + resource + " on the class path and the module path. That comes from " + artifact
                + ", and such artifacts exist for " + PLATFORMS + ".");
    }

    private static String folder() {
        return "dev/zonda/natives/" + Platform.CURRENT + "/";
    }

    private static Optional<URL> find(String name) {
        ClassLoader loader =
                Objects.requireNonNullElse(NativeLibrary.class.getClassLoader(), ClassLoader.getSystemClassLoader());
        URL found = loader.getResource(folder() + name);
        return found == null && NativeLibrary.class.getModule().isNamed()
                ? findOnModulePath(folder() + name)
                : Optional.ofNullable(found);
    }

    /** No module requires the native jars, so they are on the module path without being resolved. */
    private static Optional<URL> findOnModulePath(String resource) {
        for (String entry : System.getProperty("jdk.module.path", "").split(File.pathSeparator)) {
            for (ModuleReference module : ModuleFinder.of(Path.of(entry)).findAll()) {
                if (module.descriptor().name().startsWith("dev.zonda.")) {
                    try (ModuleReader reader = module.open()) {
                        Optional<URI> found = reader.find(resource);
                        if (found.isPresent()) {
                            return Optional.of(found.get().toURL());
                        }
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }
            }
        }
        return Optional.empty();
    }

    /** A cached jar would be shared with other class loaders, which may close it, and on Windows would stay locked. */
    private static InputStream open(URL resource) throws IOException {
        URLConnection connection = resource.openConnection();
        connection.setUseCaches(false);
        return connection.getInputStream();
    }

    private static byte[] read(URL resource) {
        try (InputStream bytes = open(resource)) {
            return bytes.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
