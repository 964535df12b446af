package dev.zonda.internal;

import dev.zonda.ByteTensor;
import dev.zonda.Device;
import dev.zonda.DoubleTensor;
import dev.zonda.FloatTensor;
import dev.zonda.HalfTensor;
import dev.zonda.IntTensor;
import dev.zonda.Tensor;
import java.lang.ref.Reference;
import java.lang.reflect.Array;

/** A device's copy of an array of primitives, or of a native memory segment. */
public final class Mirror implements AutoCloseable {
    private final Object host;
    private final long bytes;
    private final Tensor tensor;

    /** The copy is a tensor of this type, if that is int or one of floats, and else of bytes. It starts as zeros. */
    public Mirror(Device device, Object host, long bytes, ElementType type) {
        this.host = host;
        this.bytes = bytes;
        long count = bytes / type.bytes();
        tensor = switch (type) {
            case HALF -> HalfTensor.zeros(device, count);
            case FLOAT -> FloatTensor.zeros(device, count);
            case INT -> IntTensor.zeros(device, count);
            case DOUBLE -> DoubleTensor.zeros(device, count);
            default -> ByteTensor.zeros(device, bytes);
        };
    }

    public static Storage storageOf(Tensor tensor) {
        return Access.get().open(tensor);
    }

    public Tensor tensor() {
        return tensor;
    }

    public long bytes() {
        return bytes;
    }

    /** Copies all of it, in one direction or the other. */
    public void transfer(boolean toDevice) {
        if (!host.getClass().isArray()) {
            transfer(0, bytes, toDevice);
        } else if (bytes > 0) {
            int length = Array.getLength(host);
            Native.transfer(storageOf(tensor).handle(), 0, host, length, (int) (bytes / length), toDevice);
            Reference.reachabilityFence(this);
        }
    }

    /** Copies some bytes of a segment. */
    public void transfer(long offset, long count, boolean toDevice) {
        transfer(storageOf(tensor).handle(), host, offset, count, toDevice);
        Reference.reachabilityFence(this);
    }

    @Override
    public void close() {
        tensor.close();
    }

    private static native void transfer(long storage, Object segment, long offset, long bytes, boolean toDevice);
}
