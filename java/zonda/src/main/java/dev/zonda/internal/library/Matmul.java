package dev.zonda.internal.library;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Dot;
import dev.zonda.DoubleTensor;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.Tensor;
import dev.zonda.TensorScope;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;
import java.util.Arrays;
import java.util.stream.IntStream;

/** NumPy's {@code matmul}: a vector is a row on the left and a column on the right, and leading axes are broadcast. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Matmul {
    private Matmul() {}

    public static Tensor of(Tensor left, Tensor right) {
        Device device = left.device();
        ElementType type = Tensors.type(left);
        Tensors.requireOpen(left);
        Tensors.requireOn(right, device);
        if (left.rank() == 0 || right.rank() == 0) {
            throw mismatch(left, right);
        }
        Layout a = left.rank() == 1 ? Views.unsqueeze(layout(left), 0) : layout(left);
        Layout b = right.rank() == 1 ? Views.unsqueeze(layout(right), 1) : layout(right);
        long rows = a.shape[a.rank - 2];
        long columns = b.shape[b.rank - 1];
        if (a.shape[a.rank - 1] != b.shape[b.rank - 2]) {
            throw mismatch(left, right);
        }
        long[] batch = Views.commonShape(Arrays.copyOf(a.shape, a.rank - 2), Arrays.copyOf(b.shape, b.rank - 2));
        long[] shape = left.rank() == 1 ? batch : append(batch, rows);
        // A Dot is faster than a Gemm of one row and one column, and keeps a long sum accurate.
        if (left.rank() == 1 && right.rank() == 1 && (left instanceof FloatTensor || left instanceof DoubleTensor)) {
            return Tensors.create(device, type, shape, result -> device.call(Dot.of(left, right, result)));
        }
        return Tensors.create(device, type, right.rank() == 1 ? shape : append(shape, columns), result -> {
            try (TensorScope scope = TensorScope.open()) {
                Tensor c = Tensors.view(result, Layout.rowMajor(new long[] {Layout.sizeOf(batch), rows, columns}));
                multiply(batched(Tensors.view(left, a), batch), batched(Tensors.view(right, b), batch), c);
                scope.keep(result);
            }
        });
    }

    private static IllegalArgumentException mismatch(Tensor left, Tensor right) {
        return new IllegalArgumentException(
                "A " + Tensors.describe(left) + " cannot be multiplied by a " + Tensors.describe(right));
    }

    /** With one axis for the batch, which takes a copy where the strides of its axes do not allow a view. */
    private static Tensor batched(Tensor matrices, long[] batch) {
        long rows = layout(matrices).shape[matrices.rank() - 2];
        long columns = layout(matrices).shape[matrices.rank() - 1];
        Layout spread = Views.broadcast(layout(matrices), append(append(batch, rows), columns));
        Layout leading =
                Views.merged(Views.keep(spread, IntStream.range(0, batch.length).toArray(), 0));
        long[] shape = {leading.size, rows, columns};
        if (leading.rank > 1) {
            return Tensors.view(Fusion.copy(Tensors.view(matrices, spread)), Layout.rowMajor(shape));
        }
        long[] strides = {
            leading.rank == 0 ? 0 : leading.strides[0], spread.strides[batch.length], spread.strides[batch.length + 1]
        };
        return Tensors.view(matrices, new Layout(shape, strides, spread.offset));
    }

    private static void multiply(Tensor a, Tensor b, Tensor c) {
        if (Tensors.type(c).isFloating()) {
            c.device().call(Gemm.of(a, b, c));
            return;
        }
        Elements left = Elements.of(a);
        Elements right = Elements.of(b);
        long rows = layout(c).shape[1];
        long columns = layout(c).shape[2];
        long depth = layout(a).shape[2];
        Elements out = Elements.of(c);
        Layout first = layout(a);
        Layout second = layout(b);
        if (first.narrow && second.narrow && layout(c).narrow) {
            int[] counts = {(int) layout(c).shape[0], (int) rows, (int) columns, (int) depth};
            multiply(
                    c.device(),
                    new Operand(left, first),
                    new Operand(right, second),
                    new Operand(out, layout(c)),
                    counts);
            return;
        }
        out.fill(c.device(), index -> {
            long row = index / columns;
            long column = row / rows * depth * columns + index % columns;
            long sum = 0;
            for (long k = 0; k < depth; k++) {
                sum += left.get(row * depth + k) * right.get(column + k * columns);
            }
            return sum;
        });
    }

    private record Operand(Elements elements, Layout layout) {
        long get(int batch, int row, int column) {
            return elements.load(layout.position(batch, row, column));
        }
    }

    /** The compiler finds the tiles for this loop. The counts are of batches, rows, columns and terms. */
    private static void multiply(Device device, Operand a, Operand b, Operand c, int[] counts) {
        int depth = counts[3];
        device.forEach(counts[0], counts[1], counts[2], (batch, row, column) -> {
            // An int takes half the registers, and a narrower type needs only its low bits.
            int narrow = 0;
            long sum = 0;
            for (int k = 0; k < depth; k++) {
                narrow += (int) a.get(batch, row, k) * (int) b.get(batch, k, column);
                sum += a.get(batch, row, k) * b.get(batch, k, column);
            }
            c.elements.store(c.layout.position(batch, row, column), c.elements.isWide() ? sum : narrow);
        });
    }

    private static long[] append(long[] shape, long extent) {
        long[] longer = Arrays.copyOf(shape, shape.length + 1);
        longer[shape.length] = extent;
        return longer;
    }
}
