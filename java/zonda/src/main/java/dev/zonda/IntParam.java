package dev.zonda;

/** An {@code int} that a kernel reads, and that can change between runs of a {@link Plan} with no recompiling. */
public final class IntParam {
    private volatile int value;

    /** Starts with this value. */
    public IntParam(int value) {
        this.value = value;
    }

    /** In a kernel, the value when its launch or run began. */
    public int get() {
        return value;
    }

    /** Sets the value for the launches and runs that begin from now on. */
    public void set(int value) {
        this.value = value;
    }

    @Override
    public String toString() {
        return String.valueOf(value);
    }
}
