package dev.zonda.internal.kernel;

import dev.zonda.internal.Storage;
import dev.zonda.internal.kernel.Column.Key;
import dev.zonda.internal.kernel.Column.Portion;
import dev.zonda.internal.kernel.Column.Use;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * The captured objects that one launch gets as data. It numbers all that the kernel's fields lead to, lays those fields
 * out in columns, and afterwards writes back what has changed. The native library calls it, in that order.
 */
final class ObjectGraph {
    /** Arrays that are longer than this on average, and have this many elements in all, are better used in place. */
    private static final int SHORT_ARRAY = 256;

    private static final int FEW_ELEMENTS = 1 << 20;
    private static final Set<Class<?>> BOXES = Set.of(
            Boolean.class,
            Byte.class,
            Character.class,
            Short.class,
            Integer.class,
            Long.class,
            Float.class,
            Double.class);

    final List<Population> populations = new ArrayList<>();

    private final Map<Class<?>, Population> byClass = new IdentityHashMap<>();
    private final List<Column> columns = new ArrayList<>();
    private final long[] entries;
    /** What a plan keeps on the device, if this reaches any of that; or else null. */
    private final Residents residents;
    /** For each column, the handle of the storage that stands in for its array, or 0. */
    private long[] handles;

    private Population latest;
    /** The references of new objects whose fields are still to be set. */
    private long[] unfinished = new long[8];

    private int unfinishedCount;

    ObjectGraph(Object[] classes, List<Use> uses, Object[] roots, Residents residents) {
        this.residents = residents;
        for (Object type : classes) {
            populationOf((Class<?>) type);
        }
        for (int number = 0; residents != null && number < residents.graph.populations.size(); number++) {
            populationOf(residents.graph.classAt(number));
        }
        for (Use use : uses) {
            Key key = use.key();
            Population population = populationOf(key.type());
            columns.add(
                    key.isReference()
                            ? new ReferenceColumn(this, population, use, residentColumn(key))
                            : new NumberColumn(population, key, use.written(), residents));
        }
        entries = new long[roots.length];
        Arrays.setAll(entries, index -> add(roots[index]));
        for (boolean grown = true; grown; ) {
            grown = false;
            for (Column column : columns) {
                grown |= column instanceof ReferenceColumn references && references.follow();
            }
        }
    }

    /**
     * @param codes for each column: the number of its class, its portion, its descriptor, and whether it is read and written
     * @param names for each column: the class that declares its field, and the field
     */
    static List<Use> uses(Object[] classes, long[] codes, String[] names) {
        List<Use> uses = new ArrayList<>();
        for (int code = 0, name = 0; code < codes.length; code += 5, name += 2) {
            Class<?> type = (Class<?>) classes[(int) codes[code]];
            Portion portion = Portion.values()[(int) codes[code + 1]];
            Key key = new Key(type, portion, names[name], names[name + 1], (char) codes[code + 2]);
            uses.add(new Use(key, codes[code + 3] != 0, codes[code + 4] != 0));
        }
        return uses;
    }

    /** One that is only there for others to inherit from. */
    static ObjectGraph reachedFrom(Object[] roots, Collection<Key> followed, Residents base) {
        List<Use> uses = followed.stream().map(key -> new Use(key, true, false)).toList();
        ObjectGraph graph = new ObjectGraph(new Object[0], uses, roots, base);
        graph.populations.forEach(Population::seal);
        return graph;
    }

    private ReferenceColumn residentColumn(Key key) {
        for (Column column : residents == null ? List.<Column>of() : residents.graph.columns) {
            if (column.key.equals(key)) {
                return (ReferenceColumn) column;
            }
        }
        return null;
    }

    /** Or null. */
    Population find(Class<?> type) {
        return byClass.get(type);
    }

    Population populationOf(Class<?> type) {
        if (latest == null || latest.type != type) {
            latest = byClass.get(type);
            if (latest == null) {
                latest =
                        new Population(type, populations.size(), residents == null ? null : residents.graph.find(type));
                populations.add(latest);
                byClass.put(type, latest);
            }
        }
        return latest;
    }

    private Population populationOf(long reference) {
        return populations.get((int) (reference >>> 32) - 1);
    }

    long add(Object object) {
        if (object == null) {
            return 0;
        }
        Population population = populationOf(object.getClass());
        return population.tag | population.add(object);
    }

    /**
     * The row and the first element of each entry. Then, for each column: whether it has a null, whether it is scattered,
     * how many classes it leads to, and their numbers.
     */
    long[] survey() {
        LongStream.Builder numbers = LongStream.builder();
        for (long entry : entries) {
            boolean isArray = entry != 0 && populationOf(entry).type.isArray();
            numbers.add((int) entry).add(isArray ? populationOf(entry).starts[(int) entry] : 0);
        }
        for (Column column : columns) {
            if (column instanceof ReferenceColumn references) {
                numbers.add(references.hasNull ? 1 : 0).add(references.scattered ? 1 : 0);
                numbers.add(references.classes.cardinality());
                references.classes.stream().forEach(numbers::add);
            } else {
                numbers.add(0).add(0).add(0);
            }
        }
        return numbers.build().toArray();
    }

    Class<?> classAt(long number) {
        return populations.get((int) number).type;
    }

    boolean contains(Object object) {
        Population population = byClass.get(object.getClass());
        return population != null && population.find(object) >= 0;
    }

