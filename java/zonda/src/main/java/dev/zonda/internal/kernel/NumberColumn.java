package dev.zonda.internal.kernel;

import dev.zonda.internal.ElementType;
import java.lang.reflect.Array;

/** A column of primitives. */
final class NumberColumn extends Column {
    private static final String DESCRIPTORS = "ZBCSIJFD";
    private static final int[] SIZES = {1, 1, 2, 2, 4, 8, 4, 8};
    private static final Class<?>[] INTEGERS = {byte.class, short.class, int.class, long.class};

    private final int size;
    /** Of its array. Only the elements of arrays keep their own. */
    private final Class<?> type;

    private final long first;
    /** Where the first rows are, if a plan keeps them on the device. */
    private final Residents residents;

    private Object values;
    /** What was loaded, so that what another thread writes meanwhile is not overwritten. */
    private Object original;

    NumberColumn(Population population, Key key, boolean written, Residents residents) {
        super(population, key, written);
        this.residents = residents;
        size = SIZES[DESCRIPTORS.indexOf(key.descriptor())];
        type = portion == Portion.ELEMENTS
                ? population.type.getComponentType()
                : INTEGERS[Integer.numberOfTrailingZeros(size)];
        first = RawFields.firstElement(type.arrayType());
    }

    ElementType elementType() {
        return switch (size) {
            case 1 -> ElementType.BYTE;
            case 2 -> ElementType.SHORT;
            case 4 -> ElementType.INT;
            default -> ElementType.LONG;
        };
    }

    private long at(int index) {
        return first + (long) index * size;
    }

    int intAt(int row) {
        return ((int[]) values)[row];
    }

    Object boxAt(int row) {
        return ArrayBits.box(key.descriptor(), RawFields.get(values, at(row), size));
    }

    @Override
    Object allocate() {
        Population all = population;
        if (portion == Portion.COUNTERS) {
            values = new int[] {all.size(), all.elements(), all.rowLimit, all.elementLimit};
        } else {
            values = hasRoom() ? Array.newInstance(type, length()) : Spares.take(type, length());
        }
        original = written ? Spares.take(type, indexOf(rows())) : null;
        if (inherited() > 0) {
            residents.numbers(key).storage.download(0, values, indexOf(inherited()));
        }
        return values;
    }

    /** What the kernel makes starts as zeros, and is read for an exception after all else has gone back. */
    private boolean hasRoom() {
        return population.rowLimit > population.size();
    }

    /** Comes last. */
    void release() {
        if (!hasRoom()) {
            Spares.give(values);
            values = null;
        }
        Spares.give(original);
        original = null;
    }

    /** Fills in some rows that are not inherited. Threads may do others at once. */
    void load(int from, int to) {
        int[] starts = population.starts;
        if (portion == Portion.FIELD) {
            FieldCopies.load(population.objects(), offset, values, from, to);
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

    /** Writes back what has changed in some such rows. */
    void store(int from, int to) {
        if (portion == Portion.FIELD) {
            FieldCopies.store(population.objects(), offset, values, original, from, to);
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

    /** Gives the inherited rows back to the device's copy. */
    void storeInherited() {
        if (inherited() > 0) {
            Residents.Numbers resident = residents.numbers(key);
            resident.expectWrites();
            resident.storage.upload(0, values, indexOf(inherited()));
        }
    }

    /** An array to put all the rows in, of which those that it had until now become the original. */
    Object renew() {
        Object free = original == null ? Spares.take(type, length()) : original;
        original = values;
        values = free;
        return values;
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
