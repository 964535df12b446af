package dev.zonda.internal.tensor;

import java.io.Serializable;

/**
 * A {@link Term} that is also told the row and the column of its index, where a row is the last axis. Views and
 * broadcasts then find their elements with no division.
 */
@FunctionalInterface
public interface Formula extends Serializable {
    long at(long index, int row, int column);

    default Formula then(Term.Unary op) {
        return (index, row, column) -> op.apply(at(index, row, column));
    }
}
