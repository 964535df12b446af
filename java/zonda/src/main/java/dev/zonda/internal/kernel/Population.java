package dev.zonda.internal.kernel;

import java.lang.ref.SoftReference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** The objects of one class that a launch reaches, each with a row. The rows of those that the kernel makes follow. */
final class Population {
    static final int MAX_LENGTH = Integer.MAX_VALUE - 8;
    private static final int LEAST_REMEMBERED = 1024;
    /**
     * For long arrays, what they have been seen to start with: objects of one class that are all different. Seeing that
     * they still do is many times faster than hashing them.
     */
    private static final Map<Object[], SoftReference<Object[]>> DISTINCT =
            Collections.synchronizedMap(new WeakHashMap<>());

    final Class<?> type;
    /** The top half of a reference to one of them. */
    final long tag;

    final List<Column> columns = new ArrayList<>();
    Object[] objects = new Object[8];
    int size;
    /** Of arrays: where the elements of each start among those of all, and then where the last one's end. */
    int[] starts = new int[9];
    /** How many rows and elements the columns have room for. */
    int rowLimit;

    int elementLimit;
    /** The kernel's own objects, as far as they have been made. */
    Object[] made;

    /** Open addressing, with one more than each row. It has the first {@link #indexed} rows. */
    private int[] index = new int[16];

    private int indexed;

    Population(Class<?> type, int number) {
        this.type = type;
        tag = (number + 1L) << 32;
    }

    int elements() {
        return type.isArray() ? starts[size] : 0;
    }

    /** Its row, or else -1. */
    int find(Object object) {
        int slot = slotOf(object);
        return index[slot] - 1;
    }

    /** Gives it a row, unless it has one. */
    int add(Object object) {
        int slot = slotOf(object);
        if (index[slot] != 0) {
            return index[slot] - 1;
        }
        if (size == objects.length) {
            objects = Arrays.copyOf(objects, 2 * size);
        }
        objects[size] = object;
        noteLength(size);
        indexed = ++size;
        index[slot] = size;
        return size - 1;
    }

    private void noteLength(int row) {
        if (type.isArray()) {
            if (starts.length <= objects.length) {
                starts = Arrays.copyOf(starts, objects.length + 1);
            }
            starts[row + 1] = fitting(starts[row] + (long) Array.getLength(objects[row]));
        }
    }

    private int fitting(long count) {
        if (count > MAX_LENGTH) {
            throw new IllegalArgumentException(
                    "The arrays of " + type.getComponentType().getTypeName()
                            + " that a kernel reaches through objects may have " + MAX_LENGTH + " elements in all");
        }
        return (int) count;
    }

    private int slotOf(Object object) {
        if (size >= index.length / 2) {
            index = new int[Math.multiplyExact(Integer.highestOneBit(size), 4)];
            indexed = 0;
        }
        while (indexed < size) {
            int slot = probe(objects[indexed]);
            index[slot] = ++indexed;
        }
        return probe(object);
    }

    private int probe(Object object) {
        int mask = index.length - 1;
        int slot = System.identityHashCode(object) & mask;
        while (index[slot] != 0 && objects[index[slot] - 1] != object) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    /** If there are no rows yet, gives them to the array's first elements, as long as those differ. Says how many. */
    int addDistinct(Object[] array) {
        if (size > 0 || array.length < LEAST_REMEMBERED) {
            return 0;
        }
        SoftReference<Object[]> remembered = DISTINCT.get(array);
        Object[] known = remembered == null ? null : remembered.get();
        if (known != null && known[0].getClass() == type && startsWith(array, known)) {
            // It is full, so it is copied before anything is added.
            objects = known;
            size = known.length;
            for (int row = 0; row < size && type.isArray(); row++) {
                noteLength(row);
            }
            return size;
        }
        int count = 0;
        for (Object element : array) {
            if (element == null || element.getClass() != type || add(element) != count) {
                break;
            }
            count++;
        }
        if (count >= LEAST_REMEMBERED) {
            DISTINCT.put(array, new SoftReference<>(Arrays.copyOf(objects, count)));
        }
        return count;
    }

    private static boolean startsWith(Object[] array, Object[] start) {
        for (int i = 0; i < start.length; i++) {
            if (array[i] != start[i]) {
                return false;
            }
        }
        return true;
    }

    /** Sets the limits. If {@code copies}, there is also room to copy each array once. */
    void makeRoom(long rows, long elements, boolean copies) {
        rowLimit = (int) Math.min(size + rows, MAX_LENGTH);
        elementLimit = (int) Math.min(elements() * (copies ? 2L : 1L) + elements, MAX_LENGTH);
        made = new Object[rowLimit - size];
    }
}
