package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Atomics;
import dev.zonda.ByteTensor;
import dev.zonda.Device;
import dev.zonda.DoubleTensor;
import dev.zonda.FloatTensor;
import dev.zonda.IntTensor;
import dev.zonda.LongTensor;
import dev.zonda.Tensor;
import dev.zonda.TensorScope;
import dev.zonda.internal.Access;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Schema;
import dev.zonda.internal.tensor.Cast;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Expression;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Term;
import dev.zonda.internal.tensor.Views;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.LongStream;

/** Moves elements by index, by mask, and end to end. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Indexing {
    private Indexing() {}

    /** Maps the flat indices of a selection to those of the tensor that it is taken from. */
    private record Selection(long[] shape, Layout others, Layout indices, long extent, long stride) {
        /** The indices stand in for one axis. */
        static Selection replacing(Tensor tensor, int along, Tensor indices) {
            int axis = checkedAxis(tensor, along, indices);
            Layout flat = Layout.rowMajor(layout(tensor).shape);
            Layout picks = Layout.rowMajor(layout(indices).shape);
            long[] shape = splice(flat.shape, axis, picks.shape);
            Layout others = new Layout(shape, splice(flat.strides, axis, new long[picks.rank]), 0);
            Layout spread = new Layout(shape, splice(new long[flat.rank], axis, picks.strides), 0);
            return new Selection(
                    shape, Views.merged(others), Views.merged(spread), flat.shape[axis], flat.strides[axis]);
        }

        /** The indices have an element for each that is selected. */
        static Selection beside(Tensor tensor, int along, Tensor indices) {
            int axis = checkedAxis(tensor, along, indices);
            Layout flat = Layout.rowMajor(layout(tensor).shape);
            long[] shape = layout(indices).shape;
            if (shape.length != flat.rank || !Arrays.equals(splice(flat.shape, axis, shape[axis]), shape)) {
                throw new IllegalArgumentException("A " + Tensors.describe(indices) + " must match a "
                        + Tensors.describe(tensor) + " in all axes but " + along);
            }
            Layout others = new Layout(shape, splice(flat.strides, axis, 0), 0);
            return new Selection(
                    shape, Views.merged(others), Layout.rowMajor(shape), flat.shape[axis], flat.strides[axis]);
        }

        private static int checkedAxis(Tensor tensor, int axis, Tensor indices) {
            Tensors.requireOpen(tensor);
            Tensors.requireOn(indices, tensor.device());
            if (Tensors.type(indices).isFloating()) {
                throw new IllegalArgumentException("Indices are integers, not a " + Tensors.describe(indices));
            }
            return Views.axis(layout(tensor), axis);
        }

        Term sources(Term picks) {
            return index ->
                    others.position(index) + stride * Objects.checkIndex(picks.at(indices.position(index)), extent);
        }
    }

    public static Tensor gather(Tensor tensor, int axis, Tensor indices) {
        return gather(tensor, indices, Selection.replacing(tensor, axis, indices));
    }

    public static Tensor gatherAlong(Tensor tensor, int axis, Tensor indices) {
        return gather(tensor, indices, Selection.beside(tensor, axis, indices));
    }

    private static Tensor gather(Tensor tensor, Tensor indices, Selection selection) {
        try (Expression values = Expression.reading(tensor);
                Expression picks = Expression.reading(indices)) {
            return Fusion.generate(
                    tensor.device(),
                    Tensors.type(tensor),
                    selection.shape,
                    selection.sources(picks.term()).then(values.term()::at));
        }
    }

    public static void scatter(Tensor tensor, int axis, Tensor indices, Tensor values) {
        Selection selection = Selection.replacing(tensor, axis, indices);
        try (Expression given = Expression.readingInto(values, selection.shape, tensor);
                Expression picks = Expression.readingInto(indices, layout(indices).shape, tensor)) {
            Tensors.storage(tensor).detach();
            Elements out = Elements.of(tensor);
            Term targets = selection.sources(picks.term());
            Term term = given.term();
            Term.forEach(
                    tensor.device(),
                    Layout.sizeOf(selection.shape),
                    index -> out.set(targets.at(index), term.at(index)));
        }
    }

    /** Types that have no atomic addition are summed in a wider copy, which also rounds their sums just once. */
    public static void scatterAdd(Tensor tensor, int axis, Tensor indices, Tensor values) {
        if (Tensors.type(tensor).bytes() < Integer.BYTES) {
            boolean floating = Tensors.type(tensor).isFloating();
            try (Tensor sums = floating ? tensor.toFloat() : tensor.toInt();
                    Tensor terms = floating ? values.toFloat() : values.toInt()) {
                scatterAdd(sums, axis, indices, terms);
                ElementType type = Tensors.type(tensor);
                try (Tensor narrow = Fusion.map(sums, type, new Cast(Tensors.type(sums), type))) {
                    Fusion.assign(tensor, narrow);
                }
            }
            return;
        }
        Selection selection = Selection.replacing(tensor, axis, indices);
        try (Expression given = Expression.readingInto(values, selection.shape, tensor);
                Expression picks = Expression.readingInto(indices, layout(indices).shape, tensor)) {
            Term pick = picks.term();
            Term targets = selection.sources(pick);
            Term term = given.term();
            boolean fastMath = Access.get().options(tensor.device()).fastMath();
            Device checking = Access.get().withOptions(tensor.device(), new Schema.Options(fastMath, false));
            long count = Layout.sizeOf(selection.shape);
            // A bad index must not leave sums cut short. Either they are made apart, or the indices are read twice.
            if (tensor.size() > 0 && tensor.size() < indices.size() / 4) {
                try (Tensor sums = emptySums(tensor)) {
                    Term.forEach(checking, count, index -> add(sums, targets.at(index), term.at(index)));
                    addAll(tensor, sums.size(), index -> index, Elements.of(sums)::get);
                }
            } else {
                long extent = selection.extent;
                Term.forEach(checking, indices.size(), index -> Objects.checkIndex(pick.at(index), extent));
                addAll(tensor, count, targets, term);
            }
        }
    }

    /** Floats start at -0, which alone changes nothing that it is added to. */
    private static Tensor emptySums(Tensor like) {
        ElementType type = Tensors.type(like);
        long zero = type.isFloating() ? -1L << Byte.SIZE * type.bytes() - 1 : 0;
        return Fusion.generate(like.device(), type, layout(like).shape, index -> zero);
    }

    private static void addAll(Tensor tensor, long count, Term targets, Term terms) {
        Tensors.storage(tensor).detach();
        Term.forEach(tensor.device(), count, index -> add(tensor, targets.at(index), terms.at(index)));
    }

    private static void add(Tensor tensor, long index, long bits) {
        if (tensor instanceof IntTensor ints) {
            Atomics.add(ints, index, (int) bits);
        } else if (tensor instanceof LongTensor longs) {
            Atomics.add(longs, index, bits);
        } else if (tensor instanceof FloatTensor floats) {
            Atomics.add(floats, index, Float.intBitsToFloat((int) bits));
        } else {
            Atomics.add((DoubleTensor) tensor, index, Double.longBitsToDouble(bits));
        }
    }

    public static Tensor filter(Tensor tensor, int axis, ByteTensor mask) {
        Tensors.requireOn(mask, tensor.device());
        if (mask.rank() != 1 || mask.size() != tensor.size(axis)) {
            throw new IllegalArgumentException("A mask for axis " + axis + " of a " + Tensors.describe(tensor)
                    + " has the shape [" + tensor.size(axis) + "], unlike a " + Tensors.describe(mask));
        }
        try (LongTensor all = LongTensor.arange(tensor.device(), mask.size());
                LongTensor kept = all.filter(mask)) {
            return gather(tensor, axis, kept);
        }
    }

    public static Tensor filter(Tensor tensor, ByteTensor mask) {
        Device device = tensor.device();
        Tensors.requireOn(mask, device);
        try (Expression values = Expression.reading(tensor);
                Expression flags = Expression.reading(mask, layout(tensor).shape);
                TensorScope scope = TensorScope.open()) {
            return scope.keep(
                    Ticks.where(device, tensor.size(), flags.term()).pick(Tensors.type(tensor), values.term()));
        }
    }

    public static Tensor concatenate(int along, Tensor[] parts) {
        if (parts.length == 0) {
            throw new IllegalArgumentException("There are no tensors to concatenate");
        }
        Tensor first = parts[0];
        int axis = Views.axis(layout(first), along);
        long extent = 0;
        for (Tensor part : parts) {
            Tensors.requireOn(part, first.device());
            if (part.rank() != first.rank()
                    || !Arrays.equals(splice(layout(part).shape, axis), splice(layout(first).shape, axis))) {
                throw new IllegalArgumentException("A " + Tensors.describe(part) + " must match a "
                        + Tensors.describe(first) + " in all axes but " + along);
            }
            extent += layout(part).shape[axis];
        }
        long[] shape = splice(layout(first).shape, axis, extent);
        return Tensors.create(first.device(), Tensors.type(first), shape, result -> {
            long from = 0;
            for (Tensor part : parts) {
                long to = from + layout(part).shape[axis];
                Fusion.assign(Tensors.view(result, Views.slice(layout(result), axis, from, to, 1)), part);
                from = to;
            }
        });
    }

    /** The values, with others in place of the one at an index. */
    private static long[] splice(long[] values, int index, long... others) {
        return LongStream.concat(
                        LongStream.concat(Arrays.stream(values, 0, index), Arrays.stream(others)),
                        Arrays.stream(values, index + 1, values.length))
                .toArray();
    }
}
