package dev.zonda.internal.kernel;

import dev.zonda.KernelCompileException;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * What the compiler calls, through JNI, where Java is simpler than JNI. It keeps clear of lambdas and string
 * concatenation, whose first use would add to the first launch's time.
 */
final class Host {
    /** It reaches every member, as JNI does. {@link RawFields} is made with it. */
    static volatile MethodHandles.Lookup trusted;

    private Host() {}

    /** @param marks those of the plan that the launch is in, or null */
    static Object graph(Object lookup, Object[] classes, long[] codes, String[] names, Object[] roots, Object marks) {
        trusted = (MethodHandles.Lookup) lookup;
        List<Column.Use> uses = ObjectGraph.uses(classes, codes, names);
        return marks == null
                ? new ObjectGraph(classes, uses, roots, null)
                : ((Marks) marks).graph(classes, uses, roots);
    }

    static String intern(String text) {
        return text.intern();
    }

    static int identityHash(Object object) {
        return System.identityHashCode(object);
    }

    static long compareAndExchange(Object array, int index, long expected, long value) {
        return array.getClass().isArray()
                ? ArrayBits.compareAndExchange(array, index, expected, value)
                : Cells.compareAndExchange(array, expected, value);
    }

    static long readCell(Object cell) {
        return Cells.read(cell);
    }

    /** Whether a class has no subclasses, and stays loaded for as long as Zonda does. */
    static boolean isLastingLeaf(Class<?> type) {
        // Other hidden classes than those of lambdas may go before their loader.
        return type.getClassLoader() == Host.class.getClassLoader()
                && Modifier.isFinal(type.getModifiers())
                && !type.isArray()
                && (!type.isHidden()
                        || type.getName().startsWith("dev.zonda.")
                                && type.getName().contains("$$Lambda"));
    }

    /** As in a class file. */
    static String name(Class<?> type) {
        return type.getName().replace('/', '+').replace('.', '/');
    }

    /** Loads a class as {@code from} would, or else as Zonda would. */
    static Class<?> find(Class<?> from, String name) throws ClassNotFoundException {
        return Class.forName(name.replace('/', '.'), false, (from == null ? Host.class : from).getClassLoader());
    }

    /** The class's resource, if it is what the JVM was given. */
    static byte[] loadedClassFile(Class<?> type, Map<?, ?> requested) {
        return ClassFiles.isOwn(type) || ClassFiles.isAsLoaded(type, requested) ? ClassFiles.read(type) : null;
    }

    /** The same, if the class is Zonda's. Probes in those would only get in a kernel's way. */
    static byte[] ownClassFile(Class<?> type) {
        return ClassFiles.isOwn(type) ? ClassFiles.read(type) : null;
    }

    static byte[] anyClassFile(Class<?> type) {
        return ClassFiles.read(type);
    }

    /** JVMTI shows only classes that are linked. Reflection links one without initialising it. */
    static Void link(Class<?> type) {
        try {
            type.getFields();
        } catch (NoClassDefFoundError e) {
            // The type of a field is missing, which is found out only once the class is linked.
        }
        return null;
    }

    static String[] interfaces(Class<?> type) {
        Class<?>[] interfaces = type.getInterfaces();
        String[] names = new String[interfaces.length];
        for (int i = 0; i < names.length; i++) {
            names[i] = name(interfaces[i]);
        }
        return names;
    }

    static Class<?>[] substitutes(String name) {
        return Substitutes.of(name);
    }

    /** Its own method, the method that it calls, and then the name and descriptor of each captured value. */
    static String[] describeLambda(Class<?> type, Object replacement) {
        if (!(replacement instanceof SerializedLambda lambda)) {
            return new String[0];
        }
        List<String> parts = new ArrayList<>(List.of(
                lambda.getFunctionalInterfaceClass(),
                lambda.getFunctionalInterfaceMethodName(),
                lambda.getFunctionalInterfaceMethodSignature(),
                lambda.getInstantiatedMethodType(),
                MethodHandleInfo.referenceKindToString(lambda.getImplMethodKind()),
                lambda.getImplClass(),
                lambda.getImplMethodName(),
                lambda.getImplMethodSignature()));
        for (Field field : type.getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers())) {
                parts.add(field.getName());
                parts.add(field.getType().descriptorString());
            }
        }
        return parts.toArray(new String[0]);
    }

    static String describe(Throwable failure) {
        return (failure.getCause() == null ? failure : failure.getCause()).toString();
    }

    /**
     * Puts a kernel's frames above the native call that ran it. Each is a class, a method, a file or nothing, and a line.
     */
    static Throwable addFrames(Throwable exception, String[] frames) {
        List<StackTraceElement> trace = new ArrayList<>(Arrays.asList(exception.getStackTrace()));
        int place = 0;
        while (place < trace.size() && !trace.get(place).getClassName().equals("dev.zonda.internal.Native")) {
            place++;
        }
        // An exception with no such frame was made earlier, or keeps no trace.
        for (int i = 0; i < frames.length && place < trace.size(); i += 4) {
            String file = frames[i + 2].isEmpty() ? null : frames[i + 2];
            trace.add(place++, new StackTraceElement(frames[i], frames[i + 1], file, Integer.parseInt(frames[i + 3])));
        }
        exception.setStackTrace(trace.toArray(new StackTraceElement[0]));
        return exception;
    }

    static Throwable markBare(Throwable exception, String reason) {
        exception.addSuppressed(new KernelCompileException(
                "The exception lacks its arguments, since the kernel left out the code that makes them: "
                        .concat(reason)));
        return exception;
    }

    /** An array of this class, from an {@code Object[]} or from the bits of primitives. */
    static Object array(Class<?> type, Object values) {
        if (values instanceof long[] bits) {
            return ArrayBits.of(type, bits);
        }
        Object[] objects = (Object[]) values;
        return Arrays.copyOf(objects, objects.length, type.asSubclass(Object[].class));
    }

    static Void print(long[] log, String[] prints) {
        PrintLog.print(log, prints);
        return null;
    }
}
