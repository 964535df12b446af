package dev.zonda.internal.kernel;

import java.lang.ref.SoftReference;
import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/** The long columns of recent launches. Making them anew takes longer than filling them. */
final class Spares {
    private static final int LEAST_LENGTH = 1 << 14;
    private static final int MOST = 32;
    private static final Deque<SoftReference<Object>> ARRAYS = new ArrayDeque<>();

    private Spares() {}

    /** An array that holds anything. */
    static Object take(Class<?> element, int length) {
        if (length >= LEAST_LENGTH) {
            synchronized (ARRAYS) {
                for (Iterator<SoftReference<Object>> all = ARRAYS.iterator(); all.hasNext(); ) {
                    Object array = all.next().get();
                    if (array != null
                            && array.getClass().getComponentType() == element
                            && Array.getLength(array) == length) {
                        all.remove();
                        return array;
                    }
                }
            }
        }
        return Array.newInstance(element, length);
    }

    static void give(Object array) {
        if (array != null && Array.getLength(array) >= LEAST_LENGTH) {
            synchronized (ARRAYS) {
                ARRAYS.addFirst(new SoftReference<>(array));
                if (ARRAYS.size() > MOST) {
                    ARRAYS.removeLast();
                }
            }
        }
    }
}
