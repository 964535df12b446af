package dev.zonda.internal.kernel;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;

/**
 * Fields and elements by their offsets, whatever their access, and as fast as compiled code reaches them. It is the JDK's
 * internal {@code Unsafe}, which the native library has let {@link Host} look up. Nothing is checked.
 */
final class RawFields {
    private static final MethodHandle GET_BYTE = find("getByte", byte.class, Object.class, long.class);
    private static final MethodHandle GET_SHORT = find("getShort", short.class, Object.class, long.class);
    private static final MethodHandle GET_INT = find("getInt", int.class, Object.class, long.class);
    private static final MethodHandle GET_LONG = find("getLong", long.class, Object.class, long.class);
    private static final MethodHandle GET_OBJECT = find("getReference", Object.class, Object.class, long.class);
    private static final MethodHandle PUT_BYTE = find("putByte", void.class, Object.class, long.class, byte.class);
    private static final MethodHandle PUT_SHORT = find("putShort", void.class, Object.class, long.class, short.class);
    private static final MethodHandle PUT_INT = find("putInt", void.class, Object.class, long.class, int.class);
    private static final MethodHandle PUT_LONG = find("putLong", void.class, Object.class, long.class, long.class);
    private static final MethodHandle PUT_OBJECT =
            find("putReference", void.class, Object.class, long.class, Object.class);
    private static final MethodHandle OFFSET = find("objectFieldOffset", long.class, Class.class, String.class);
    private static final MethodHandle STATIC_OFFSET = find("staticFieldOffset", long.class, Field.class);
    private static final MethodHandle STATIC_BASE = find("staticFieldBase", Object.class, Field.class);
    private static final MethodHandle FIRST_ELEMENT = find("arrayBaseOffset", long.class, Class.class);
    private static final MethodHandle INITIALIZE = find("ensureClassInitialized", void.class, Class.class);
    private static final MethodHandle ALLOCATE = find("allocateInstance", Object.class, Class.class);

    private RawFields() {}

    private static MethodHandle find(String name, Class<?> result, Class<?>... parameters) {
        try {
            MethodHandles.Lookup lookup = Host.trusted;
            Class<?> type = Class.forName("jdk.internal.misc.Unsafe");
            Object unsafe = lookup.findStatic(type, "getUnsafe", MethodType.methodType(type))
                    .invoke();
            MethodHandle method = lookup.unreflect(type.getMethod(name, parameters));
            return method.bindTo(unsafe).asType(MethodType.methodType(result, parameters));
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    private static RuntimeException unchecked(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return new IllegalStateException("This JVM does not let Zonda reach the fields of captured objects", failure);
    }

    /** The bits of a primitive of this many bytes. */
    static long get(Object holder, long offset, int size) {
        try {
            return switch (size) {
                case 1 -> (byte) GET_BYTE.invokeExact(holder, offset);
                case 2 -> (short) GET_SHORT.invokeExact(holder, offset);
                case 4 -> (int) GET_INT.invokeExact(holder, offset);
                default -> (long) GET_LONG.invokeExact(holder, offset);
            };
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    static void put(Object holder, long offset, int size, long bits) {
        try {
            switch (size) {
                case 1 -> PUT_BYTE.invokeExact(holder, offset, (byte) bits);
                case 2 -> PUT_SHORT.invokeExact(holder, offset, (short) bits);
                case 4 -> PUT_INT.invokeExact(holder, offset, (int) bits);
                default -> PUT_LONG.invokeExact(holder, offset, bits);
            }
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    static Object getObject(Object holder, long offset) {
        try {
            return (Object) GET_OBJECT.invokeExact(holder, offset);
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    static void putObject(Object holder, long offset, Object value) {
        try {
            PUT_OBJECT.invokeExact(holder, offset, value);
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /** Of a field that this class declares. */
    static long offset(Class<?> owner, String name) {
        try {
            return (long) OFFSET.invokeExact(owner, name);
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /** Where a static field is. */
    record Static(Object holder, long offset) {}

    /** It initialises the class. */
    static Static findStatic(Class<?> owner, String name) {
        try {
            INITIALIZE.invokeExact(owner);
            Field field = owner.getDeclaredField(name);
            return new Static((Object) STATIC_BASE.invokeExact(field), (long) STATIC_OFFSET.invokeExact(field));
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    static long firstElement(Class<?> arrayType) {
        try {
            return (long) FIRST_ELEMENT.invokeExact(arrayType);
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /** An object whose constructor has not run. */
    static Object allocate(Class<?> type) {
        try {
            return (Object) ALLOCATE.invokeExact(type);
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }
}
