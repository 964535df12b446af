package dev.zonda;

import dev.zonda.internal.algorithms.DoubleCholesky;
import dev.zonda.internal.algorithms.DoubleLu;
import dev.zonda.internal.algorithms.Equations;
import dev.zonda.internal.algorithms.FloatCholesky;
import dev.zonda.internal.algorithms.FloatLu;
import dev.zonda.internal.algorithms.Script;
import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.library.Providers;
import java.util.Arrays;

/**
 * Solves {@code a·x = b} for floats or doubles, as a call for a {@link TaskGraph}. The shapes are those of {@link
 * Linalg#solve}, and any operand may be a view. A run that throws {@link ArithmeticException} leaves x as it was.
 */
public final class Solve extends OwnCall {
    private final Equations equations;
    private final boolean cholesky;

    private Solve(Tensor a, Tensor b, Tensor x, boolean cholesky) {
        super(x, a, b);
        this.cholesky = cholesky;
        requireFloatsOrDoubles(a, b);
        equations = Equations.of(a, b);
        require(a.size(-2) == a.size(-1), "a must be square; for others, use Linalg.leastSquares");
        require(
                Arrays.equals(x.shape(), equations.solutionShape()),
                "x must have the shape " + Arrays.toString(equations.solutionShape()));
    }

    /** By elimination with pivoting. A run throws if a matrix is singular. */
    public static Solve lu(Tensor a, Tensor b, Tensor x) {
        return new Solve(a, b, x, false);
    }

    /** For symmetric matrices, of which only the lower triangle is read. A run throws if one is not positive definite. */
    public static Solve cholesky(Tensor a, Tensor b, Tensor x) {
        return new Solve(a, b, x, true);
    }

    /** Whether {@link #cholesky} made it. */
    public boolean isCholesky() {
        return cholesky;
    }

    @Override
    Task task(Device device) {
        return Providers.ofScript(device, device.provider(), this, this::write);
    }

    private void write(Script script) {
        Tensor a = equations.a();
        Tensor b = equations.b();
        if (output instanceof FloatTensor x && cholesky) {
            FloatCholesky.solve(script, (FloatTensor) a, (FloatTensor) b, x);
        } else if (output instanceof FloatTensor x) {
            FloatLu.solve(script, (FloatTensor) a, (FloatTensor) b, x);
        } else if (cholesky) {
            DoubleCholesky.solve(script, (DoubleTensor) a, (DoubleTensor) b, (DoubleTensor) output);
        } else {
            DoubleLu.solve(script, (DoubleTensor) a, (DoubleTensor) b, (DoubleTensor) output);
        }
    }
}
