package dev.zonda.tornado;

import dev.zonda.Gemm;
import dev.zonda.Gemv;
import dev.zonda.LibraryCall;
import dev.zonda.TaskGraph;
import dev.zonda.Tensor;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;

/** The calls of cuBLAS, whose matrices are in column-major order. */
record BlasTasks(Operands given) {
    static final Set<String> FUNCTIONS = Set.of(
            "cublasSgemm", "cublasGemmExFP16", "cublasGemmExFP16FP32", "cublasSgemmStridedBatched", "cublasSgemv");

    void addTo(TaskGraph graph, String name, String function) {
        calls(function).forEach(call -> graph.call(name, call));
    }

    private List<LibraryCall> calls(String function) {
        if (function.equals("cublasSgemv")) {
            boolean transposed = given.number(0) != 0;
            long rows = given.number(transposed ? 2 : 1);
            long columns = given.number(transposed ? 1 : 2);
            return List.of(Gemv.of(matrix(4, 0, rows, columns, transposed), vector(6, columns), vector(9, rows))
                    .alpha(given.real(3))
                    .beta(given.real(8)));
        }
        if (!function.endsWith("Batched")) {
            return List.of(product(new int[] {6, 8, 11}, new long[3], given.real(10)));
        }
        return LongStream.range(0, given.number(16))
                .mapToObj(index -> product(
                        new int[] {6, 9, 13},
                        new long[] {index * given.number(8), index * given.number(11), index * given.number(15)},
                        given.real(12)))
                .toList();
    }

    private LibraryCall product(int[] at, long[] starts, double beta) {
        Tensor a = matrix(at[0], starts[0], given.number(2), given.number(4), given.number(0) != 0);
        Tensor b = matrix(at[1], starts[1], given.number(4), given.number(3), given.number(1) != 0);
        return Gemm.of(a, b, matrix(at[2], starts[2], given.number(2), given.number(3), false))
                .alpha(given.real(5))
                .beta(beta);
    }

    /** An array and the leading dimension that follows it, as a matrix of this shape once it is transposed. */
    private Tensor matrix(int at, long start, long rows, long columns, boolean transposed) {
        long leading = given.number(at + 1);
        long[] strides = transposed ? new long[] {leading, 1} : new long[] {1, leading};
        return given.view(at, start, new long[] {rows, columns}, strides);
    }

    private Tensor vector(int at, long length) {
        long step = given.number(at + 1);
        return given.view(at, step < 0 ? (1 - length) * step : 0, new long[] {length}, new long[] {step});
    }
}
