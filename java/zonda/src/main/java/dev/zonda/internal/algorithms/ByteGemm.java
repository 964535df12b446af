package dev.zonda.internal.algorithms;

import dev.zonda.internal.bridge.Launch;

/** The built-in product of matrices of bytes, summed in ints. The compiler finds the tiles for its loop. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class ByteGemm {
    private ByteGemm() {}

    static Launch launch(Product product) {
        Matrix a = product.a();
        Matrix b = product.b();
        Matrix c = product.c();
        int alpha = (int) product.alpha();
        int beta = (int) product.beta();
        int depth = alpha == 0 ? 0 : (int) a.columns;
        return Launch.of((int) c.batch, (int) c.rows, (int) c.columns, (matrix, row, column) -> {
            int sum = 0;
            for (int k = 0; k < depth; k++) {
                sum += a.storage().getByte(a.positionInLoop(matrix, row, k))
                        * b.storage().getByte(b.positionInLoop(matrix, k, column));
            }
            long position = c.positionInLoop(matrix, row, column);
            c.storage()
                    .setInt(
                            position,
                            alpha * sum + (beta == 0 ? 0 : beta * c.storage().getInt(position)));
        });
    }
}
