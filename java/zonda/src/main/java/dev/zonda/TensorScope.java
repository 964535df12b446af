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
    private volatile boolean closed;

    private TensorScope() {}

    /** Starts a scope on this thread. */
    public static TensorScope open() {
        TensorScope scope = new TensorScope();
        INNERMOST.set(scope);
        return scope;
    }

    /**
     * Lets a tensor outlive this scope: it goes to the enclosing one, if there is one. For a view, that is its parent.
     *
     * @return the tensor
     */
    public <T extends Tensor> T keep(T tensor) {
        if (closed) {
            throw new IllegalStateException("The scope is closed");
        }
        if (owned.remove(tensor.storage) && outer != null) {
            outer.owned.add(tensor.storage);
        }
        return tensor;
    }

    /** Closes the scope's tensors. A second call does nothing. */
    @Override
    public void close() {
        closed = true;
        List.copyOf(owned).forEach(Storage::close);
        owned.clear();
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

    /** Also drops scopes that were closed out of order, or by another thread. */
    private static TensorScope innermost() {
        TensorScope scope = INNERMOST.get();
        while (scope != null && scope.closed) {
            scope = scope.outer;
            INNERMOST.set(scope);
        }
        return scope;
    }
}
