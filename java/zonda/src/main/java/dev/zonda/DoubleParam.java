package dev.zonda;

/** A {@code double} that a kernel reads, and that can change between runs of a {@link Plan} with no recompiling. */
public final class DoubleParam {
    private volatile double value;

    /** Starts with this value. */
    public DoubleParam(double value) {
        this.value = value;
    }

    /** In a kernel, the value when its launch or run began. */
    public double get() {
        return value;
    }

    /** Sets the value for the launches and runs that begin from now on. */
    public void set(double value) {
        this.value = value;
    }

    @Override
    public String toString() {
        return String.valueOf(value);
    }
}
