package dev.zonda;

import dev.zonda.internal.Schema.Routine;
import dev.zonda.internal.algorithms.Batch;
import dev.zonda.internal.algorithms.Matrix;
import dev.zonda.internal.algorithms.Product;
import java.util.List;

/**
 * The matrix product {@code c = alpha·a·b + beta·c}. It is immutable.
 *
 * <pre>{@code
 * device.call(Gemm.of(a, b.transpose(), c).alpha(2).beta(1));
 * }</pre>
 *
 * <p>As in BLAS, {@code c} is not read where beta is 0, and {@code a} and {@code b} are not where alpha is.
 */
public final class Gemm extends BlasCall {
    private Gemm(Tensor a, Tensor b, Tensor c) {
        super(new Product(Routine.GEMM, Matrix.of(a), Matrix.of(b), Matrix.of(c)), c, a, b);
        Matrix left = product.a();
        Matrix right = product.b();
        Matrix result = product.c();
        require(left.columns == right.rows, "a must have as many columns as b has rows");
        require(
                result.rows == left.rows && result.columns == right.columns,
                "c must have the rows of a and the columns of b");
        require(
                Batch.suits(a, c) && Batch.suits(b, c),
                "a and b must each be one matrix, or as many as c, along each axis of the batch");
    }

    private Gemm(Gemm call, Product product) {
        super(call, product);
        boolean whole = alpha() == (int) alpha() && beta() == (int) beta();
        require(whole || !(output instanceof IntTensor), "for bytes, alpha and beta must be ints");
    }

    /**
     * Multiplies floats, doubles, halves, bfloat16s or bytes. Products of halves and of bfloat16s are summed as floats,
     * and {@code c} may then be a {@link FloatTensor}. Those of bytes are summed as ints, which wrap, into an {@link
     * IntTensor}. Any operand may be a view. The axes before the last two count the matrices of a batch, and those of
     * {@code a} and {@code b} are broadcast to {@code c}'s.
     *
     * @throws IllegalArgumentException if the shapes, types or devices do not match, or {@code c} overlaps an input
     */
    public static Gemm of(Tensor a, Tensor b, Tensor c) {
        return new Gemm(a, b, c);
    }

    /** The same call with this alpha. */
    public Gemm alpha(double alpha) {
        return new Gemm(this, product.withAlpha(alpha));
    }

    /** What the product is scaled by; 1 unless set. */
    public double alpha() {
        return product.alpha();
    }

    /** The same call with this beta. */
    public Gemm beta(double beta) {
        return new Gemm(this, product.withBeta(beta));
    }

    /** What the old {@code c} is scaled by; 0 unless set. */
    public double beta() {
        return product.beta();
    }

    /** The same call, but a provider may round float inputs to TF32's 11 significant bits, for matrix units. */
    public Gemm allowTf32() {
        return new Gemm(this, product.withTf32());
    }

    /** Whether {@link #allowTf32} was asked for. */
    public boolean allowsTf32() {
        return product.tf32();
    }

    @Override
    List<Product> products() {
        return output.size() == 0 ? List.of() : new Batch(inputs().get(0), inputs().get(1), output).split(product);
    }
}
