package dev.zonda;

import dev.zonda.internal.Storage;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Closes the tensors that this thread makes while it is open. Scopes nest.
 *
 * <pre>{@code
 * try (TensorScope scope = TensorScope.open()) {
 *     FloatTensor e = x.sub(x.max()).exp();
 *     return scope.keep(e.div(e.sum()));
 * }
 * }</pre>
 */
public final class TensorScope implements AutoCloseable {
    private static final ThreadLocal<TensorScope> INNERMOST = new ThreadLocal<>();

    private final TensorScope outer = innermost();
    private final Set<Storage> owned = ConcurrentHashMap.newKeySet();
    /** The open scopes that have the same outermost one. */
    private final Set<TensorScope> nest = outer == null ? ConcurrentHashMap.newKeySet() : outer.nest;

    private volatile boolean closed;

    private TensorScope() {}

    /** Starts a scope on this thread. */
    public static TensorScope open() {
        TensorScope scope = new TensorScope();
        scope.nest.add(scope);
        INNERMOST.set(scope);
        return scope;
    }

    /**
     * Lets a tensor of this scope, or of one inside it, outlive this scope: it goes to the enclosing one, if there is
     * one. For a view, that is its parent. Any other tensor stays where it is.
     *
     * @return the tensor
     * @throws IllegalStateException if the scope or the tensor is closed
     */
    public <T extends Tensor> T keep(T tensor) {
        if (closed) {
            throw new IllegalStateException("The scope is closed");
        }
        tensor.requireOpen();
        TensorScope heir = firstOpen(outer);
        for (TensorScope scope : nest) {
            if (scope.isWithin(this) && scope.owned.remove(tensor.storage) && heir != null) {
                heir.owned.add(tensor.storage);
            }
        }
        return tensor;
    }

    /** As {@link #keep(Tensor)}, for the tensors of a sparse matrix. */
    public SparseMatrix keep(SparseMatrix matrix) {
        matrix.parts.all().forEach(this::keep);
        return matrix;
    }

    /** Closes the scope's tensors. A second call does nothing. */
    @Override
    public void close() {
        closed = true;
        List.copyOf(owned).forEach(Storage::close);
        owned.clear();
        nest.remove(this);
        innermost();
    }

    static void adopt(Storage storage) {
        TensorScope scope = innermost();
        if (scope != null) {
            scope.owned.add(storage);
        }
    }

    static void forget(Storage storage) {
        for (TensorScope scope = INNERMOST.get(); scope != null; scope = scope.outer) {
            scope.owned.remove(storage);
        }
    }

    private boolean isWithin(TensorScope other) {
        return this == other || outer != null && outer.isWithin(other);
    }

    /** Also drops scopes that were closed out of order, or by another thread. */
    private static TensorScope innermost() {
        TensorScope scope = firstOpen(INNERMOST.get());
        INNERMOST.set(scope);
        return scope;
    }

    /** From this scope outwards. */
    private static TensorScope firstOpen(TensorScope start) {
        TensorScope scope = start;
        while (scope != null && scope.closed) {
            scope = scope.outer;
        }
        return scope;
    }
}
