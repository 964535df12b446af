package dev.zonda.kernel.random;

import dev.zonda.Device;
import dev.zonda.kernel.Javac;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;

/** Compares random kernels with the JVM. Each has a seed of its own. Comparing needs no compiler, and uses all cores. */
public final class RandomKernels {
    private static final String USAGE = """
            RandomKernels run COUNT FIRST_SEED DEVICE    generates, compiles and compares
            RandomKernels generate COUNT FIRST_SEED JAR  generates and compiles
            RandomKernels compare JAR DEVICE             compares what has been generated
            RandomKernels show SEED                      prints one kernel's source
            -Dfamily=sharing gives kernels whose iterations share elements, -Dfamily=loops those with inner loops,
            -Dfamily=shapes those whose ranges may get other axes, and
            -Dfamily=ordinary those with handlers, recursion, collections, strings and objects that change.""";
    private static final int BATCH = 100;

    private RandomKernels() {}

    public static void main(String[] arguments) throws IOException {
        Comparison comparison = null;
        Family family = Family.valueOf(System.getProperty("family", "plain").toUpperCase(Locale.ROOT));
        switch (arguments.length == 0 ? "" : arguments[0] + "/" + (arguments.length - 1)) {
            case "run/3" ->
                comparison = run(
                        family,
                        Integer.parseInt(arguments[1]),
                        Long.parseLong(arguments[2]),
                        Device.byId(arguments[3]));
            case "generate/3" ->
                generate(family, Integer.parseInt(arguments[1]), Long.parseLong(arguments[2]), Path.of(arguments[3]));
            case "compare/2" -> comparison = compare(Path.of(arguments[1]), Device.byId(arguments[2]));
            case "show/1" ->
                System.out.print(family.source(Long.parseLong(arguments[1])).getValue());
            default -> {
                System.err.println(USAGE);
                System.exit(2);
            }
        }
        if (comparison != null) {
            System.out.println(comparison);
            System.exit(comparison.differences.isEmpty() ? 0 : 1);
        }
    }

    static Comparison run(Family family, int count, long firstSeed, Device device) throws IOException {
        Path jar = Files.createTempFile("random-kernels", ".jar");
        try {
            generate(family, count, firstSeed, jar);
            return compare(jar, device);
        } finally {
            Files.delete(jar);
        }
    }

    static void generate(Family family, int count, long firstSeed, Path jar) throws IOException {
        try (JarOutputStream entries = new JarOutputStream(Files.newOutputStream(jar))) {
            for (int first = 0; first < count; first += BATCH) {
                Map<String, String> sources = new TreeMap<>();
                for (long seed = firstSeed + first; seed < firstSeed + Math.min(count, first + BATCH); seed++) {
                    Map.Entry<String, String> source = family.source(seed);
                    sources.put(source.getKey(), source.getValue());
                }
                for (Map.Entry<String, byte[]> file :
                        Javac.compile(sources, "-nowarn").entrySet()) {
                    entries.putNextEntry(new JarEntry(file.getKey() + ".class"));
                    entries.write(file.getValue());
                }
            }
        }
    }

    private static Comparison compare(Path jar, Device device) throws IOException {
        List<String> classes;
        try (JarFile file = new JarFile(jar.toFile())) {
            classes = file.stream()
                    .map(JarEntry::getName)
                    .filter(name -> !name.contains("$"))
                    .map(name -> name.replace(".class", ""))
                    .toList();
        }
        Comparison comparison = new Comparison(device);
        // Each batch has its own loader, so that its classes and their kernels can be collected.
        for (int first = 0; first < classes.size(); first += BATCH) {
            try (URLClassLoader loader =
                    new URLClassLoader(new URL[] {jar.toUri().toURL()}, Subject.class.getClassLoader())) {
                classes.subList(first, Math.min(classes.size(), first + BATCH)).parallelStream()
                        .forEach(name -> comparison.compare(loader, name));
            }
            if (first % (10 * BATCH) == 9 * BATCH) {
                System.out.println(comparison);
                System.gc();
            }
        }
        return comparison;
    }
}
