package dev.zonda;

/** A {@code float} that a kernel reads, and that can change between runs of a {@link Plan} with no recompiling. */
public final class FloatParam {
    private volatile float value;

    /** Starts with this value. */
    public FloatParam(float value) {
        this.value = value;
    }

    /** In a kernel, the value when its launch or run began. */
    public float get() {
        return value;
    }

    /** Sets the value for the launches and runs that begin from now on. */
    public void set(float value) {
        this.value = value;
    }

    @Override
    public String toString() {
        return String.valueOf(value);
    }
}
