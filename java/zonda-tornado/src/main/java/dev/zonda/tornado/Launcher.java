package dev.zonda.tornado;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Runs an unchanged TornadoVM program on Zonda: {@code java -cp ... dev.zonda.tornado.Launcher MAIN ARGUMENTS...}. */
public final class Launcher {
    private Launcher() {}

    /** Makes Zonda the implementation of TornadoVM's API. An application calls it before it first uses that API. */
    public static void install() {
        System.setProperty("tornado.load.api.implementation", Graph.class.getName());
        System.setProperty("tornado.load.runtime.implementation", Backend.class.getName());
        System.setProperty("tornado.load.tornado.implementation", Settings.class.getName());
    }

    public static void main(String[] arguments) throws Throwable {
        if (arguments.length == 0) {
            System.err.println("Usage: java -cp ... " + Launcher.class.getName() + " MAIN_CLASS [ARGUMENTS...]");
            System.exit(2);
        }
        install();
        Class<?> program =
                Class.forName(arguments[0], false, Thread.currentThread().getContextClassLoader());
        Method main = mainOf(program, String[].class)
                .or(() -> mainOf(program))
                .orElseThrow(() -> new NoSuchMethodException(program.getName() + " has no main method"));
        main.setAccessible(true);
        Object[] given = {Arrays.copyOfRange(arguments, 1, arguments.length)};
        try {
            Object receiver = Modifier.isStatic(main.getModifiers()) ? null : instanceOf(program);
            main.invoke(receiver, Arrays.copyOf(given, main.getParameterCount()));
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** As JDK 25 finds it: declared or inherited, static or not, and with any access but private. */
    private static Optional<Method> mainOf(Class<?> program, Class<?>... parameters) {
        Stream<Method> declared = Stream.<Class<?>>iterate(program, Objects::nonNull, Class::getSuperclass)
                .flatMap(type -> Stream.of(type.getDeclaredMethods()));
        return Stream.concat(declared, Stream.of(program.getMethods()))
                .filter(method ->
                        "main".equals(method.getName()) && Arrays.equals(method.getParameterTypes(), parameters))
                .filter(method -> method.getReturnType() == void.class && !Modifier.isPrivate(method.getModifiers()))
                .findFirst();
    }

    private static Object instanceOf(Class<?> program) throws ReflectiveOperationException {
        Constructor<?> constructor = program.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }
}
