package dev.zonda.internal.kernel;

import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * What the compiler calls, through JNI, where Java is simpler than JNI. It keeps clear of lambdas and string
 * concatenation, whose first use would add to the first launch's time.
 */
final class Host {
    private Host() {}

    static int identityHash(Object object) {
        return System.identityHashCode(object);
    }

    /** As in a class file. */
    static String name(Class<?> type) {
        return type.getName().replace('/', '+').replace('.', '/');
    }

    /** Loads a class as {@code from} would, or else as Zonda would. */
    static Class<?> find(Class<?> from, String name) throws ClassNotFoundException {
        return Class.forName(name.replace('/', '.'), false, (from == null ? Host.class : from).getClassLoader());
    }

    static byte[] classFile(Class<?> type) {
        return ClassFiles.read(type, true);
    }

    static byte[] anyClassFile(Class<?> type) {
        return ClassFiles.read(type, false);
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

    /** Each frame is a class, a method, a file or nothing, and a line. */
    static Throwable addFrames(Throwable exception, String[] frames) {
        List<StackTraceElement> trace = new ArrayList<>();
        for (int i = 0; i < frames.length; i += 4) {
            String file = frames[i + 2].isEmpty() ? null : frames[i + 2];
            trace.add(new StackTraceElement(frames[i], frames[i + 1], file, Integer.parseInt(frames[i + 3])));
        }
        trace.addAll(Arrays.asList(exception.getStackTrace()));
        exception.setStackTrace(trace.toArray(new StackTraceElement[0]));
        return exception;
    }

    static Void print(long[] log, String[] prints) {
        PrintLog.print(log, prints);
        return null;
    }
}
