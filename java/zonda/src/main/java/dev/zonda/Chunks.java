package dev.zonda;

import java.util.function.Consumer;

/** Moves a tensor's elements through the host a piece at a time, so that its size does not depend on the heap's. */
final class Chunks {
    /** How many elements a piece has at most. */
    static final int LENGTH = 1 << 21;

    /** Deals with one contiguous piece, which has one axis and starts at this flat index. */
    interface Visitor<E extends Exception> {
        void visit(Tensor piece, long start) throws E;
    }

    private Chunks() {}

    static <E extends Exception> void read(Tensor tensor, Visitor<E> visitor) throws E {
        try (Tensor packed = tensor.isContiguous() ? tensor.view(tensor.layout) : Fusion.copy(tensor)) {
            visit(packed, visitor);
        }
    }

    static <E extends Exception> void write(Tensor tensor, Visitor<E> visitor) throws E {
        if (tensor.isContiguous()) {
            visit(tensor, visitor);
            return;
        }
        try (Tensor packed = Tensor.allocate(tensor.device(), tensor.type(), tensor.layout.shape)) {
            visit(packed, visitor);
            Fusion.assign(tensor, packed);
        }
    }

    /** A copy on any device. */
    static Tensor copy(Tensor source, Device device) {
        source.requireOpen();
        Consumer<Tensor> filling = device.handle() == source.device().handle()
                ? copy -> Fusion.assign(copy, source)
                : copy -> {
                    byte[] bytes = room(source);
                    int size = source.type().bytes();
                    read(source, (piece, start) -> {
                        piece.storage.transferBytes(piece.byteOffset(), bytes, piece.length() * size, false);
                        copy.storage.transferBytes(start * size, bytes, piece.length() * size, true);
                    });
                };
        return Tensor.create(device, source.type(), source.layout.shape, filling);
    }

    /** Enough for the bytes of any piece. */
    static byte[] room(Tensor tensor) {
        return new byte[(int) Math.min(tensor.size(), LENGTH) * tensor.type().bytes()];
    }

    private static <E extends Exception> void visit(Tensor packed, Visitor<E> visitor) throws E {
        for (long start = 0; start < packed.size(); start += LENGTH) {
            long[] shape = {Math.min(LENGTH, packed.size() - start)};
            visitor.visit(packed.view(new Layout(shape, new long[] {1}, packed.layout.offset + start)), start);
        }
    }
}
