package dev.zonda;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.algorithms.Batch;
import dev.zonda.internal.algorithms.DoubleCholesky;
import dev.zonda.internal.algorithms.DoubleEigen;
import dev.zonda.internal.algorithms.DoubleLu;
import dev.zonda.internal.algorithms.DoubleQr;
import dev.zonda.internal.algorithms.DoubleSvd;
import dev.zonda.internal.algorithms.Equations;
import dev.zonda.internal.algorithms.FloatCholesky;
import dev.zonda.internal.algorithms.FloatEigen;
import dev.zonda.internal.algorithms.FloatLu;
import dev.zonda.internal.algorithms.FloatQr;
import dev.zonda.internal.algorithms.FloatSvd;
import dev.zonda.internal.algorithms.Script;
import dev.zonda.internal.library.Providers;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Dense linear algebra on a {@link FloatTensor} or a {@link DoubleTensor}, with NumPy's meanings. A matrix is the last
 * two axes, and any before those are a batch. Inputs may be views, and stay as they are.
 */
public final class Linalg {
    /** The default cutoff of {@link #leastSquares} grows with the longer side only up to this many roundings. */
    private static final int MAX_CUTOFF = 64;

    /**
     * {@code lower·upper} has the matrix's rows in another order.
     *
     * @param <T> the matrix's type
     * @param lower with ones on its diagonal, and as many columns as the smaller side
     * @param rows for each row of that product, which row of the matrix it is
     */
    public record Lu<T extends Tensor>(T lower, T upper, IntTensor rows) {}

    /**
     * The matrix is {@code q·r}.
     *
     * @param <T> the matrix's type
     * @param q orthonormal columns, as many as the smaller side
     * @param r upper triangular
     */
    public record Qr<T extends Tensor>(T q, T r) {}

    /**
     * The matrix is {@code vectors·diag(values)·vectorsᵀ}.
     *
     * @param <T> the matrix's type
     * @param values smallest first
     * @param vectors an orthonormal column for each value
     */
    public record Eigh<T extends Tensor>(T values, T vectors) {}

    /**
     * The matrix is {@code u·diag(s)·vt}.
     *
     * @param <T> the matrix's type
     * @param u orthonormal columns, as many as the smaller side
     * @param s the singular values, largest first
     * @param vt as many orthonormal rows
     */
    public record Svd<T extends Tensor>(T u, T s, T vt) {}

    private Linalg() {}

    /**
     * The x of {@code a·x = b}, for a square a. b is a vector if it has one axis, and else matrices, whose batch is
     * broadcast with a's.
     *
     * @throws ArithmeticException if a matrix is singular: a pivot is 0, or is lost in its own rounding error
     */
    public static <T extends Tensor> T solve(T a, T b) {
        return Tensors.createLike(
                a, Equations.of(a, b).solutionShape(), x -> a.device().call(Solve.lu(a, b, x)));
    }

    /**
     * The inverse. {@link #solve} is faster and more accurate than multiplying by it.
     *
     * @throws ArithmeticException if a matrix is singular
     */
    public static <T extends Tensor> T inverse(T a) {
        requireSquare(a);
        int n = a.length(-1);
        try (Tensor identity = Tensors.createLike(a, new long[] {n, n}, it -> it.storage.clear())) {
            long one = a instanceof FloatTensor ? Float.floatToRawIntBits(1) : Double.doubleToRawLongBits(1);
            Elements.of(Tensors.view(identity, 0, new long[] {n}, new long[] {n + 1L}))
                    .fill(a.device(), i -> one);
            return solve(a, Tensors.like(a, identity));
        }
    }

    /** The factors of elimination with partial pivoting. The matrix may have any shape, and may be singular. */
    public static <T extends Tensor> Lu<T> lu(T a) {
        List<Tensor> parts = run(a, (script, matrices) -> {
            long count = matrices.size(0);
            long steps = Math.min(a.size(-2), a.size(-1));
            Tensor lower = Tensors.allocate(a.device(), a.type(), count, a.size(-2), steps);
            Tensor upper = Tensors.allocate(a.device(), a.type(), count, steps, a.size(-1));
            IntTensor rows = (IntTensor) Tensors.allocate(a.device(), ElementType.INT, count, a.size(-2));
            if (matrices instanceof FloatTensor floats) {
                FloatLu.factor(script, floats, (FloatTensor) lower, (FloatTensor) upper, rows);
            } else {
                DoubleLu.factor(script, (DoubleTensor) matrices, (DoubleTensor) lower, (DoubleTensor) upper, rows);
            }
            return List.of(lower, upper, rows);
        });
        return new Lu<>(Tensors.like(a, parts.get(0)), Tensors.like(a, parts.get(1)), (IntTensor) parts.get(2));
    }

    /**
     * The lower triangular l of {@code a = l·lᵀ}. Only the lower triangle of a is read.
     *
     * @throws ArithmeticException if a matrix is not positive definite
     */
    public static <T extends Tensor> T cholesky(T a) {
        requireSquare(a);
        List<Tensor> parts = run(a, (script, matrices) -> {
            Tensor lower = Tensors.allocate(a.device(), a.type(), matrices.shape());
            if (matrices instanceof FloatTensor floats) {
                FloatCholesky.factor(script, floats, (FloatTensor) lower);
            } else {
                DoubleCholesky.factor(script, (DoubleTensor) matrices, (DoubleTensor) lower);
            }
            return List.of(lower);
        });
        return Tensors.like(a, parts.get(0));
    }

