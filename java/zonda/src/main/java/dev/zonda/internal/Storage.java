package dev.zonda.internal;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * A tensor's memory. Indices count elements. In a kernel, the compiler turns each {@code get} and {@code set} into a
 * load or store that checks nothing.
 */
public final class Storage implements AutoCloseable {
    /** Elements that have not been computed yet. */
    public interface Pending extends AutoCloseable {
        /** New storage that holds them. */
        Storage evaluate();

        /** Lets go of what they would be computed from. */
        @Override
        void close();
    }

    private final ElementType type;
    private final Cleaner.Cleanable freeing;
    /** 0 while the elements are pending. The native library reads it, and then calls {@link #evaluate}. */
    private volatile long handle;

    private volatile boolean closed;
    private Pending pending;
    /** What the pending elements became, which owns their memory. */
    private Storage evaluated;

    private boolean borrowed;
    private int holders = 1;

    /** Memory that holds anything. */
    public Storage(int device, ElementType type, long elements) {
        this(type, Storages.allocate(device, elements * type.bytes()));
    }

    /** Takes no memory until its elements are wanted. */
    public Storage(ElementType type, Pending pending) {
        this.type = type;
        this.pending = pending;
        freeing = null;
    }

    /** Takes over a handle from the native library. */
    public Storage(ElementType type, long handle) {
        this.handle = handle;
        this.type = type;
        freeing = Storages.register(this, handle);
    }

    /** Takes over the handle of memory that other storage may also reach. */
    public static Storage borrowing(ElementType type, long handle) {
        Storage storage = new Storage(type, handle);
        storage.borrowed = true;
        return storage;
    }

    public boolean isBorrowed() {
        return borrowed;
    }

    public synchronized void evaluate() {
        if (pending != null) {
            evaluated = pending.evaluate();
            handle = evaluated.handle;
            dropPending();
        }
    }

    /** Null once there are elements. It stays valid while the caller holds this object's monitor. */
    public synchronized Pending pending() {
        return pending;
    }

    /** Computes any pending elements. It is valid only while this is reachable. */
    public long handle() {
        if (handle == 0) {
            evaluate();
        }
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

    /** The elements as they are now, only to be read. It copies them only if they are written while it is open. */
    public Storage snapshot() {
        Storage snapshot = new Storage(type, Storages.snapshot(handle()));
        Reference.reachabilityFence(this);
        return snapshot;
    }

    /** Gives any snapshot a copy of its own. A kernel that reads snapshots and writes this must be preceded by it. */
    public void detach() {
        Native.detach(handle());
        Reference.reachabilityFence(this);
    }

    /** The device's address of the first element, through which others may from now on write at any time. */
    public long address() {
        return address(true);
    }

    /** The same address, for work that Zonda has been told of. */
    public long addressInUse() {
        return address(false);
    }

    private long address(boolean exposes) {
        long address = Native.address(handle(), exposes);
        Reference.reachabilityFence(this);
        return address;
    }

    /** Adds a holder: it then takes one more {@link #close} to free the memory. */
    public synchronized Storage retain() {
        holders++;
        return this;
    }

    /** Work that is using the memory keeps it until it is done. */
    @Override
    public void close() {
        synchronized (this) {
            if (closed || --holders > 0) {
                return;
            }
            closed = true;
            dropPending();
        }
        if (evaluated != null) {
            evaluated.close();
        } else if (freeing != null) {
            freeing.clean();
        }
    }

    private void dropPending() {
        if (pending != null) {
            pending.close();
            pending = null;
        }
    }

    public void clear() {
        Native.clear(handle());
        Reference.reachabilityFence(this);
    }

    /** Copies the start of a primitive array to the elements from {@code index} on. */
    public void upload(long index, Object array, int length) {
        transfer(index * type.bytes(), array, length, type.bytes(), true);
    }

    /** Fills the start of a primitive array from the elements from {@code index} on. */
    public void download(long index, Object array, int length) {
        transfer(index * type.bytes(), array, length, type.bytes(), false);
    }

    /** Copies the start of an array to or from the bytes from {@code offset} on. */
    public void transferBytes(long offset, byte[] bytes, int length, boolean toDevice) {
        Objects.checkFromIndexSize(0, length, bytes.length);
        transfer(offset, bytes, length, 1, toDevice);
    }

    private void transfer(long offset, Object array, int length, int elementBytes, boolean toDevice) {
        Native.transfer(handle(), offset, array, length, elementBytes, toDevice);
        Reference.reachabilityFence(this);
    }

    /** What storing a float as a half and reading it again gives. Kernels call it too. */
    public static float roundToHalf(float value) {
        return Native.halfToFloat(Native.floatToHalf(value));
    }

    /** What storing a float as a bfloat16 and reading it again gives. Kernels call it too. */
    public static float roundToBFloat16(float value) {
        int bits = Float.floatToRawIntBits(value);
        // Ties go to the even one. A NaN must not be carried into an infinity, nor cut down to one.
        boolean isNaN = (bits & Integer.MAX_VALUE) > 0x7f800000;
        return Float.intBitsToFloat((isNaN ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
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

    public float getBFloat16(long index) {
        return Float.intBitsToFloat(getShort(index) << 16);
    }

    public void setBFloat16(long index, float value) {
        setShort(index, (short) (Float.floatToRawIntBits(roundToBFloat16(value)) >> 16));
    }
}
