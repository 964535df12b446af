package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Tensor;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;

/**
 * The two sides of a·x = b, as matrices whose batches have been broadcast together. As in NumPy, b is a vector only if
 * it has one axis.
 *
 * @param solutionShape the shape that x has for the user
 */
public record Equations(Tensor a, Tensor b, long[] solutionShape) {
    public static Equations of(Tensor a, Tensor b) {
        Tensors.requireOn(b, a.device());
        if (a.rank() < 2 || b.rank() < 1 || a.size(-2) != b.size(b.rank() == 1 ? 0 : -2)) {
            throw new IllegalArgumentException(
                    "a must be a matrix, and b a vector or a matrix with as many rows, unlike a " + Tensors.describe(a)
                            + " and a " + Tensors.describe(b));
        }
        Layout right = b.rank() == 1 ? Views.unsqueeze(layout(b), 1) : layout(b);
        long width = right.extent(-1);
        long[] batch = Views.commonShape(Batch.shapeOf(a), Batch.shapeOf(b));
        return new Equations(
                Tensors.view(a, Views.broadcast(layout(a), Batch.append(batch, a.size(-2), a.size(-1)))),
                Tensors.view(b, Views.broadcast(right, Batch.append(batch, a.size(-2), width))),
                b.rank() == 1 ? Batch.append(batch, a.size(-1)) : Batch.append(batch, a.size(-1), width));
    }
}
