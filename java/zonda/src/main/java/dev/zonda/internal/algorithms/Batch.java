package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The axes before the last two of a Gemm's operands. Providers take just one such axis, so more take several calls. */
public final class Batch {
    /** An axis of c, with the stride of each operand along it. */
    private record Axis(long extent, long a, long b, long c) {
        boolean continues(Axis outer) {
            return outer.a == extent * a && outer.b == extent * b && outer.c == extent * c;
        }
    }

    /** Longest first. */
    private final List<Axis> axes = new ArrayList<>();

    private final Axis start;

    /** Both inputs {@link #suits suit} the output. */
    public Batch(Tensor a, Tensor b, Tensor c) {
        start = new Axis(1, layout(a).offset, layout(b).offset, layout(c).offset);
        for (int back = c.rank() - 1; back >= 2; back--) {
            Axis axis = new Axis(extent(c, back), stride(a, back), stride(b, back), stride(c, back));
            int last = axes.size() - 1;
            if (axis.extent > 1 && last >= 0 && axis.continues(axes.get(last))) {
                axes.set(last, new Axis(axes.get(last).extent * axis.extent, axis.a, axis.b, axis.c));
            } else if (axis.extent > 1) {
                axes.add(axis);
            }
        }
        axes.sort(Comparator.comparingLong(Axis::extent).reversed());
    }

    /** Whether the input's batch can be broadcast to the output's. */
    public static boolean suits(Tensor input, Tensor output) {
        return IntStream.range(2, input.rank())
                .allMatch(back -> extent(input, back) == 1 || extent(input, back) == extent(output, back));
    }

    /** The extents of a tensor's axes before its last two. */
    public static long[] shapeOf(Tensor tensor) {
        return Arrays.copyOf(layout(tensor).shape, Math.max(0, tensor.rank() - 2));
    }

    /** A shape with more axes at its end. */
    public static long[] append(long[] shape, long... more) {
        long[] longer = Arrays.copyOf(shape, shape.length + more.length);
        System.arraycopy(more, 0, longer, shape.length, more.length);
        return longer;
    }

    /** The products that together cover the batch. */
    public List<Product> split(Product first) {
        Axis inner = axes.isEmpty() ? new Axis(1, 0, 0, 0) : axes.get(0);
        List<Axis> starts = List.of(start);
        for (Axis axis : axes.subList(Math.min(1, axes.size()), axes.size())) {
            List<Axis> more = new ArrayList<>();
            for (Axis at : starts) {
                for (long i = 0; i < axis.extent; i++) {
                    more.add(new Axis(1, at.a + i * axis.a, at.b + i * axis.b, at.c + i * axis.c));
                }
            }
            starts = more;
        }
        return starts.stream()
                .map(at -> first.withOperands(
                        first.a().at(at.a, inner.extent, inner.a),
                        first.b().at(at.b, inner.extent, inner.b),
                        first.c().at(at.c, inner.extent, inner.c)))
                .toList();
    }

    private static long extent(Tensor tensor, int back) {
        return back < tensor.rank() ? layout(tensor).shape[tensor.rank() - 1 - back] : 1;
    }

    private static long stride(Tensor tensor, int back) {
        return extent(tensor, back) == 1 ? 0 : layout(tensor).strides[tensor.rank() - 1 - back];
    }
}
