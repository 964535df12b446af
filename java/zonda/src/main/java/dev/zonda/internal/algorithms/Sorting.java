package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Tensor;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Term;
import dev.zonda.internal.tensor.Views;
import java.util.stream.IntStream;

/** Stable sorts along an axis, which give the elements or their indices. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Sorting {
    /** Up to here, counting the smaller elements of a row beats a pass for each byte. */
    private static final int SHORT_ROW = 256;

    private Sorting() {}

    public static Tensor along(Tensor tensor, int along, boolean indices) {
        int axis = Views.axis(layout(tensor), along);
        int last = tensor.rank() - 1;
        if (axis == last) {
            return rows(tensor, indices);
        }
        int[] swap = IntStream.rangeClosed(0, last).toArray();
        swap[axis] = last;
        swap[last] = axis;
        try (Tensor sorted = rows(Tensors.view(tensor, Views.permute(layout(tensor), swap)), indices)) {
            return Fusion.copy(Tensors.view(sorted, Views.permute(layout(sorted), swap)));
        }
    }

    /** Reversing both the input and the output leaves equal elements in their order. */
    public static Tensor descending(Tensor tensor, int axis, boolean indices) {
        long last = tensor.size(axis) - 1;
        try (Tensor sorted = along(reversed(tensor, axis), axis, indices);
                Tensor result = indices
                        ? Fusion.map(reversed(sorted, axis), ElementType.LONG, index -> last - index)
                        : reversed(sorted, axis)) {
            return Fusion.copy(result);
        }
    }

    private static Tensor reversed(Tensor tensor, int axis) {
        return Tensors.view(tensor, Views.slice(layout(tensor), axis, tensor.size(axis) - 1, -1, -1));
    }

    private static Tensor rows(Tensor tensor, boolean indices) {
        Tensors.requireOpen(tensor);
        long length = layout(tensor).shape[tensor.rank() - 1];
        return Tensors.create(
                tensor.device(), indices ? ElementType.LONG : Tensors.type(tensor), layout(tensor).shape, result -> {
                    if (length <= SHORT_ROW) {
                        byCounting(tensor, (int) length, Elements.of(result), indices);
                    } else if (LocalSort.suits(tensor, length, indices)) {
                        new LocalSort(tensor, (int) length, result, indices).run(tensor);
                    } else if (tensor.size() > 0) {
                        RadixSort.sort(tensor, length, result, indices);
                    }
                });
    }

    private static void byCounting(Tensor tensor, int length, Elements result, boolean indices) {
        Elements input = Elements.of(tensor);
        SortKeys keys = new SortKeys(Tensors.type(tensor));
        Term.forEach(tensor.device(), tensor.size(), index -> {
            int own = (int) (index % length);
            long first = index - own;
            long element = input.get(index);
            int rank = 0;
            for (int other = 0; other < length; other++) {
                int order = Long.compareUnsigned(keys.key(input.get(first + other)), keys.key(element));
                rank += order < 0 || order == 0 && other < own ? 1 : 0;
            }
            result.set(first + rank, indices ? own : element);
        });
    }
}
