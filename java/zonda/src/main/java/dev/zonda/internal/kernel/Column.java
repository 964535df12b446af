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

    final Population population;
    final Portion portion;
    final boolean written;
    /** Of the field in its holder. */
    final long offset;

    private final Object staticHolder;

    /** @param owner as in a class file, the name of the class that declares the field, if it is one */
    Column(Population population, Portion portion, boolean written, String owner, String name) {
        this.population = population;
        this.portion = portion;
        this.written = written;
        if (portion == Portion.STATIC) {
            RawFields.Static field = RawFields.findStatic(population.type, name);
            staticHolder = field.holder();
            offset = field.offset();
        } else {
            staticHolder = null;
            offset = portion == Portion.FIELD ? RawFields.offset(declaring(owner), name) : 0;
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
        return portion == Portion.STATIC ? 1 : population.size;
    }

    final Object holder(int row) {
        return portion == Portion.STATIC ? staticHolder : population.objects[row];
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

    /** Makes the array that the kernel gets. It may be complete only after {@link #load}. */
    abstract Object allocate();

    /** Fills in some rows. Threads may do others at once. */
    abstract void load(int from, int to);

    /** Writes back what has changed in some rows. */
    abstract void store(int from, int to);

    /** Sets the field of an object that the kernel has made. */
    abstract void initialize(Object object, int row);

    /** Sets the elements of such an array. */
    abstract void initializeElements(Object array, int start, int count);
}
