package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.ByteTensor;
import dev.zonda.IntTensor;
import dev.zonda.LongTensor;
import dev.zonda.Tensor;
import dev.zonda.TensorScope;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Expression;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Term;

/** What sorted elements make quick. As in NumPy, the two zeros are equal here, and so are all NaNs, which come last. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Searching {
    /** Fewer keys are sorted before their range could be found. */
    private static final int LEAST_MARKED = 1 << 14;

    private Searching() {}

    public static Tensor unique(Tensor tensor) {
        if (tensor instanceof IntTensor ints && ints.size() >= LEAST_MARKED) {
            int least = ints.min();
            long range = (long) ints.max() - least + 1;
            if (range <= Math.min(ints.size(), Integer.MAX_VALUE)) {
                return byMarking(ints, least, (int) range);
            }
        }
        long[] shape = {tensor.size()};
        SortKeys keys = new SortKeys(Tensors.type(tensor));
        try (Tensor packed = tensor.isContiguous() ? Tensors.view(tensor, layout(tensor)) : Fusion.copy(tensor);
                Tensor sorted = Sorting.along(
                        Tensors.view(packed, new Layout(shape, new long[] {1}, layout(packed).offset)), 0, false)) {
            Elements all = Elements.of(sorted);
            Term isNew = i -> i == 0 || keys.rank(all.get(i)) != keys.rank(all.get(i - 1)) ? 1 : 0;
            try (Tensor firsts = Fusion.generate(tensor.device(), ElementType.BYTE, shape, isNew)) {
                return Indexing.filter(sorted, (ByteTensor) firsts);
            }
        }
    }

    /** Keys that lie close together need no sorting. */
    private static Tensor byMarking(IntTensor keys, int least, int range) {
        try (TensorScope scope = TensorScope.open()) {
            ByteTensor seen = ByteTensor.zeros(keys.device(), range);
            Elements all = Elements.of(keys);
            Term.forEach(keys.device(), keys.size(), index -> seen.set((int) all.get(index) - least, (byte) 1));
            return scope.keep(IntTensor.arange(keys.device(), range).add(least).filter(seen));
        }
    }

    /** For each value, how many elements are less than it; or, on the right, at most it. */
    public static LongTensor places(Tensor sorted, Tensor values, boolean right) {
        Tensors.requireOn(values, sorted.device());
        if (sorted.rank() != 1) {
            throw new IllegalArgumentException(
                    "Only a tensor with one axis can be searched, not a " + Tensors.describe(sorted));
        }
        SortKeys keys = new SortKeys(Tensors.type(sorted));
        Elements all = Elements.of(sorted);
        long size = sorted.size();
        int bound = right ? 1 : 0;
        try (Expression wanted = Expression.reading(values)) {
            Term places = wanted.term().then(value -> {
                long count = 0;
                // Every search takes as many turns, so neighbours stay in step.
                for (long left = size; left > 0; left /= 2) {
                    long next = count + (left + 1) / 2;
                    int order = Long.compareUnsigned(keys.rank(all.get(next - 1)), keys.rank(value));
                    count = order < bound ? next : count;
                }
                return count;
            });
            return (LongTensor) Fusion.generate(sorted.device(), ElementType.LONG, layout(values).shape, places);
        }
    }
}
