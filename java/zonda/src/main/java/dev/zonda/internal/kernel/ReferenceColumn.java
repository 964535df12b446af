package dev.zonda.internal.kernel;

import java.util.Arrays;
import java.util.BitSet;

/** A column of references. Each is a row with its population's tag, or 0 for null. */
final class ReferenceColumn extends Column {
    /** What a column starts with if the kernel only writes it. */
    private static final long UNREAD = -1;

    /** The numbers of the classes that it leads to. */
    final BitSet classes = new BitSet();

    boolean hasNull;
    /** Whether some reference is not to the row that has its own index. */
    boolean scattered;

    private final ObjectGraph graph;
    private final boolean read;
    private final ReferenceColumn resident;
    /** For each of its tags, the one here. */
    private long[] tags;
    /**
     * The first references are the resident ones, or else to the rows from 0 on. They are not written out unless the
     * kernel loads them.
     */
    private int implied;

    private long impliedTag;
    /** The rest. */
    private long[] original = new long[8];

    private int count;
    private int followed;
    private long lastTag;
    private long[] values;

    /** @param resident the same column of the objects that a plan keeps on the device, or null */
    ReferenceColumn(ObjectGraph graph, Population population, Use use, ReferenceColumn resident) {
        super(population, use.key(), use.written());
        this.graph = graph;
        read = use.read();
        this.resident = read && indexOf(inherited()) > 0 ? resident : null;
        if (this.resident != null) {
            followed = inherited();
            implied = indexOf(followed);
            hasNull = resident.hasNull;
            scattered = resident.scattered;
            tags = new long[resident.classes.length() + 1];
            resident.classes.stream().forEach(number -> {
                tags[number + 1] = graph.populationOf(resident.graph.classAt(number)).tag;
                classes.set((int) (tags[number + 1] >>> 32) - 1);
            });
        }
    }

    /** Whether it has the residents' references and no others, for as long as the kernel runs. */
    boolean isResident() {
        return resident != null && !written && population.isResident();
    }

    long[] inheritedTags() {
        return tags;
    }

    /** Adds to the graph what the rows that are new to it lead to. Says whether there were any. */
    boolean follow() {
        int before = followed;
        for (; read && followed < rows(); followed++) {
            if (portion == Portion.ELEMENTS) {
                followElements((Object[]) holder(followed));
            } else {
                reserve(1);
                append(graph.add(RawFields.getObject(holder(followed), offset)));
            }
        }
        return followed > before;
    }

    private void followElements(Object[] array) {
        Object head = array.length == 0 || implied + count > 0 ? null : array[0];
        int distinct = 0;
        if (head != null) {
            Population population = graph.populationOf(head.getClass());
            implied = distinct = population.addDistinct(array);
            impliedTag = population.tag;
            classes.set((int) (impliedTag >>> 32) - 1);
        }
        reserve(array.length - distinct);
        for (int index = distinct; index < array.length; index++) {
            append(graph.add(array[index]));
        }
    }

    private void reserve(int more) {
        if (more > original.length - count) {
            original =
                    Arrays.copyOf(original, (int) Math.min(Math.max(2L * count, count + more), Population.MAX_LENGTH));
        }
    }

    private void append(long reference) {
        long tag = reference >>> 32;
        if (tag != 0 && tag != lastTag) {
            classes.set((int) tag - 1);
            lastTag = tag;
        }
        hasNull |= tag == 0;
        scattered |= tag != 0 && (int) reference != implied + count;
        original[count++] = reference;
    }

    private long originalAt(int index) {
        if (resident != null && index < implied) {
            long reference = resident.originalAt(index);
            return tags[(int) (reference >>> 32)] | (int) reference;
        }
        return !read ? UNREAD : index < implied ? impliedTag | index : original[index - implied];
    }

    @Override
    Object allocate() {
        values = new long[length()];
        int existing = indexOf(rows());
        for (int index = 0; index < existing; index++) {
            values[index] = originalAt(index);
        }
        return values;
    }

    private boolean hasChanged(int index) {
        return values[index] != originalAt(index);
    }

    /** Writes back what has changed. */
    void store() {
        for (int index = 0; index < indexOf(inherited()); index++) {
            if (hasChanged(index)) {
                throw new UnsupportedOperationException("A task has stored a reference in a "
                        + population.type.getTypeName()
                        + " that copyOnce or keepOnDevice applies to. Only the numbers in those may change");
            }
        }
        for (int row = inherited(); row < rows(); row++) {
            if (portion == Portion.ELEMENTS) {
                Object[] array = (Object[]) holder(row);
                for (int index = 0, start = population.starts[row]; index < array.length; index++) {
                    if (hasChanged(start + index)) {
                        array[index] = graph.finished(values[start + index]);
                    }
                }
            } else if (hasChanged(row)) {
                RawFields.putObject(holder(row), offset, graph.finished(values[row]));
            }
        }
    }

    @Override
    void initialize(Object object, int row) {
        RawFields.putObject(object, offset, graph.objectAt(values[row]));
    }

    @Override
    void initializeElements(Object array, int start, int count) {
        for (int index = 0; index < count; index++) {
            ((Object[]) array)[index] = graph.objectAt(values[start + index]);
        }
    }
}
