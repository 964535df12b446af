package dev.zonda.internal.kernel;

import dev.zonda.internal.kernel.Column.Key;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What {@code copyOnce} and {@code keepOnDevice} have said of one plan's data. The native library copies the marked
 * arrays of primitives that tasks use as they are. All else becomes {@link Residents}. One thread uses it at a time.
 */
public final class Marks implements AutoCloseable {
    private final int device;
    private final List<Object> once;
    private final List<Object> kept;
    /** The marked arrays of primitives that are not inside marked objects. */
    private final Set<Object> arrays = Collections.newSetFromMap(new IdentityHashMap<>());
    /** The columns of references that tasks read, and so what a mark reaches. */
    private final Set<Key> followed = new LinkedHashSet<>();

    private final boolean hasObjects;
    /** Those that are copied once. */
    private Residents lasting;
    /** With those that each run copies. */
    private Residents current;

    private boolean isSettled;
    private boolean hasGrown;

    public Marks(int device, List<Object> once, List<Object> kept) {
        this.device = device;
        this.once = once;
        this.kept = kept;
        Stream.concat(once.stream(), kept.stream()).filter(Marks::isFlat).forEach(arrays::add);
        hasObjects = !Stream.concat(once.stream(), kept.stream()).allMatch(Marks::isFlat);
    }

    private static boolean isFlat(Object data) {
        return data.getClass().isArray() && !(data instanceof Object[]);
    }

    /**
     * Finds what the marks reach. The tasks' code decides that, and depends on it, so {@code build} compiles them until
     * nothing more is found.
     */
    public void settle(Runnable build) {
        isSettled = false;
        do {
            close();
            hasGrown = false;
            if (hasObjects) {
                lasting = new Residents(device, null, followed, objectsAmong(once));
                lasting.keep(ObjectGraph.reachedFrom(objectsAmong(kept), followed, null));
                renew();
                hasGrown = arrays.removeIf(current.graph::contains);
            }
            if (!hasGrown) {
                build.run();
            }
        } while (hasGrown);
        isSettled = true;
    }

    /** Comes before each run. The first one takes the objects as they are by then. */
    public void begin(Runnable build) {
        if (hasObjects && (lasting == null || !isSettled)) {
            settle(build);
        } else if (hasObjects) {
            renew();
        }
    }

    private void renew() {
        closeCurrent();
        Object[] eachRun = Stream.of(objectsAmong(kept))
                .filter(object -> !lasting.graph.contains(object))
                .toArray();
        if (eachRun.length > 0) {
            current = new Residents(device, lasting, followed, eachRun);
            current.keepAll();
        }
    }

    private Object[] objectsAmong(List<Object> marked) {
        return marked.stream().filter(data -> !arrays.contains(data)).toArray();
    }

    private void closeCurrent() {
        if (current != null && current != lasting) {
            current.close();
        }
        current = lasting;
    }

    /** Frees the device's copies. */
    @Override
    public void close() {
        closeCurrent();
        if (lasting != null) {
            lasting.close();
        }
        lasting = null;
        current = null;
    }

    /** A task's objects. */
    ObjectGraph graph(Object[] classes, List<Column.Use> uses, Object[] roots) {
        if (!hasObjects || Stream.of(roots).noneMatch(this::holds)) {
            ObjectGraph graph = new ObjectGraph(classes, uses, roots, null);
            if (!hasObjects || !graph.meets(current.graph)) {
                return graph;
            }
        }
        for (Column.Use use : uses) {
            if (!isSettled && use.read() && use.key().isReference() && use.key().portion() != Column.Portion.STATIC) {
                hasGrown |= followed.add(use.key());
            }
        }
        return new ObjectGraph(classes, uses, roots, current);
    }

    boolean hasObjects() {
        return hasObjects;
    }

    /** Whether the object's true copy is among the residents. */
    boolean holds(Object object) {
        return object != null && current != null && current.graph.contains(object);
    }

    /** Whether a task would copy a marked array with its objects, where the mark cannot apply. */
    boolean isLostIn(ObjectGraph graph) {
        // The array may yet turn out to be inside a marked object.
        return !hasGrown && arrays.stream().anyMatch(array -> graph.contains(array) && !holds(array));
    }
}
