package dev.zonda.internal.algorithms;

import dev.zonda.internal.Storage;
import dev.zonda.internal.bridge.Launch;
import dev.zonda.internal.tensor.Layout;

/** The built-in product of matrices of bytes, summed in ints. The compiler finds the tiles for its loop. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class ByteGemm {
    private ByteGemm() {}

    static Launch launch(Product product) {
        Matrix c = product.c();
        if (Math.max(Math.max(c.batch, product.a().columns), Math.max(c.rows, c.columns)) > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("The built-in Gemm takes no extent of 2^31 or beyond");
        }
        int alpha = (int) product.alpha();
        int beta = (int) product.beta();
        int depth = alpha == 0 ? 0 : (int) product.a().columns;
        Storage left = product.a().storage();
        Storage right = product.b().storage();
        Storage out = c.storage();
        Layout inLeft = product.a().asLayout();
        Layout inRight = product.b().asLayout();
        Layout inOut = c.asLayout();
        return Launch.of((int) c.batch, (int) c.rows, (int) c.columns, (matrix, row, column) -> {
            int sum = 0;
            for (int k = 0; k < depth; k++) {
                sum += left.getByte(inLeft.position(matrix, row, k))
                        * right.getByte(inRight.position(matrix, k, column));
            }
            long position = inOut.position(matrix, row, column);
            out.setInt(position, alpha * sum + (beta == 0 ? 0 : beta * out.getInt(position)));
        });
    }
}
