package dev.zonda.internal.kernel;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.Storage;
import dev.zonda.internal.kernel.Column.Key;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Objects whose true copy is on a device, with one set of columns for all the tasks of a plan. A column is copied there
 * when it is first used. Their numbers may change, but never their references.
 */
final class Residents implements AutoCloseable {
    final ObjectGraph graph;

    private final int device;
    /** Those whose rows come first, and that outlast these; or null. */
    private final Residents base;

    private final Map<Key, Numbers> numbers = new HashMap<>();
    /** A task has its own tags for the classes, and so may need its own column. */
    private final Map<List<Object>, Storage> references = new HashMap<>();
    /** For each class, the rows that never go back. */
    private final Map<Class<?>, BitSet> kept = new HashMap<>();

    /** @param followed the columns of references that lead on from the roots */
    Residents(int device, Residents base, Collection<Key> followed, Object[] roots) {
        this.device = device;
        this.base = base;
        graph = ObjectGraph.reachedFrom(roots, followed, base);
    }

    /** Those of these objects that are here never go back. */
    void keep(ObjectGraph objects) {
        for (Population own : graph.populations) {
            Population others = objects.find(own.type);
            BitSet rows = kept(own);
            for (int other = 0; others != null && other < others.size(); other++) {
                int row = own.find(others.objects()[other]);
                if (row >= 0) {
                    rows.set(row);
                }
            }
        }
    }

    void keepAll() {
        graph.populations.forEach(population -> kept(population).set(0, population.size()));
    }

    private BitSet kept(Population population) {
        return kept.computeIfAbsent(population.type, type -> new BitSet());
    }

    Numbers numbers(Key key) {
        Population population = graph.find(key.type());
        if (population.isResident()) {
            return base.numbers(key);
        }
        return numbers.computeIfAbsent(key, absent -> new Numbers(new NumberColumn(population, key, false, base)));
    }

    /** The device's copy of a task's column, which has only these objects. */
    Storage references(ReferenceColumn column) {
        return references.computeIfAbsent(
                List.of(
                        column.key,
                        Arrays.stream(column.inheritedTags()).boxed().toList()),
                absent -> upload(ElementType.LONG, column.allocate(), column.length()));
    }

    private Storage upload(ElementType type, Object array, int length) {
        Storage storage = new Storage(device, type, length);
        storage.upload(0, array, length);
        return storage;
    }

    /** Gives the JVM's objects what has changed, unless they are kept. */
    void writeBack() {
        List<Numbers> changed = numbers.values().stream().filter(Numbers::fetch).toList();
        int rows = changed.stream().mapToInt(it -> it.column.rows()).max().orElse(0);
        Batches.run(0, rows, (from, to) -> changed.forEach(it -> it.store(from, to)));
        if (base != null) {
            base.writeBack();
        }
    }

    @Override
    public void close() {
        numbers.values().forEach(column -> column.storage.close());
        references.values().forEach(Storage::close);
    }

    /** A column of primitives on the device. */
    final class Numbers {
        final Storage storage;

        private final NumberColumn column;
        private final BitSet keptRows;
        /** Whether some row goes back, to its object or to the base. */
        private final boolean returns;

        private boolean isWatched;
        private boolean mayHaveChanged;

        private Numbers(NumberColumn column) {
            this.column = column;
            keptRows = kept(column.population);
            returns = column.inherited() > 0 || keptRows.nextClearBit(0) < column.rows();
            Object values = column.allocate();
            Batches.run(column.inherited(), column.rows(), column::load);
            storage = upload(column.elementType(), values, column.length());
            column.release();
        }

        /** Comes before each write. Only a column that is written needs a copy on the host, to tell what has changed. */
        void expectWrites() {
            if (returns && !isWatched) {
                download();
                isWatched = true;
            }
            mayHaveChanged = returns;
        }

        private void download() {
            storage.download(0, column.renew(), column.length());
        }

        private boolean fetch() {
            if (!mayHaveChanged) {
                return false;
            }
            mayHaveChanged = false;
            download();
            column.storeInherited();
            return true;
        }

        private void store(int from, int to) {
            int end = Math.min(to, column.rows());
            if (keptRows.isEmpty()) {
                column.store(Math.min(Math.max(from, column.inherited()), end), end);
                return;
            }
            for (int row = Math.max(from, column.inherited()); row < end; row++) {
                if (!keptRows.get(row)) {
                    column.store(row, row + 1);
                }
            }
        }
    }
}
