package dev.zonda;

/**
 * The argument for a local pointer of a {@link SpirvKernel}.
 *
 * @param bytes how much memory each work-group gets
 */
public record LocalMemory(int bytes) {
    /** Refuses a size that is not positive. */
    public LocalMemory {
        if (bytes < 1) {
            throw new IllegalArgumentException("Local memory must have a positive size, not " + bytes);
        }
    }
}
