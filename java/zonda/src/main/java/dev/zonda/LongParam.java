package dev.zonda;

/** A {@code long} that a kernel reads, and that can change between runs of a {@link Plan} with no recompiling. */
public final class LongParam {
    private volatile long value;

    /** Starts with this value. */
    public LongParam(long value) {
        this.value = value;
    }

    /** In a kernel, the value when its launch or run began. */
    public long get() {
        return value;
    }

    /** Sets the value for the launches and runs that begin from now on. */
    public void set(long value) {
        this.value = value;
    }

    @Override
    public String toString() {
        return String.valueOf(value);
    }
}