    /** The reduced QR factorisation, of a matrix of any shape. */
    public static <T extends Tensor> Qr<T> qr(T a) {
        List<Tensor> parts = run(a, (script, matrices) -> {
            Qr<?> qr = matrices instanceof FloatTensor floats
                    ? FloatQr.of(script, floats)
                    : DoubleQr.of(script, (DoubleTensor) matrices);
            return List.of(qr.q, qr.r);
        });
        return new Qr<>(Tensors.like(a, parts.get(0)), Tensors.like(a, parts.get(1)));
    }

    /**
     * The eigenvalues and eigenvectors of a symmetric matrix, of which only the lower triangle is read.
     *
     * @throws ArithmeticException if that has a NaN or an infinity
     */
    public static <T extends Tensor> Eigh<T> eigh(T a) {
        requireSquare(a);
        List<Tensor> parts = run(a, (script, matrices) -> {
            Eigh<?> eigh = matrices instanceof FloatTensor floats
                    ? FloatEigen.of(script, floats)
                    : DoubleEigen.of(script, (DoubleTensor) matrices);
            return List.of(eigh.values, eigh.vectors);
        });
        return new Eigh<>(Tensors.like(a, parts.get(0)), Tensors.like(a, parts.get(1)));
    }

    /**
     * The reduced singular value decomposition, of a matrix of any shape.
     *
     * @throws ArithmeticException if it has a NaN or an infinity
     */
    public static <T extends Tensor> Svd<T> svd(T a) {
        List<Tensor> parts = run(a, (script, matrices) -> {
            Svd<?> svd = matrices instanceof FloatTensor floats
                    ? FloatSvd.of(script, floats)
                    : DoubleSvd.of(script, (DoubleTensor) matrices);
            return List.of(svd.u, svd.s, svd.vt);
        });
        return new Svd<>(Tensors.like(a, parts.get(0)), Tensors.like(a, parts.get(1)), Tensors.like(a, parts.get(2)));
    }

    /** As with a cutoff of one rounding error for each row or column of the longer side, but of at most 64. */
    public static <T extends Tensor> T leastSquares(T a, T b) {
        requireMatrices(a);
        long roundings = Math.min(MAX_CUTOFF, Math.max(a.size(-2), a.size(-1)));
        return leastSquares(a, b, roundings * (a instanceof FloatTensor ? Math.ulp(1f) : Math.ulp(1.0)));
    }

    /**
     * The shortest x that brings {@code a·x} nearest to b. The shapes are as for {@link #solve}, but a may have any
     * shape and any rank.
     *
     * @param cutoff singular values of up to this part of the largest count as 0
     * @throws ArithmeticException if a has a NaN or an infinity
     */
    public static <T extends Tensor> T leastSquares(T a, T b, double cutoff) {
        if (a.type() != b.type()) {
            throw new IllegalArgumentException("The types differ: " + Tensors.describe(a) + ", " + Tensors.describe(b));
        }
        if (!(cutoff >= 0)) {
            throw new IllegalArgumentException("A cutoff cannot be " + cutoff);
        }
        Equations equations = Equations.of(a, b);
        List<Tensor> parts = run(equations.a(), (script, matrices) -> {
            Tensor right = stacked(equations.b());
            return List.of(
                    matrices instanceof FloatTensor floats
                            ? FloatSvd.leastSquares(script, floats, (FloatTensor) right, cutoff)
                            : DoubleSvd.leastSquares(script, (DoubleTensor) matrices, (DoubleTensor) right, cutoff));
        });
        try (Tensor x = parts.get(0)) {
            return Tensors.like(a, copyInShape(x, equations.solutionShape()));
        }
    }

    /** Runs a routine on matrices with one axis for their batch, and gives its contiguous results a's batch again. */
    private static List<Tensor> run(Tensor a, BiFunction<Script, Tensor, List<Tensor>> routine) {
        requireMatrices(a);
        try (TensorScope scope = TensorScope.open();
                Script script = Providers.script(a.device(), a.device().provider())) {
            List<Tensor> results = routine.apply(script, stacked(a));
            script.flush();
            List<Tensor> shaped = results.stream()
                    .map(it -> copyInShape(
                            it, Batch.append(Batch.shapeOf(a), Arrays.copyOfRange(it.shape(), 1, it.rank()))))
                    .toList();
            shaped.forEach(scope::keep);
            return shaped;
        }
    }

    private static Tensor stacked(Tensor a) {
        long[] shape = {Layout.sizeOf(Batch.shapeOf(a)), a.size(-2), a.size(-1)};
        Tensor whole = a.rank() <= 3 ? a : Fusion.copy(a);
        return Tensors.view(whole, Views.reshape(whole.layout, shape));
    }

    /** Unlike a view, it frees its memory when it is closed. */
    private static Tensor copyInShape(Tensor contiguous, long[] shape) {
        return Fusion.copy(Tensors.view(contiguous, Layout.rowMajor(shape)));
    }

    private static void requireMatrices(Tensor a) {
        a.requireOpen();
        if (a.rank() < 2 || !(a instanceof FloatTensor || a instanceof DoubleTensor)) {
            throw new IllegalArgumentException(
                    "Linalg needs floats or doubles with two axes or more, not a " + Tensors.describe(a));
        }
    }

    private static void requireSquare(Tensor a) {
        requireMatrices(a);
        if (a.size(-2) != a.size(-1)) {
            throw new IllegalArgumentException("The matrices of a " + Tensors.describe(a) + " are not square");
        }
    }
}
