package dev.zonda;

import java.util.List;

/**
 * Work for a library, which runs on the same queue and memory as kernels: {@link Gemm}, {@link Gemv}, {@link Axpy},
 * {@link Dot}, {@link Nrm2}, {@link Fft}, {@link Solve}, {@link SparseProduct}, {@link Attention}, or a call of your own that a {@link LibraryProvider} carries out.
 */
public interface LibraryCall {
    /** The tensors that it only reads. */
    List<Tensor> inputs();

    /** The tensors that it writes, and may also read. None may share an element with an input. */
    List<Tensor> outputs();
}
