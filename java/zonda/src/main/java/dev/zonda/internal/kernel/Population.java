package dev.zonda.internal.kernel;

import java.lang.ref.SoftReference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The objects of one class that a launch reaches, each with a row. Those that a plan keeps on the device come first, and
 * those that the kernel makes last.
 */
final class Population {
    static final int MAX_LENGTH = Integer.MAX_VALUE - 8;
    private static final int LEAST_REMEMBERED = 1024;
    /**
     * For long arrays, what they have been seen to start with: objects of one class that are all different. Seeing that
     * they still do is many times faster than hashing them.
     */
    private static final Map<Object[], SoftReference<Identities>> DISTINCT =
            Collections.synchronizedMap(new WeakHashMap<>());

    final Class<?> type;
    /** The top half of a reference to one of them. */
    final long tag;
    /** How many of the rows are those of {@link Residents}. */
    final int inherited;

    final List<Column> columns = new ArrayList<>();
    /** Of arrays: where the elements of each start among those of all, and then where the last one's end. */
    int[] starts = new int[9];
    /** How many rows and elements the columns have room for. */
    int rowLimit;

    int elementLimit;
    /** The kernel's own objects, as far as they have been made. */
    Object[] made;

    private Identities rows = new Identities();

    /** @param resident the same class's objects on the device, or null */
    Population(Class<?> type, int number, Population resident) {
        this.type = type;
        tag = (number + 1L) << 32;
        if (resident != null) {
            rows = new Identities(resident.rows);
            starts = resident.starts;
        }
        inherited = size();
    }

    int size() {
        return rows.size;
    }

    Object[] objects() {
        return rows.objects;
    }

    /** It is more than {@link #MAX_LENGTH} if they are too many. */
    int elements() {
        return type.isArray() ? starts[size()] : 0;
    }

    /** Its row, or else -1. */
    int find(Object object) {
        return rows.find(object);
    }

    /** Gives it a row, unless it has one. */
    int add(Object object) {
        int next = size();
        int row = rows.add(object);
        if (row == next && type.isArray()) {
            if (starts.length == next + 1) {
                starts = Arrays.copyOf(starts, objects().length + 1);
            }
            starts[row + 1] = end(starts[row], Array.getLength(object));
        }
        return row;
    }

    private static int end(int start, int length) {
        return (int) Math.min((long) start + length, Integer.MAX_VALUE);
    }

    /** If there are no rows yet, gives them to the array's first elements, as long as those differ. Says how many. */
    int addDistinct(Object[] array) {
        if (size() > 0 || array.length < LEAST_REMEMBERED) {
            return 0;
        }
        SoftReference<Identities> remembered = DISTINCT.get(array);
        Identities known = remembered == null ? null : remembered.get();
        if (known != null && known.objects[0].getClass() == type && startsWith(array, known.objects)) {
            rows = new Identities(known);
            if (type.isArray()) {
                measure(known.objects);
            }
            return size();
        }
        rows = new Identities();
        int count = 0;
        for (Object element : array) {
            if (element == null || element.getClass() != type || add(element) != count) {
                break;
            }
            count++;
        }
        if (count >= LEAST_REMEMBERED) {
            DISTINCT.put(array, new SoftReference<>(rows.seal()));
            rows = new Identities(rows);
        }
        return count;
    }

    private void measure(Object[] arrays) {
        int[] ends = new int[arrays.length + 1];
        Batches.run(0, arrays.length, (from, to) -> {
            for (int row = from; row < to; row++) {
                ends[row + 1] = Array.getLength(arrays[row]);
            }
        });
        for (int row = 0; row < arrays.length; row++) {
            ends[row + 1] = end(ends[row], ends[row + 1]);
        }
        starts = ends;
    }

    private static boolean startsWith(Object[] array, Object[] start) {
        AtomicBoolean differs = new AtomicBoolean();
        Batches.run(0, start.length, (from, to) -> {
            for (int i = from; i < to; i++) {
                if (array[i] != start[i]) {
                    differs.set(true);
                    return;
                }
            }
        });
        return !differs.get();
    }

    /** Sets the limits. If {@code copies}, there is also room to copy each array once. */
    void makeRoom(long newRows, long newElements, boolean copies) {
        if (elements() > MAX_LENGTH) {
            throw new IllegalArgumentException(
                    "The arrays of " + type.getComponentType().getTypeName()
                            + " that a kernel reaches through objects may have " + MAX_LENGTH + " elements in all");
        }
        rowLimit = (int) Math.min(size() + newRows, MAX_LENGTH);
        elementLimit = (int) Math.min(elements() * (copies ? 2L : 1L) + newElements, MAX_LENGTH);
        made = new Object[rowLimit - size()];
    }

    /** Nothing is added after this. Its arrays are full, so whoever inherits them copies them before adding. */
    void seal() {
        makeRoom(0, 0, false);
        rows.seal();
        if (type.isArray()) {
            starts = Arrays.copyOf(starts, size() + 1);
        }
    }

    /** Whether it has nothing but what a plan keeps on the device, and no room for more. */
    boolean isResident() {
        return inherited > 0 && inherited == rowLimit;
    }
}
