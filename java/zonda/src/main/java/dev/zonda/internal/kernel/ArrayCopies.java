package dev.zonda.internal.kernel;

/** Stands in for {@code System.arraycopy}. Types are known when a kernel is compiled, so the tests cost nothing. */
final class ArrayCopies {
    private ArrayCopies() {}

    static void arraycopy(Object source, int sourceStart, Object target, int targetStart, int count) {
        int sourceLength = length(source);
        int targetLength = length(target);
        if (source.getClass() != target.getClass() && !(source instanceof Object[] && target instanceof Object[])) {
            throw new ArrayStoreException("arraycopy: type mismatch");
        }
        if ((sourceStart | targetStart | count) < 0
                || count > sourceLength - sourceStart
                || count > targetLength - targetStart) {
            throw new ArrayIndexOutOfBoundsException("arraycopy: range out of bounds");
        }
        // The order matters only within one array, so there is no need to know whether this is one.
        boolean backwards = sourceStart < targetStart;
        for (int done = 0; done < count; done++) {
            int offset = backwards ? count - 1 - done : done;
            copy(source, sourceStart + offset, target, targetStart + offset);
        }
    }

    static int length(Object array) {
        if (array instanceof byte[] elements) {
            return elements.length;
        } else if (array instanceof char[] elements) {
            return elements.length;
        } else if (array instanceof short[] elements) {
            return elements.length;
        } else if (array instanceof int[] elements) {
            return elements.length;
        } else if (array instanceof long[] elements) {
            return elements.length;
        } else if (array instanceof float[] elements) {
            return elements.length;
        } else if (array instanceof double[] elements) {
            return elements.length;
        } else if (array instanceof boolean[] elements) {
            return elements.length;
        } else if (array instanceof Object[] elements) {
            return elements.length;
        }
        throw array == null ? new NullPointerException() : new ArrayStoreException("arraycopy: not an array");
    }

    private static void copy(Object source, int from, Object target, int to) {
        if (source instanceof byte[] elements) {
            ((byte[]) target)[to] = elements[from];
        } else if (source instanceof char[] elements) {
            ((char[]) target)[to] = elements[from];
        } else if (source instanceof short[] elements) {
            ((short[]) target)[to] = elements[from];
        } else if (source instanceof int[] elements) {
            ((int[]) target)[to] = elements[from];
        } else if (source instanceof long[] elements) {
            ((long[]) target)[to] = elements[from];
        } else if (source instanceof float[] elements) {
            ((float[]) target)[to] = elements[from];
        } else if (source instanceof double[] elements) {
            ((double[]) target)[to] = elements[from];
        } else if (source instanceof boolean[] elements) {
            ((boolean[]) target)[to] = elements[from];
        } else if (source instanceof Object[] elements) {
            ((Object[]) target)[to] = elements[from];
        }
    }
}
