package dev.zonda.tornado;

import dev.zonda.internal.ElementType;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;
import uk.ac.manchester.tornado.api.types.arrays.TornadoNativeArray;

/**
 * Memory of the host that a device can have a copy of.
 *
 * @param host an array of primitives, or a segment with its header
 */
record Buffer(Object host, long bytes, ElementType type) {
    private static final Map<Class<?>, Integer> SIZES = Map.of(
            boolean.class,
            1,
            byte.class,
            1,
            char.class,
            2,
            short.class,
            2,
            int.class,
            4,
            float.class,
            4,
            long.class,
            8,
            double.class,
            8);

    private static final ClassValue<List<Field>> REFERENCES = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            Stream<Field> own = Stream.of(type.getDeclaredFields())
                    .filter(field -> !Modifier.isStatic(field.getModifiers())
                            && !field.getType().isPrimitive())
                    .filter(Field::trySetAccessible);
            return Stream.concat(
                            own, type.getSuperclass() == null ? Stream.empty() : get(type.getSuperclass()).stream())
                    .toList();
        }
    };

    /** Of an off-heap array, or of an array of primitives. */
    static Buffer of(Object array) {
        if (array instanceof TornadoNativeArray offHeap) {
            ElementType type = switch (array.getClass().getSimpleName()) {
                case "FloatArray" -> ElementType.FLOAT;
                case "DoubleArray" -> ElementType.DOUBLE;
                case "IntArray" -> ElementType.INT;
                case "HalfFloatArray" -> ElementType.HALF;
                default -> ElementType.BYTE;
            };
            return new Buffer(Segment.of(offHeap), offHeap.getNumBytesOfSegmentWithHeader(), type);
        }
        Integer size = array.getClass().isArray() ? SIZES.get(array.getClass().getComponentType()) : null;
        if (size == null) {
            throw new TornadoRuntimeException(
                    "Expected an array of primitives, not a " + array.getClass().getTypeName());
        }
        return new Buffer(array, (long) size * Array.getLength(array), ElementType.BYTE);
    }

    static void refuseDeviceView(Object object) {
        if (object instanceof TornadoNativeArray array) {
            Segment.of(array);
        }
    }

    /** Those that an object is, or reaches through fields and elements. */
    static List<Buffer> within(Object root) {
        List<Buffer> found = new ArrayList<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Object> pending = new ArrayList<>(Collections.singletonList(root));
        while (!pending.isEmpty()) {
            Object next = pending.remove(pending.size() - 1);
            if (next == null || !seen.add(next)) {
                continue;
            }
            if (next instanceof Object[] elements) {
                pending.addAll(Arrays.asList(elements));
            } else if (next instanceof TornadoNativeArray || next.getClass().isArray()) {
                found.add(of(next));
            } else if (next instanceof java.nio.Buffer
                    || next.getClass().getPackageName().equals("jdk.internal.foreign")) {
                throw Unsupported.feature(
                        "Transferring a memory segment or an NIO buffer that is not one of the API's arrays");
            } else {
                REFERENCES.get(next.getClass()).forEach(field -> pending.add(read(field, next)));
            }
        }
        return found;
    }

    private static Object read(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    /** The plug-in is built for Java 17, which cannot name {@code MemorySegment}. */
    private static final class Segment {
        static Object of(TornadoNativeArray array) {
            try {
                return TornadoNativeArray.class
                        .getMethod("getSegmentWithHeader")
                        .invoke(array);
            } catch (ReflectiveOperationException e) {
                if (e.getCause() instanceof UnsupportedOperationException) {
                    throw Unsupported.feature("An array that is a view of another library's device memory");
                }
                throw new IllegalStateException(e);
            }
        }
    }
}