    /** Whether the two have an object in common. */
    boolean meets(ObjectGraph other) {
        for (Population population : populations) {
            Population others = other.find(population.type);
            for (int row = 0; others != null && row < population.size(); row++) {
                if (others.find(population.objects()[row]) >= 0) {
                    return true;
                }
            }
        }
        return false;
    }

    boolean hasLongArrays() {
        return populations.stream()
                .filter(it -> it.type.isArray() && it.type.getComponentType().isPrimitive())
                .anyMatch(it -> it.elements() > Math.max(FEW_ELEMENTS, (long) SHORT_ARRAY * it.size()));
    }

    /**
     * Gives each column's array, unless it has a {@link #handles handle}, and forgets the columns that the code turned
     * out not to need.
     *
     * @param room for each of the first classes, the arguments of {@link Population#makeRoom}
     */
    Object[] fill(long[] used, long[] room) {
        for (int number = 0; 3 * number < room.length; number++) {
            populations.get(number).makeRoom(room[3 * number], room[3 * number + 1], room[3 * number + 2] != 0);
        }
        Object[] arrays = new Object[columns.size()];
        handles = new long[columns.size()];
        List<Column> all = List.copyOf(columns);
        columns.clear();
        for (long number : used) {
            Column column = all.get((int) number);
            Storage storage = residentStorage(column);
            if (storage != null) {
                handles[(int) number] = storage.handle();
            } else {
                columns.add(column);
                column.population.columns.add(column);
                arrays[(int) number] = column.allocate();
            }
        }
        forNumbers(numbers(false), NumberColumn::load);
        return arrays;
    }

    long[] handles() {
        return handles;
    }

    /** The device's copy of a column, if that is all of it. */
    private Storage residentStorage(Column column) {
        if (column instanceof ReferenceColumn references) {
            return references.isResident() ? residents.references(references) : null;
        }
        if (column.inherited() == 0 || !column.population.isResident()) {
            return null;
        }
        Residents.Numbers numbers = residents.numbers(column.key);
        if (column.written) {
            numbers.expectWrites();
        }
        return numbers.storage;
    }

    void writeBack() {
        List<NumberColumn> written = numbers(true);
        forNumbers(written, NumberColumn::store);
        if (residents != null) {
            written.forEach(NumberColumn::storeInherited);
            residents.writeBack();
        }
        for (Column column : columns) {
            if (column.written && column instanceof ReferenceColumn references) {
                references.store();
            }
        }
        numbers(false).forEach(NumberColumn::release);
    }

    private List<NumberColumn> numbers(boolean onlyWritten) {
        List<NumberColumn> chosen = new ArrayList<>();
        for (Column column : columns) {
            if (column instanceof NumberColumn numbers && (column.written || !onlyWritten)) {
                chosen.add(numbers);
            }
        }
        return chosen;
    }

    private interface Transfer {
        void run(NumberColumn column, int from, int to);
    }

    private static void forNumbers(List<NumberColumn> chosen, Transfer transfer) {
        Batches.run(0, chosen.stream().mapToInt(Column::rows).max().orElse(0), (from, to) -> {
            for (NumberColumn column : chosen) {
                int first = Math.max(from, column.inherited());
                if (first < Math.min(to, column.rows())) {
                    transfer.run(column, first, Math.min(to, column.rows()));
                }
            }
        });
    }

    /** The object that a reference means, with all that it leads to complete. */
    Object finished(long reference) {
        Object object = objectAt(reference);
        while (unfinishedCount > 0) {
            long next = unfinished[--unfinishedCount];
            initialize(populationOf(next), (int) next);
        }
        return object;
    }

    /** One that the kernel has made comes into being now, with its fields still to be set. */
    Object objectAt(long reference) {
        if (reference == 0) {
            return null;
        }
        Population population = populationOf(reference);
        int row = (int) reference;
        if (row < population.size()) {
            return population.objects()[row];
        }
        if (population.made[row - population.size()] == null) {
            population.made[row - population.size()] = allocate(population, row);
        }
        return population.made[row - population.size()];
    }

    private Object allocate(Population population, int row) {
        if (BOXES.contains(population.type)) {
            return column(population, Portion.FIELD).boxAt(row);
        }
        if (unfinishedCount == unfinished.length) {
            unfinished = Arrays.copyOf(unfinished, 2 * unfinishedCount);
        }
        unfinished[unfinishedCount++] = population.tag | row;
        return population.type.isArray()
                ? Array.newInstance(
                        population.type.getComponentType(),
                        column(population, Portion.LENGTHS).intAt(row))
                : RawFields.allocate(population.type);
    }

    private static void initialize(Population population, int row) {
        Object object = population.made[row - population.size()];
        for (Column column : population.columns) {
            if (column.portion == Portion.FIELD) {
                column.initialize(object, row);
            } else if (column.portion == Portion.ELEMENTS) {
                column.initializeElements(
                        object, column(population, Portion.STARTS).intAt(row), Array.getLength(object));
            }
        }
    }

    private static NumberColumn column(Population population, Portion portion) {
        for (Column column : population.columns) {
            if (column.portion == portion) {
                return (NumberColumn) column;
            }
        }
        throw new IllegalStateException("A new " + population.type.getName() + " has no " + portion);
    }
}
