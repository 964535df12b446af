package dev.zonda.internal.algorithms;

import dev.zonda.Device;
import dev.zonda.KernelOption;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Schema.Attribute;
import dev.zonda.internal.Schema.Operand;
import dev.zonda.internal.Schema.Routine;
import dev.zonda.internal.bridge.Step;
import java.util.ArrayList;
import java.util.List;

/**
 * Any of the library calls, in the shape of {@code c = alpha·a·b + beta·c}, where {@code a} is m by k and {@code b} is
 * k by n. A call with one input has it twice.
 */
public record Product(Routine routine, Matrix a, Matrix b, Matrix c, double alpha, double beta, boolean tf32)
        implements VendorCall {
    public Product(Routine routine, Matrix a, Matrix b, Matrix c) {
        this(routine, a, b, c, 1, 0, false);
    }

    public Product withAlpha(double value) {
        return new Product(routine, a, b, c, value, beta, tf32);
    }

    public Product withBeta(double value) {
        return new Product(routine, a, b, c, alpha, value, tf32);
    }

    public Product withTf32() {
        return new Product(routine, a, b, c, alpha, beta, true);
    }

    Product withOperands(Matrix left, Matrix right, Matrix result) {
        return new Product(routine, left, right, result, alpha, beta, tf32);
    }

    public List<Step> builtIn(Device device) {
        if (c.size() == 0) {
            return List.of();
        }
        Product it = routine == Routine.GEMM ? forLoop() : this;
        Device unchecked = device.with(KernelOption.UNCHECKED);
        return switch (c.storage().type()) {
            case INT -> List.of(Step.kernel(unchecked, ByteGemm.launch(it)));
            case DOUBLE -> DoubleBlas.steps(unchecked, it);
            default -> FloatBlas.steps(unchecked, it);
        };
    }

    /** A loop's last index should run along the output's memory. */
    private Product forLoop() {
        if (Math.max(Math.max(c.batch, a.columns), Math.max(c.rows, c.columns)) > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("The built-in Gemm takes no extent of 2^31 or beyond");
        }
        return c.byRows ? this : withOperands(b.transposed(), a.transposed(), c.transposed());
    }

    @Override
    public Schema.Call call() {
        List<Operand> operands = switch (routine) {
            case GEMM -> List.of(a.asBatch(false), b.asBatch(false), c.asBatch(true));
            case GEMV -> List.of(a.asMatrix(), b.asColumn(false), c.asColumn(true));
            case AXPY -> List.of(a.asColumn(false), c.asColumn(true));
            case DOT -> List.of(a.transposed().asColumn(false), b.asColumn(false), c.asResult());
            case NRM2 -> List.of(b.asColumn(false), c.asResult());
            default -> throw new IllegalStateException(routine + " is no product");
        };
        List<Attribute> attributes = new ArrayList<>(List.of(new Attribute.Alpha(alpha), new Attribute.Beta(beta)));
        if (tf32) {
            attributes.add(new Attribute.AllowTf32());
        }
        return new Schema.Call(routine, operands, attributes);
    }
}
