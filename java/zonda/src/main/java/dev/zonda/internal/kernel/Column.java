package dev.zonda.internal.kernel;

/** One field of all objects of a class, or the elements of all its arrays, as an array that a kernel can use. */
abstract class Column {
    /** What a column has, in the order that the native library numbers them. */
    enum Portion {
        FIELD,
        STATIC,
        ELEMENTS,
        STARTS,
        LENGTHS,
        HASHES,
        COUNTERS
    }

    /**
     * Which column it is, in any launch.
     *
     * @param owner as in a class file, the name of the class that declares the field, if it is one
     */
    record Key(Class<?> type, Portion portion, String owner, String name, char descriptor) {
        boolean isReference() {
            return descriptor == 'L';
        }
    }

    /** What a kernel does with one. */
    record Use(Key key, boolean read, boolean written) {}

    final Population population;
    final Key key;
    final Portion portion;
    final boolean written;
    /** Of the field in its holder. */
    final long offset;

    private final Object staticHolder;

    Column(Population population, Key key, boolean written) {
        this.population = population;
        this.key = key;
        this.written = written;
        portion = key.portion();
        if (portion == Portion.STATIC) {
            RawFields.Static field = RawFields.findStatic(population.type, key.name());
            staticHolder = field.holder();
            offset = field.offset();
        } else {
            staticHolder = null;
            offset = portion == Portion.FIELD ? RawFields.offset(declaring(key.owner()), key.name()) : 0;
        }
    }

    private Class<?> declaring(String owner) {
        Class<?> type = population.type;
        while (!Host.name(type).equals(owner)) {
            type = type.getSuperclass();
        }
        return type;
    }

    /** How many of the JVM's objects it is about. */
    final int rows() {
        return portion == Portion.STATIC ? 1 : population.size();
    }

    /** How many of those a plan keeps on the device. */
    final int inherited() {
        return portion == Portion.STATIC || portion == Portion.COUNTERS ? 0 : population.inherited;
    }

    /** Where a row starts in its array. */
    final int indexOf(int row) {
        return portion == Portion.ELEMENTS ? population.starts[row] : row;
    }

    final Object holder(int row) {
        return portion == Portion.STATIC ? staticHolder : population.objects()[row];
    }

    /** With the room for what the kernel makes. A kernel may load the first element even of an empty one. */
    final int length() {
        return Math.max(
                1,
                switch (portion) {
                    case STATIC -> 1;
                    case COUNTERS -> 4;
                    case ELEMENTS -> population.elementLimit;
                    default -> population.rowLimit;
                });
    }

    /** Makes the array that the kernel gets. One of numbers has yet to be loaded. */
    abstract Object allocate();

    /** Sets the field of an object that the kernel has made. */
    abstract void initialize(Object object, int row);

    /** Sets the elements of such an array. */
    abstract void initializeElements(Object array, int start, int count);
}
