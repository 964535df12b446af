package dev.zonda.internal;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;

/**
 * A tensor's memory. Indices count elements. In a kernel, the compiler turns each {@code get} and {@code set} into a
 * load or store that checks nothing.
 */
public final class Storage {
    private final long handle;
    private final ElementType type;
    private final Cleaner.Cleanable freeing;
    private volatile boolean closed;

    public Storage(int device, ElementType type, long elements) {
        handle = Native.allocate(device, elements * type.bytes());
        this.type = type;
        freeing = Resource.register(this, handle, Native::free);
    }

    /** Valid only while this is reachable. */
    public long handle() {
        return handle;
    }

    public ElementType type() {
        return type;
    }

    public void requireOpen() {
        if (closed) {
            throw new IllegalStateException("The tensor is closed");
        }
    }

    /** Work that is using the memory keeps it until it is done. */
    public void close() {
        closed = true;
        freeing.clean();
    }

    public void clear() {
        Native.clear(handle);
        Reference.reachabilityFence(this);
    }

    /** Copies a whole primitive array to the elements from {@code index} on. */
    public void upload(long index, Object array, int length) {
        Native.transfer(handle, index * type.bytes(), array, length, type.bytes(), true);
        Reference.reachabilityFence(this);
    }

    /** Fills a primitive array from the elements from {@code index} on. */
    public void download(long index, Object array, int length) {
        Native.transfer(handle, index * type.bytes(), array, length, type.bytes(), false);
        Reference.reachabilityFence(this);
    }

    public byte getByte(long index) {
        byte[] element = new byte[1];
        download(index, element, 1);
        return element[0];
    }

    public void setByte(long index, byte value) {
        upload(index, new byte[] {value}, 1);
    }

    public short getShort(long index) {
        short[] element = new short[1];
        download(index, element, 1);
        return element[0];
    }

    public void setShort(long index, short value) {
        upload(index, new short[] {value}, 1);
    }

    public int getInt(long index) {
        int[] element = new int[1];
        download(index, element, 1);
        return element[0];
    }

    public void setInt(long index, int value) {
        upload(index, new int[] {value}, 1);
    }

    public long getLong(long index) {
        long[] element = new long[1];
        download(index, element, 1);
        return element[0];
    }

    public void setLong(long index, long value) {
        upload(index, new long[] {value}, 1);
    }

    public float getFloat(long index) {
        float[] element = new float[1];
        download(index, element, 1);
        return element[0];
    }

    public void setFloat(long index, float value) {
        upload(index, new float[] {value}, 1);
    }

    public double getDouble(long index) {
        double[] element = new double[1];
        download(index, element, 1);
        return element[0];
    }

    public void setDouble(long index, double value) {
        upload(index, new double[] {value}, 1);
    }

    public float getHalf(long index) {
        return Native.halfToFloat(getShort(index));
    }

    public void setHalf(long index, float value) {
        setShort(index, Native.floatToHalf(value));
    }
}
