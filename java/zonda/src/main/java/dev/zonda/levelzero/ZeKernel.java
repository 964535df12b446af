package dev.zonda.levelzero;

import java.util.Objects;
import java.util.Set;

/**
 * A kernel, with its arguments and group size. They keep their values until they are set again, and each launch takes a
 * copy. Threads that launch with different arguments need a kernel each.
 */
public final class ZeKernel extends ZeResource {
    private final String name;

    ZeKernel(long id, String name) {
        super(id);
        this.name = name;
    }

    /** Its name in the module. */
    public String name() {
        return name;
    }

    /** What it needs and uses. */
    public ZeProperties.Kernel properties() {
        return ZeProperties.Kernel.of(Fields.one(Ze.kernelProperties(this)));
    }

    /** Sets a byte. */
    public ZeKernel setByte(int index, byte value) {
        return setBytes(index, Ze.littleEndian(value, Byte.BYTES));
    }

    /** Sets a short. */
    public ZeKernel setShort(int index, short value) {
        return setBytes(index, Ze.littleEndian(value, Short.BYTES));
    }

    /** Sets an int. */
    public ZeKernel setInt(int index, int value) {
        return setBytes(index, Ze.littleEndian(value, Integer.BYTES));
    }

    /** Sets a long. */
    public ZeKernel setLong(int index, long value) {
        return setBytes(index, Ze.littleEndian(value, Long.BYTES));
    }

    /** Sets a float. */
    public ZeKernel setFloat(int index, float value) {
        return setBytes(index, Ze.littleEndian(Float.floatToRawIntBits(value), Float.BYTES));
    }

    /** Sets a double. */
    public ZeKernel setDouble(int index, double value) {
        return setBytes(index, Ze.littleEndian(Double.doubleToRawLongBits(value), Double.BYTES));
    }

    /** Sets a vector or a structure, from its little-endian bytes. */
    public ZeKernel setBytes(int index, byte[] value) {
        Ze.setBytes(this, index, Objects.requireNonNull(value, "value"));
        return this;
    }

    /** Sets a global or constant pointer, which may be null. */
    public ZeKernel setMemory(int index, ZeMemory memory) {
        Ze.setMemory(this, index, memory);
        return this;
    }

    /** Gives a local pointer this much memory in each group. */
    public ZeKernel setLocalBytes(int index, int bytes) {
        Ze.setLocal(this, index, bytes);
        return this;
    }

    /** Sets the number of work-items in a group. It must be set before the first launch. */
    public ZeKernel setGroupSize(int x, int y, int z) {
        Ze.setGroupSize(this, x, y, z);
        return this;
    }

    /** The driver's choice of a group size that divides this many work-items, along x, y and z. */
    public int[] suggestGroupSize(int x, int y, int z) {
        return Ze.suggestGroupSize(this, x, y, z);
    }

    /** Says which kinds of memory it reaches through pointers that are not its arguments. The caller keeps that open. */
    public ZeKernel setIndirectAccess(Set<ZeMemory.Kind> kinds) {
        Ze.setIndirectAccess(
                this, kinds.stream().mapToInt(kind -> 1 << kind.ordinal()).sum());
        return this;
    }

    @Override
    public String toString() {
        return name;
    }
}
