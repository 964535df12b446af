package dev.zonda.internal.kernel;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Methods that a kernel runs in place of others. A class of substitutes has a static method for each, with the same
 * name and parameters or else a {@link Replaces}; it takes the receiver, if there is one, first. A parameter of
 * type {@code Object} stands for any reference. A result that is primitive or void must be the same; but one that
 * gives a float stands in for a call whose {@code short} is at once made a float or a double. A native
 * substitute leaves the method as it is, so that no later one takes it.
 */
public final class Substitutes {
    private static final Map<String, Class<?>[]> HOLDERS = new ConcurrentHashMap<>();

    static {
        register("java.lang.System", ArrayCopies.class);
        register("java.lang.Enum", Enums.class);
        register("java.lang.Math", Randoms.class);
        register("java.lang.StrictMath", Randoms.class);
        register("java.lang.String", Strings.class);
        register("java.awt.image.BufferedImage", Images.class);
        register("java.util.Arrays", ArrayMethods.class);
        register("java.util.EnumMap", Enums.Maps.class);
        register("java.util.RegularEnumSet", Enums.Sets.class);
        register("java.util.HashMap", HashMaps.class);
        register("java.util.HashMap$TreeNode", HashMaps.Trees.class);
        register("java.util.LinkedHashMap", HashMaps.class);
        register("java.util.Random", Randoms.Seeded.class);
        register("java.util.concurrent.ThreadLocalRandom", Randoms.class);
        register("jdk.internal.misc.ScopedMemoryAccess", HeapBuffers.class);
        register("java.util.Objects", RangeChecks.class);
        register("jdk.internal.util.ArraysSupport", ArrayMismatches.class);
        register("java.lang.foreign.MemorySegment", Segments.class);
        register("java.nio.ByteBuffer", BufferCopies.class);
        register("java.nio.DirectByteBuffer", DirectBuffers.Bytes.class);
        register("java.util.concurrent.atomic.AtomicBoolean", Cells.Booleans.class);
        register("java.util.concurrent.atomic.AtomicInteger", IntCells.class);
        register("java.util.concurrent.atomic.AtomicIntegerArray", IntCells.class);
        register("java.util.concurrent.atomic.AtomicLong", LongCells.class);
        register("java.util.concurrent.atomic.AtomicLongArray", LongCells.class);
        register("java.util.concurrent.atomic.LongAdder", Cells.Adders.class);
        register("java.util.concurrent.atomic.DoubleAdder", Cells.Adders.class);
        registerView("Char", DirectBuffers.Chars.class);
        registerView("Short", DirectBuffers.Shorts.class);
        registerView("Int", DirectBuffers.Ints.class);
        registerView("Long", DirectBuffers.Longs.class);
        registerView("Float", DirectBuffers.Floats.class);
        registerView("Double", DirectBuffers.Doubles.class);
    }

    private Substitutes() {}

    /** Takes effect for kernels that are compiled from now on. The first class that has one that fits is used. */
    public static void register(String className, Class<?>... substitutes) {
        HOLDERS.put(className.replace('.', '/'), substitutes);
    }

    /** For direct views, the JDK has one class for each byte order. */
    private static void registerView(String type, Class<?> substitutes) {
        register("java.nio.".concat(type).concat("Buffer"), BufferCopies.class);
        String name = "java.nio.Direct".concat(type);
        register(name.concat("BufferU"), substitutes);
        register(name.concat("BufferS"), substitutes);
    }

    static Class<?>[] of(String internalName) {
        return HOLDERS.getOrDefault(internalName, new Class<?>[0]);
    }
}
