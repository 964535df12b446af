package dev.zonda.internal;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.ZondaException;

/** What other packages need of the private parts of {@code dev.zonda}, which implements this. */
public abstract class Bridge {
    private static volatile Bridge instance;

    protected Bridge() {}

    public static Bridge get() {
        if (instance == null) {
            try {
                Class.forName("dev.zonda.LevelZeroBridge");
            } catch (ClassNotFoundException e) {
                throw new ZondaException("Zonda's jar is incomplete", e);
            }
        }
        return instance;
    }

    protected static void set(Bridge bridge) {
        instance = bridge;
    }

    public abstract int handle(Device device);

    /** The storage of an open tensor. */
    public abstract Storage storage(Tensor tensor);

    /** Where in its storage a tensor starts, in elements. */
    public abstract long offset(Tensor tensor);

    /** Any view of a tensor's storage that lies within it. The offset and strides count elements. */
    public abstract Tensor view(Tensor tensor, long offset, long[] shape, long[] strides);

    /** A tensor over memory that is not Zonda's own. */
    public abstract <T extends Tensor> T borrow(Class<T> type, Device device, long[] shape, Lender lender);

    /** Gives the handle of a storage. */
    public interface Lender {
        long storage(long bytes);
    }
}
