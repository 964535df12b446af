package dev.zonda;

import dev.zonda.internal.Storage;
import java.util.Arrays;
import java.util.List;

/**
 * A tensor's elements as a term, with the snapshots that it reads. It holds those until it is closed.
 *
 * @param weight how many operations and inputs the term has
 */
record Expression(Term term, int weight, List<Storage> snapshots) implements AutoCloseable {
    /** A view this many times smaller than its storage is copied, so that a later write need not copy the whole. */
    private static final int SMALL_VIEW = 8;

    /** For a kernel that runs at once, and writes nothing that the term reads. */
    static Expression reading(Tensor tensor, long[] shape) {
        Expression fused = fused(tensor, shape);
        return fused != null ? fused : new Expression(read(tensor.storage, tensor.layout, shape), 1, List.of());
    }

    static Expression reading(Tensor tensor) {
        return reading(tensor, tensor.layout.shape);
    }

    /** For a kernel that runs at once, and writes {@code destination}, which is detached before it does. */
    static Expression readingInto(Tensor tensor, long[] shape, Tensor destination) {
        tensor.requireOn(destination.device());
        return Overlap.exists(tensor, destination) ? lasting(tensor, shape) : reading(tensor, shape);
    }

    /** The elements as they are now, broadcast to a shape. */
    static Expression lasting(Tensor tensor, long[] shape) {
        Expression fused = fused(tensor, shape);
        if (fused != null) {
            return fused;
        }
        // A shape that does not fit is refused before anything is held.
        Views.broadcast(tensor.layout, shape);
        boolean small = tensor.size() < tensor.capacity / SMALL_VIEW;
        Storage held = small
                ? Fusion.evaluate(
                        tensor.device(),
                        tensor.type(),
                        tensor.size(),
                        Elements.of(tensor).term())
                : tensor.storage.snapshot();
        return new Expression(
                read(held, small ? Layout.rowMajor(tensor.layout.shape) : tensor.layout, shape), 1, List.of(held));
    }

    private static Term read(Storage storage, Layout layout, long[] shape) {
        return new Elements(storage, Views.broadcast(layout, shape)).term();
    }

    /** The expression that the tensor still is, if that can be used as it stands. */
    private static Expression fused(Tensor tensor, long[] shape) {
        tensor.requireOpen();
        Layout layout = tensor.layout;
        boolean asItIs = layout.contiguous
                && layout.size == tensor.capacity
                && (Arrays.equals(layout.shape, shape) || Views.broadcast(layout, shape).size == layout.size);
        synchronized (tensor.storage) {
            if (asItIs && tensor.storage.pending() instanceof Fusion waiting && waiting.canGrow()) {
                waiting.expression().snapshots.forEach(Storage::retain);
                return waiting.expression();
            }
        }
        return null;
    }

    @Override
    public void close() {
        snapshots.forEach(Storage::close);
    }
}
