package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.LongTensor;
import dev.zonda.Tensor;
import dev.zonda.TensorScope;
import dev.zonda.TopK;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Finds the k largest elements of each line without sorting it. The line is cut into chunks. Those elements lie in the k
 * chunks that have the largest maxima, so one pass leaves only few to sort.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Largest {
    /** Shorter chunks would rule out too little. */
    private static final int LEAST_CHUNK = 8;

    private Largest() {}

    public static <T extends Tensor> TopK<T> along(Class<T> type, T tensor, int k, int along, Monoid maximum) {
        int axis = Views.axis(layout(tensor), along);
        if (k < 0 || k > tensor.size(axis)) {
            throw new IllegalArgumentException(
                    "A " + Tensors.describe(tensor) + " has no " + k + " largest elements along axis " + along);
        }
        int last = tensor.rank() - 1;
        int[] swap = IntStream.rangeClosed(0, last).toArray();
        swap[axis] = last;
        swap[last] = axis;
        try (TensorScope scope = TensorScope.open()) {
            Tensor rows = Tensors.view(tensor, Views.permute(layout(tensor), swap));
            LongTensor indices = inRows(rows, k, maximum).permute(swap).copy();
            return new TopK<>(type.cast(scope.keep(Indexing.gatherAlong(tensor, axis, indices))), scope.keep(indices));
        }
    }

    private static LongTensor inRows(Tensor rows, int k, Monoid maximum) {
        long[] others = Arrays.copyOf(layout(rows).shape, rows.rank() - 1);
        if (k == 0) {
            return (LongTensor) Tensors.allocate(rows.device(), ElementType.LONG, Batch.append(others, 0));
        }
        long length = rows.size(-1);
        long chunk = Long.highestOneBit((long) Math.sqrt((double) length / k));
        if (chunk < LEAST_CHUNK) {
            return rows.argsortDescending().slice(-1, 0, k);
        }
        long whole = length - length % chunk;
        Tensor chunks = Tensors.view(
                rows,
                Views.reshape(Views.slice(layout(rows), -1, 0, whole, 1), Batch.append(others, whole / chunk, chunk)));
        Tensor maxima = Reductions.along(chunks, new int[] {-1}, bits -> bits, maximum);
        // In their own order, so that the first of equal elements wins.
        Elements best = Elements.of(inRows(maxima, k, maximum).sort());
        long chosen = k * chunk;
        long count = chosen + length - whole;
        LongTensor candidates =
                (LongTensor) Fusion.generate(rows.device(), ElementType.LONG, Batch.append(others, count), index -> {
                    long own = index % count;
                    return own < chosen
                            ? best.get(index / count * k + own / chunk) * chunk + own % chunk
                            : whole + own - chosen;
                });
        LongTensor order = Indexing.gatherAlong(rows, -1, candidates).argsortDescending();
        return candidates.gatherAlong(-1, order.slice(-1, 0, k));
    }
}
