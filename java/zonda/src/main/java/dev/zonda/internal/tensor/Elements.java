package dev.zonda.internal.tensor;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.Storage;

/** Reads and writes a tensor by flat index, as the bits that a {@link Term} has. It checks nothing. */
public final class Elements {
    private final Storage storage;
    private final Layout layout;

    @Specialized
    private final int bytes;

    @Specialized
    private final boolean half;

    @Specialized
    private final boolean bfloat16;

    Elements(Storage storage, Layout layout) {
        this.storage = storage;
        this.layout = Views.merged(layout);
        bytes = storage.type().bytes();
        half = storage.type() == ElementType.HALF;
        bfloat16 = storage.type() == ElementType.BFLOAT16;
    }

    public static Elements of(Tensor tensor) {
        return new Elements(Tensors.open(tensor), layout(tensor));
    }

    public long get(long index) {
        return load(layout.position(index));
    }

    /** The element at a position in the storage. */
    public long load(long position) {
        return switch (bytes) {
            case 1 -> storage.getByte(position);
            case 2 ->
                half
                        ? Float.floatToRawIntBits(storage.getHalf(position))
                        : storage.getShort(position) << (bfloat16 ? 16 : 0);
            case 4 -> storage.getInt(position);
            default -> storage.getLong(position);
        };
    }

    public void set(long index, long bits) {
        store(layout.position(index), bits);
    }

    public void store(long position, long bits) {
        if (half) {
            storage.setHalf(position, Float.intBitsToFloat((int) bits));
        } else if (bytes == 1) {
            storage.setByte(position, (byte) bits);
        } else if (bytes == 2) {
            storage.setShort(position, (short) (bfloat16 ? bits >> 16 : bits));
        } else if (bytes == 4) {
            storage.setInt(position, (int) bits);
        } else {
            storage.setLong(position, bits);
        }
    }

    public boolean isWide() {
        return bytes == Long.BYTES;
    }

    public Term term() {
        return this::get;
    }

    /** Gives each element its term, which reads none of the others. */
    public void fill(Device device, Term term) {
        Term.forEach(device, layout.size, index -> set(index, term.at(index)));
    }
}
