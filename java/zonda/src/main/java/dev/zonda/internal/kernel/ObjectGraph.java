package dev.zonda.internal.kernel;

import dev.zonda.internal.kernel.Column.Portion;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The captured objects that one launch gets as data. It numbers all that the kernel's fields lead to, lays those fields
 * out in columns, and afterwards writes back what has changed. The native library calls it, in that order.
 */
final class ObjectGraph {
    /** The rows that a thread takes at once. All their columns are done while the objects are in its cache. */
    private static final int BATCH = 2048;

    private static final int LEAST_PARALLEL_BATCHES = 8;
    private static final Set<Class<?>> BOXES = Set.of(
            Boolean.class,
            Byte.class,
            Character.class,
            Short.class,
            Integer.class,
            Long.class,
            Float.class,
            Double.class);

    private final List<Population> populations = new ArrayList<>();
    private final Map<Class<?>, Population> byClass = new IdentityHashMap<>();
    private final List<Column> columns = new ArrayList<>();
    private final long[] entries;
    private Population latest;
    /** The references of new objects whose fields are still to be set. */
    private long[] unfinished = new long[8];

    private int unfinishedCount;

    /**
     * @param codes for each column: the number of its class, its portion, its descriptor, and whether it is read and written
     * @param names for each column: the class that declares its field, and the field
     */
    ObjectGraph(Object[] classes, long[] codes, String[] names, Object[] roots) {
        for (Object type : classes) {
            populationOf((Class<?>) type);
        }
        for (int code = 0, name = 0; code < codes.length; code += 5, name += 2) {
            Population population = populations.get((int) codes[code]);
            Portion portion = Portion.values()[(int) codes[code + 1]];
            char descriptor = (char) codes[code + 2];
            boolean read = codes[code + 3] != 0;
            boolean written = codes[code + 4] != 0;
            Column column = descriptor == 'L'
                    ? new ReferenceColumn(this, population, portion, read, written, names[name], names[name + 1])
                    : new NumberColumn(population, portion, written, names[name], names[name + 1], descriptor);
            columns.add(column);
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

    Population populationOf(Class<?> type) {
        if (latest == null || latest.type != type) {
            latest = byClass.get(type);
            if (latest == null) {
                latest = new Population(type, populations.size());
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

    /**
     * Gives each column's array, and forgets the columns that the code turned out not to need.
     *
     * @param room for each of the first classes, the arguments of {@link Population#makeRoom}
     */
    Object[] fill(long[] used, long[] room) {
        for (int number = 0; 3 * number < room.length; number++) {
            populations.get(number).makeRoom(room[3 * number], room[3 * number + 1], room[3 * number + 2] != 0);
        }
        Object[] arrays = new Object[columns.size()];
        List<Column> all = List.copyOf(columns);
        columns.clear();
        for (long number : used) {
            Column column = all.get((int) number);
            columns.add(column);
            column.population.columns.add(column);
            arrays[(int) number] = column.allocate();
        }
        forNumbers(false, Column::load);
        return arrays;
    }

    void writeBack() {
        forNumbers(true, Column::store);
        for (Column column : columns) {
            if (column.written && column instanceof ReferenceColumn) {
                column.store(0, column.rows());
            }
        }
    }

    private interface Transfer {
        void run(Column column, int from, int to);
    }

    private void forNumbers(boolean onlyWritten, Transfer transfer) {
        List<Column> chosen = columns.stream()
                .filter(column -> column instanceof NumberColumn && (column.written || !onlyWritten))
                .toList();
        int rows = chosen.stream().mapToInt(Column::rows).max().orElse(0);
        IntStream batches = IntStream.range(0, -Math.floorDiv(-rows, BATCH));
        (rows >= LEAST_PARALLEL_BATCHES * BATCH ? batches.parallel() : batches).forEach(batch -> {
            int from = batch * BATCH;
            for (Column column : chosen) {
                if (from < column.rows()) {
                    transfer.run(column, from, from + Math.min(BATCH, column.rows() - from));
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
        if (row < population.size) {
            return population.objects[row];
        }
        if (population.made[row - population.size] == null) {
            population.made[row - population.size] = allocate(population, row);
        }
        return population.made[row - population.size];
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
        Object object = population.made[row - population.size];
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
