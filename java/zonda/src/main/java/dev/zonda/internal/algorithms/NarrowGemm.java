package dev.zonda.internal.algorithms;

import dev.zonda.Device;
import dev.zonda.KernelOption;
import dev.zonda.internal.Access;
import dev.zonda.internal.Schema.MatrixFactors;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.bridge.Launch;
import dev.zonda.internal.bridge.Step;
import dev.zonda.internal.tensor.Layout;

/** The built-in product of narrow floats, for a device with matrix units. The compiler finds those for its loop. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class NarrowGemm {
    /** A smaller matrix would leave most of a group's fragments empty. */
    private static final int LEAST_EXTENT = 64;
    /** Of a float, which TF32 lacks. */
    private static final int DROPPED_BITS = 0x1fff;

    private final Matrix a;
    private final Matrix b;
    private final Layout inA;
    private final Layout inB;

    @Specialized
    private final boolean roundsToTf32;

    private NarrowGemm(Product product) {
        a = product.a();
        b = product.b();
        inA = a.asLayout();
        inB = b.asLayout();
        roundsToTf32 = a.storage().type().bytes() == Float.BYTES;
    }

    static boolean suits(Device device, Product product) {
        MatrixFactors units = Access.get().matrixFactors(device);
        boolean hasUnits = switch (product.a().storage().type()) {
            case HALF -> units.half();
            case BFLOAT16 -> units.bfloat16();
            default -> units.tf32() && product.tf32();
        };
        Matrix c = product.c();
        return hasUnits
                && Math.min(product.a().columns, Math.min(c.rows, c.columns)) >= LEAST_EXTENT
                && Math.max(Math.max(c.batch, product.a().columns), Math.max(c.rows, c.columns)) <= Integer.MAX_VALUE;
    }

    static Step step(Device device, Product product, FloatBlas blas) {
        NarrowGemm it = new NarrowGemm(product);
        Matrix c = product.c();
        Layout inC = c.asLayout();
        int depth = (int) blas.depth();
        Launch launch = Launch.of((int) c.batch, (int) c.rows, (int) c.columns, (matrix, row, column) -> {
            float sum = 0;
            for (int k = 0; k < depth; k++) {
                sum += it.factor(it.a, it.inA.position(matrix, row, k))
                        * it.factor(it.b, it.inB.position(matrix, k, column));
            }
            long position = inC.position(matrix, row, column);
            c.setFloat(position, blas.finished(position, sum));
        });
        return Step.kernel(device.with(KernelOption.UNCHECKED, KernelOption.FAST_MATH), launch);
    }

    private float factor(Matrix matrix, long position) {
        float value = matrix.getFloat(position);
        if (!roundsToTf32) {
            return value;
        }
        // Rounding must not carry out of a NaN, nor make the largest floats infinite.
        int bits = Float.floatToIntBits(value);
        int rounded = (bits & Integer.MAX_VALUE) < 0x7f7f_f000 ? bits + (DROPPED_BITS + 1) / 2 : bits;
        return Float.intBitsToFloat(rounded & ~DROPPED_BITS);
    }
}
