package dev.zonda;

/**
 * The largest elements along an axis, largest first, and where along that axis each one was.
 *
 * @param <T> the type of the tensor that they were taken from
 */
public record TopK<T extends Tensor>(T values, LongTensor indices) implements AutoCloseable {
    /** Closes both tensors. */
    @Override
    public void close() {
        values.close();
        indices.close();
    }
}
