package dev.zonda.internal;

import dev.zonda.Device;
import dev.zonda.NativeQueue;
import dev.zonda.Tensor;
import dev.zonda.internal.tensor.Layout;
import java.util.List;

/**
 * The package-private members of {@code dev.zonda} that other packages need. See their classes for what each means.
 *
 * <p>It is for the host only: a kernel that called it would have to look up the instance at every launch.
 */
public abstract class Access {
    private static Access instance;

    protected Access() {}

    /** Whoever has a device or a tensor finds it set, since {@link Device}'s initializer does that. */
    public static Access get() {
        return instance;
    }

    public static void set(Access access) {
        instance = access;
    }

    public abstract int handle(Device device);

    public abstract Schema.Options options(Device device);

    public abstract Device queueing(Device device);

    public abstract void run(Device device, Schema.Loop range, Object kernel);

    public abstract Device withOptions(Device device, Schema.Options options);

    /** Takes a new tensor out of this thread's scopes. */
    public abstract void disown(Tensor tensor);

    public abstract int subGroupSize(Device device);

    public abstract int lanes(Device device);

    public abstract boolean hasWideRegisterFile(Device device);

    public abstract Schema.MatrixFactors matrixFactors(Device device);

    /** The storage, after checking that neither the tensor nor its parent is closed. */
    public abstract Storage open(Tensor tensor);

    public abstract long byteOffset(Tensor tensor);

    /** Unlike {@link #open}, it checks nothing. */
    public abstract Storage storage(Tensor tensor);

    public abstract Layout layout(Tensor tensor);

    public abstract long capacity(Tensor tensor);

    public abstract Tensor over(Device device, Storage storage, Layout layout, Tensor parent);

    public abstract NativeQueue queue(Device device, List<Tensor> tensors, long queue, long context, long deviceHandle);
}
