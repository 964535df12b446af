package dev.zonda.conformance;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;

/** Runs {@link Saxpy} in two class loaders at once, drops them, and runs it in a third. The arguments are their jars. */
public final class ClassLoaders {
    private ClassLoaders() {}

    public static void main(String[] jars) throws Exception {
        try (URLClassLoader first = open(jars);
                URLClassLoader second = open(jars)) {
            for (ClassLoader loader : List.of(first, second, first)) {
                saxpy(loader);
            }
        }
        for (int i = 0; i < 5; i++) {
            System.gc();
            Thread.sleep(50);
        }
        try (URLClassLoader third = open(jars)) {
            saxpy(third);
        }
    }

    private static URLClassLoader open(String[] jars) throws IOException {
        URL[] urls = new URL[jars.length];
        for (int i = 0; i < jars.length; i++) {
            urls[i] = Path.of(jars[i]).toUri().toURL();
        }
        return new URLClassLoader(urls, ClassLoader.getPlatformClassLoader());
    }

    private static void saxpy(ClassLoader loader) throws ReflectiveOperationException {
        loader.loadClass("dev.zonda.conformance.Saxpy")
                .getMethod("main", String[].class)
                .invoke(null, (Object) new String[0]);
    }
}
