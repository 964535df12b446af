package dev.zonda.internal.kernel;

import java.lang.reflect.Array;

/** A column of primitives. */
final class NumberColumn extends Column {
    private static final String DESCRIPTORS = "ZBCSIJFD";
    private static final Class<?>[] TYPES = {
        boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class
    };
    private static final int[] SIZES = {1, 1, 2, 2, 4, 8, 4, 8};

    private final char descriptor;
    private final Class<?> type;
    private final int size;
    private final long first;
    private Object values;
    /** What was loaded, so that what another thread writes meanwhile is not overwritten. */
    private Object original;

    NumberColumn(Population population, Portion portion, boolean written, String owner, String name, char descriptor) {
        super(population, portion, written, owner, name);
        this.descriptor = descriptor;
        type = TYPES[DESCRIPTORS.indexOf(descriptor)];
        size = SIZES[DESCRIPTORS.indexOf(descriptor)];
        first = RawFields.firstElement(type.arrayType());
    }

    private long at(int index) {
        return first + (long) index * size;
    }

    int intAt(int row) {
        return ((int[]) values)[row];
    }

    Object boxAt(int row) {
        return ArrayBits.box(descriptor, RawFields.get(values, at(row), size));
    }

    @Override
    Object allocate() {
        Population all = population;
        values = portion == Portion.COUNTERS
                ? new int[] {all.size, all.elements(), all.rowLimit, all.elementLimit}
                : Array.newInstance(type, length());
        original = written ? Array.newInstance(type, indexOf(rows())) : null;
        return values;
    }

    private int indexOf(int row) {
        return portion == Portion.ELEMENTS ? population.starts[row] : row;
    }

    @Override
    void load(int from, int to) {
        int[] starts = population.starts;
        if (portion == Portion.FIELD) {
            loadFields(population.objects, values, from, to);
        }
        for (int row = from; row < to && portion != Portion.FIELD; row++) {
            switch (portion) {
                case STATIC -> RawFields.put(values, first, size, RawFields.get(holder(row), offset, size));
                case ELEMENTS -> System.arraycopy(holder(row), 0, values, starts[row], starts[row + 1] - starts[row]);
                case STARTS -> ((int[]) values)[row] = starts[row];
                case LENGTHS -> ((int[]) values)[row] = starts[row + 1] - starts[row];
                case HASHES -> ((int[]) values)[row] = System.identityHashCode(holder(row));
                default -> {}
            }
        }
        if (written) {
            System.arraycopy(values, indexOf(from), original, indexOf(from), indexOf(to) - indexOf(from));
        }
    }

    /** The JIT reloads every field after each raw access, so these two loops have all that they need in variables. */
    private void loadFields(Object[] objects, Object array, int from, int to) {
        long field = offset;
        int bytes = size;
        long at = at(from);
        for (int row = from; row < to; row++, at += bytes) {
            RawFields.put(array, at, bytes, RawFields.get(objects[row], field, bytes));
        }
    }

    private void storeFields(Object[] objects, Object array, Object before, int from, int to) {
        long field = offset;
        int bytes = size;
        long at = at(from);
        for (int row = from; row < to; row++, at += bytes) {
            long bits = RawFields.get(array, at, bytes);
            if (bits != RawFields.get(before, at, bytes)) {
                RawFields.put(objects[row], field, bytes, bits);
            }
        }
    }

    @Override
    void store(int from, int to) {
        if (portion == Portion.FIELD) {
            storeFields(population.objects, values, original, from, to);
            return;
        }
        long start = portion == Portion.ELEMENTS ? first : offset;
        for (int row = from; row < to; row++) {
            for (int index = indexOf(row), end = indexOf(row + 1); index < end; index++) {
                long bits = RawFields.get(values, at(index), size);
                if (bits != RawFields.get(original, at(index), size)) {
                    RawFields.put(holder(row), start + (long) (index - indexOf(row)) * size, size, bits);
                }
            }
        }
    }

    @Override
    void initialize(Object object, int row) {
        RawFields.put(object, offset, size, RawFields.get(values, at(row), size));
    }

    @Override
    void initializeElements(Object array, int start, int count) {
        System.arraycopy(values, start, array, 0, count);
    }
}
