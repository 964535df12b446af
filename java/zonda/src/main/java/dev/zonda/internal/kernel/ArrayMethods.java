package dev.zonda.internal.kernel;

import java.util.Comparator;

/** Stands in for the methods of {@code Arrays} that use reflection, or that would be too large with all calls inlined. */
final class ArrayMethods {
    private ArrayMethods() {}

    static Object[] copyOf(Object[] original, int length, Class<?> type) {
        Object[] copy = (Object[]) Intrinsics.newArray(type, length);
        System.arraycopy(original, 0, copy, 0, Math.min(original.length, length));
        return copy;
    }

    static Object[] copyOfRange(Object[] original, int from, int to, Class<?> type) {
        if (from > to) {
            throw new IllegalArgumentException(from + " > " + to);
        }
        Object[] copy = (Object[]) Intrinsics.newArray(type, to - from);
        System.arraycopy(original, from, copy, 0, Math.min(original.length - from, to - from));
        return copy;
    }

    static void sort(Object array) {
        sort(array, 0, ArrayCopies.length(array));
    }

    /** Equal primitives cannot be told apart, so a heapsort gives what any sort would. */
    static void sort(Object array, int from, int to) {
        if (array instanceof Object[] objects) {
            sort(objects, from, to, null);
            return;
        }
        checkRange(ArrayCopies.length(array), from, to);
        int size = to - from;
        for (int unordered = size / 2; size > 1; ) {
            if (unordered > 0) {
                unordered--;
            } else {
                swap(array, from, from + --size);
            }
            for (int parent = unordered, child; parent < size / 2; parent = child) {
                child = 2 * parent + 1;
                if (child + 1 < size && key(array, from + child) < key(array, from + child + 1)) {
                    child++;
                }
                if (key(array, from + parent) >= key(array, from + child)) {
                    break;
                }
                swap(array, from + parent, from + child);
            }
        }
    }

    static void sort(Object[] array, Comparator<Object> order) {
        sort(array, 0, array.length, order);
    }

    /** A binary insertion sort, which keeps equal objects in their order and needs no more memory. */
    @SuppressWarnings("unchecked")
    static void sort(Object[] array, int from, int to, Comparator<Object> order) {
        checkRange(array.length, from, to);
        for (int next = from + 1; next < to; next++) {
            Object object = array[next];
            int low = from;
            for (int high = next; low < high; ) {
                int middle = (low + high) >>> 1;
                Object other = array[middle];
                if ((order == null ? ((Comparable<Object>) object).compareTo(other) : order.compare(object, other))
                        < 0) {
                    high = middle;
                } else {
                    low = middle + 1;
                }
            }
            for (int place = next; place > low; place--) {
                array[place] = array[place - 1];
            }
            array[low] = object;
        }
    }

    private static void checkRange(int length, int from, int to) {
        if (from > to) {
            throw new IllegalArgumentException("fromIndex(" + from + ") > toIndex(" + to + ")");
        }
        if (from < 0 || to > length) {
            throw new ArrayIndexOutOfBoundsException(from < 0 ? from : to);
        }
    }

    /** A number that orders the elements as {@code compare} of their box does. */
    private static long key(Object array, int index) {
        long bits = ArrayMismatches.bits(array, index);
        return array instanceof float[] || array instanceof double[] ? bits ^ (bits >> 63 >>> 1) : bits;
    }

    private static void swap(Object array, int a, int b) {
        if (array instanceof byte[] elements) {
            byte first = elements[a];
            elements[a] = elements[b];
            elements[b] = first;
        } else if (array instanceof char[] elements) {
            char first = elements[a];
            elements[a] = elements[b];
            elements[b] = first;
        } else if (array instanceof short[] elements) {
            short first = elements[a];
            elements[a] = elements[b];
            elements[b] = first;
        } else if (array instanceof int[] elements) {
            int first = elements[a];
            elements[a] = elements[b];
            elements[b] = first;
        } else if (array instanceof long[] elements) {
            long first = elements[a];
            elements[a] = elements[b];
            elements[b] = first;
        } else if (array instanceof float[] elements) {
            float first = elements[a];
            elements[a] = elements[b];
            elements[b] = first;
        } else if (array instanceof double[] elements) {
            double first = elements[a];
            elements[a] = elements[b];
            elements[b] = first;
        }
    }
}
