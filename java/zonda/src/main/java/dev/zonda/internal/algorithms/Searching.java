package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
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
import java.util.Arrays;
import java.util.IntSummaryStatistics;

/** What sorted elements make quick. As in NumPy, the two zeros are equal here, and so are all NaNs, which come last. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Searching {
    /** Fewer keys are sorted before their range could be found. */
    private static final int LEAST_TICKED = 1 << 14;

    /** A pass over fewer keys takes no longer than fetching a sample of them. */
    private static final int LEAST_SAMPLED = 1 << 22;

    private static final int SAMPLE = 64;

    private static final Monoid BOUNDS = new Monoid(
            ElementType.LONG,
            bounds(Integer.MAX_VALUE, Integer.MIN_VALUE),
            (a, b) -> bounds(Math.min((int) (a >> 32), (int) (b >> 32)), Math.max((int) a, (int) b)),
            false);

    private Searching() {}

    public static Tensor unique(Tensor tensor) {
        Device device = tensor.device();
        long size = tensor.size();
        try (TensorScope scope = TensorScope.open()) {
            // Keys need no sorting if a bit for each that there could be takes no more memory than they do.
            long mostPlaces = size * Integer.SIZE;
            if (tensor instanceof IntTensor && size >= LEAST_TICKED && rangeOfFirst(tensor) <= mostPlaces) {
                long bounds = Reductions.whole(tensor, key -> bounds((int) key, (int) key), BOUNDS);
                int least = (int) (bounds >> 32);
                long range = (long) (int) bounds - least + 1;
                if (range <= mostPlaces) {
                    Term places = Elements.of(tensor).term().then(key -> key - least);
                    return scope.keep(Ticks.at(device, range, size, places).pick(ElementType.INT, at -> least + at));
                }
            }
            SortKeys keys = new SortKeys(Tensors.type(tensor));
            Tensor packed = tensor.isContiguous() ? tensor : Fusion.copy(tensor);
            Layout flat = new Layout(new long[] {size}, new long[] {1}, layout(packed).offset);
            Elements sorted = Elements.of(Sorting.along(Tensors.view(packed, flat), 0, false));
            Term isNew = i -> keys.rank(sorted.get(i)) != keys.rank(sorted.get(Math.max(i - 1, 0))) | i == 0 ? 1 : 0;
            return scope.keep(Ticks.where(device, size, isNew).pick(Tensors.type(tensor), sorted.term()));
        }
    }

    /** No more than the range of all the keys. Where they are many, the first few can spare a pass over them. */
    private static long rangeOfFirst(Tensor keys) {
        if (keys.size() < LEAST_SAMPLED || !keys.isContiguous()) {
            return 0;
        }
        int[] first = new int[SAMPLE];
        Tensors.open(keys).download(layout(keys).offset, first, SAMPLE);
        IntSummaryStatistics seen = Arrays.stream(first).summaryStatistics();
        return (long) seen.getMax() - seen.getMin() + 1;
    }

    private static long bounds(int least, int most) {
        return (long) least << 32 | Integer.toUnsignedLong(most);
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
