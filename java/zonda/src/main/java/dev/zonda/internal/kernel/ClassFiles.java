package dev.zonda.internal.kernel;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Instant;

/** Finds a class's file among its loader's resources. */
final class ClassFiles {
    private ClassFiles() {}

    /** Null if there is none; or, with {@code sure}, if it may not be the file that was loaded. */
    static byte[] read(Class<?> type, boolean sure) {
        if (type.isHidden()) {
            return null;
        }
        String name = type.getName().replace('.', '/').concat(".class");
        try (InputStream bytes = sure ? open(type, name) : type.getResourceAsStream("/".concat(name))) {
            return bytes == null ? null : bytes.readAllBytes();
        } catch (IOException | URISyntaxException | IllegalArgumentException e) {
            return null;
        }
    }

    private static InputStream open(Class<?> type, String name) throws IOException, URISyntaxException {
        ClassLoader loader = type.getClassLoader();
        if (loader == null || type.getModule().isNamed()) {
            return type.getModule().getResourceAsStream(name);
        }
        URL own = loader instanceof URLClassLoader urls ? urls.findResource(name) : null;
        URL found = own == null ? loader.getResource(name) : own;
        // A loader that looks at its own classes first may yet look at its parent's resources first.
        URL inherited = loader.getParent() == null ? null : loader.getParent().getResource(name);
        if (found == null || inherited != null && inherited.toString().equals(found.toString())) {
            return null;
        }
        // An IDE may have recompiled the class since it was loaded.
        if (found.getProtocol().equals("file") && new File(found.toURI()).lastModified() > Start.MILLIS) {
            return null;
        }
        return own == null || inherited == null ? loader.getResourceAsStream(name) : own.openStream();
    }

    private static final class Start {
        /** Linux gives it up to a second early, which errs on the safe side. */
        static final long MILLIS = ProcessHandle.current()
                .info()
                .startInstant()
                .orElse(Instant.now())
                .toEpochMilli();
    }
}
