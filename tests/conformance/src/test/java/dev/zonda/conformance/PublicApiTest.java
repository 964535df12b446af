package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What programs can be compiled against is what {@code api.txt} records. A line that goes from it is a break. */
class PublicApiTest {
    private static final Path RECORDED = Places.ROOT.resolve("java/zonda/api.txt");

    @Test
    void theApiIsAsRecorded() throws IOException, ClassNotFoundException {
        List<String> present = new ArrayList<>();
        for (Class<?> type : exportedClasses()) {
            describe(type).distinct().sorted().forEach(line -> present.add(shortened(type.getName() + ": " + line)));
        }
        Path fresh = Files.write(Places.scratch("api").resolve("api.txt"), present);
        List<String> recorded = Files.readAllLines(RECORDED);
        assertEquals(List.of(), without(recorded, present), "Programs that use these would break");
        assertEquals(List.of(), without(present, recorded), "To promise these, copy " + fresh + " to " + RECORDED);
        assertEquals(
                List.of(),
                present.stream().filter(line -> line.contains("internal.")).toList());
    }

    private static List<Class<?>> exportedClasses() throws IOException, ClassNotFoundException {
        ModuleReference module = ModuleFinder.of(Places.API).find("dev.zonda").orElseThrow();
        Set<String> exported = module.descriptor().exports().stream()
                .map(ModuleDescriptor.Exports::source)
                .collect(Collectors.toSet());
        List<Class<?>> classes = new ArrayList<>();
        try (ModuleReader reader = module.open()) {
            for (String file : reader.list()
                    .filter(name -> name.matches("dev/.*[.]class"))
                    .sorted()
                    .toList()) {
                String name = file.replace(".class", "").replace('/', '.');
                Class<?> type = Class.forName(name, false, PublicApiTest.class.getClassLoader());
                if (exported.contains(type.getPackageName()) && isVisible(type)) {
                    classes.add(type);
                }
            }
        }
        return classes;
    }

    private static boolean isVisible(Class<?> type) {
        return type == null || Modifier.isPublic(type.getModifiers()) && isVisible(type.getEnclosingClass());
    }

    private static Stream<String> describe(Class<?> type) {
        Stream<String> supertypes = Stream.concat(
                        Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(supertype ->
                        !(supertype instanceof Class<?> plain) || plain != Object.class && isVisible(plain))
                .map(Type::getTypeName)
                .map(name -> "is " + name);
        // What comes from a hidden supertype is recorded nowhere else.
        Stream<String> members = Stream.of(type.getConstructors(), type.getFields(), type.getMethods())
                .<Member>flatMap(Stream::of)
                .filter(member -> member.getDeclaringClass() == type || !isVisible(member.getDeclaringClass()))
                .filter(member -> member.getDeclaringClass().getName().startsWith("dev.zonda."))
                .map(PublicApiTest::signature);
        // Newer JDKs add whether the class is sealed.
        String header = type.toGenericString().replaceAll("(non-)?sealed ", "");
        return Stream.of(Stream.of(header), supertypes, members).flatMap(lines -> lines);
    }

    private static String signature(Member member) {
        String text = member instanceof Field field ? field.toGenericString() : ((Executable) member).toGenericString();
        return text.replace(member.getDeclaringClass().getName() + ".", "").replace("synchronized ", "");
    }

    private static String shortened(String line) {
        return line.replaceAll("dev[.]zonda[.]|java[.]lang[.]|public ", "");
    }

    private static List<String> without(List<String> lines, List<String> others) {
        return lines.stream().filter(line -> !others.contains(line)).toList();
    }
}
