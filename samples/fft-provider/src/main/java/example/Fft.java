package example;

import dev.zonda.FloatTensor;
import dev.zonda.LibraryCall;
import dev.zonda.Tensor;
import java.util.List;

/**
 * A call of our own: the forward Fourier transform, in place, of a contiguous tensor with a real and an imaginary part in
 * each row. It shows how to add a library. A program that only needs a transform can use {@link dev.zonda.Fft}.
 */
record Fft(FloatTensor data) implements LibraryCall {
    Fft {
        if (data.rank() != 2 || data.shape()[1] != 2 || data.size() == 0 || !data.isContiguous()) {
            throw new IllegalArgumentException("An FFT needs a contiguous tensor of two columns, and at least one row");
        }
    }

    int points() {
        return data.length() / 2;
    }

    @Override
    public List<Tensor> inputs() {
        return List.of();
    }

    @Override
    public List<Tensor> outputs() {
        return List.of(data);
    }
}
