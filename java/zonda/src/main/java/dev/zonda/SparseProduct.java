package dev.zonda;

import dev.zonda.internal.algorithms.DoubleSparse;
import dev.zonda.internal.algorithms.FloatSparse;
import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.library.Providers;
import dev.zonda.internal.tensor.Tensors;

/** The product {@code y = alpha·a·x + beta·y} with a sparse a, by the rules of {@link Gemm}. It is immutable. */
public final class SparseProduct extends OwnCall {
    private final SparseMatrix matrix;
    private final Tensor dense;
    private final double alpha;
    private final double beta;

    private SparseProduct(SparseMatrix a, Tensor x, Tensor y, double alpha, double beta) {
        super(y, a.values(), x);
        matrix = a;
        dense = x;
        this.alpha = alpha;
        this.beta = beta;
        require(x.rank() == 1 || x.rank() == 2, "x must be a vector or a matrix");
        requireFloatsOrDoubles(a.values(), x);
        require(x.size(0) == a.columnCount(), "x must have a row for each column of a");
        require(
                y.rank() == x.rank() && y.size(0) == a.rowCount() && (x.rank() == 1 || y.size(1) == x.size(1)),
                "y must have the rows of a and the columns of x");
    }

    /** x and y are both vectors or both matrices, of the type of a's values. Either may be a view. */
    public static SparseProduct of(SparseMatrix a, Tensor x, Tensor y) {
        return new SparseProduct(a, x, y, 1, 0);
    }

    /** The sparse operand. */
    public SparseMatrix matrix() {
        return matrix;
    }

    /** The same call with this alpha. */
    public SparseProduct alpha(double value) {
        return new SparseProduct(matrix, dense, output, value, beta);
    }

    /** What the product is scaled by; 1 unless set. */
    public double alpha() {
        return alpha;
    }

    /** The same call with this beta. */
    public SparseProduct beta(double value) {
        return new SparseProduct(matrix, dense, output, alpha, value);
    }

    /** What the old {@code y} is scaled by; 0 unless set. */
    public double beta() {
        return beta;
    }

    @Override
    public String toString() {
        return "SparseProduct(" + matrix + ", " + Tensors.describe(dense) + ", " + Tensors.describe(output) + ")";
    }

    @Override
    Task task(Device device) {
        return Providers.ofScript(device, device.provider(), this, script -> {
            if (output instanceof FloatTensor y) {
                new FloatSparse(matrix.parts, alpha, beta).multiply(script, (FloatTensor) dense, y);
            } else {
                new DoubleSparse(matrix.parts, alpha, beta)
                        .multiply(script, (DoubleTensor) dense, (DoubleTensor) output);
            }
        });
    }
}
