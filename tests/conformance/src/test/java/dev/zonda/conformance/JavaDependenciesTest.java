package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds the packages of the API jar to their layers. It reads class files, so a use needs no import to count. */
class JavaDependenciesTest {
    private static final String API = "dev.zonda";
    private static final String LEVEL_ZERO = "dev.zonda.levelzero";
    private static final String INTERNAL = "dev.zonda.internal";
    private static final String KERNEL = "dev.zonda.internal.kernel";
    private static final String BRIDGE = "dev.zonda.internal.bridge";
    private static final String TENSOR = "dev.zonda.internal.tensor";
    private static final String ALGORITHMS = "dev.zonda.internal.algorithms";
    private static final String LIBRARY = "dev.zonda.internal.library";

    /** Every package may also use the public types, since internal code takes devices and tensors too. */
    private static final Map<String, Set<String>> MAY_USE = Map.of(
            INTERNAL, Set.of(),
            KERNEL, Set.of(INTERNAL),
            BRIDGE, Set.of(INTERNAL),
            TENSOR, Set.of(INTERNAL),
            ALGORITHMS, Set.of(INTERNAL, KERNEL, BRIDGE, TENSOR),
            LIBRARY, Set.of(INTERNAL, BRIDGE, TENSOR, ALGORITHMS),
            LEVEL_ZERO, Set.of(INTERNAL, TENSOR),
            API, Set.of(INTERNAL, KERNEL, BRIDGE, TENSOR, ALGORITHMS, LIBRARY));

    /** The accessor hands out a tensor's layout, and so has to name its class. */
    private static final Use EXCEPTION = new Use(INTERNAL + ".Access", TENSOR + ".Layout");

    private static List<Use> uses;

    private record Use(String user, String used) {}

    @BeforeAll
    static void readTheJar() {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text);
        ToolProvider jdeps = ToolProvider.findFirst("jdeps").orElseThrow();
        assertEquals(0, jdeps.run(out, out, "-verbose:class", Places.API.toString()), text::toString);
        uses = Pattern.compile("(?m)^ +(dev\\.zonda\\.\\S+) +-> +(\\S+)")
                .matcher(text.toString())
                .results()
                .map(line -> new Use(line.group(1), line.group(2)))
                .toList();
    }

    @Test
    void everyPackageHasARule() {
        assertEquals(
                MAY_USE.keySet(), uses.stream().map(use -> packageOf(use.user)).collect(Collectors.toSet()));
    }

    @Test
    void packagesUseOnlyThoseBelowThem() {
        assertEquals(
                List.of(EXCEPTION), uses.stream().filter(use -> !isAllowed(use)).toList());
    }

    @Test
    void theApiPackageHidesOnlyWhatCannotLeaveIt() throws ClassNotFoundException {
        Set<String> hidden = new TreeSet<>();
        for (Use use : uses) {
            Class<?> type =
                    Class.forName(use.user, false, getClass().getClassLoader()).getNestHost();
            if (type.getPackageName().equals(API) && !Modifier.isPublic(type.getModifiers())) {
                hidden.add(type.getSimpleName());
            }
        }
        // The accessor's implementation, the superclasses of Gemm and its kin, and what calls Device's constructor.
        assertEquals(Set.of("ApiAccess", "BlasCall", "Devices", "OwnCall"), hidden, "Others belong under " + INTERNAL);
    }

    private static boolean isAllowed(Use use) {
        String from = packageOf(use.user);
        String to = packageOf(use.used);
        return !to.startsWith(API + ".")
                || to.equals(from)
                || MAY_USE.getOrDefault(from, Set.of()).contains(to);
    }

    private static String packageOf(String className) {
        return className.substring(0, className.lastIndexOf('.'));
    }
}
