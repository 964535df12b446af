package dev.zonda.internal.tensor;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.internal.ElementType;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** How files hold elements: NumPy's name for each way, that of safetensors, and what it comes to in a tensor. */
enum Encoding {
    I8("i1", ElementType.BYTE),
    I16("i2", ElementType.SHORT),
    I32("i4", ElementType.INT),
    I64("i8", ElementType.LONG),
    F16("f2", ElementType.HALF),
    // NumPy has no such type. The ml_dtypes package and JAX save it as two raw bytes.
    BF16("V2", ElementType.BFLOAT16),
    F32("f4", ElementType.FLOAT),
    F64("f8", ElementType.DOUBLE),
    BOOL("b1", ElementType.BYTE),
    U8("u1", ElementType.BYTE, ElementType.SHORT),
    U16("u2", ElementType.SHORT, ElementType.INT),
    U32("u4", ElementType.INT, ElementType.LONG),
    C64("c8", ElementType.FLOAT),
    C128("c16", ElementType.DOUBLE);

    final String numPy;
    final ElementType loaded;
    private final ElementType stored;

    Encoding(String numPy, ElementType type) {
        this(numPy, type, type);
    }

    Encoding(String numPy, ElementType stored, ElementType loaded) {
        this.numPy = numPy;
        this.stored = stored;
        this.loaded = loaded;
    }

    static Optional<Encoding> find(Predicate<Encoding> test) {
        return Arrays.stream(values()).filter(test).findFirst();
    }

    static Encoding of(Tensor tensor) {
        return find(it -> it.stored == Tensors.type(tensor)).orElseThrow();
    }

    /** Row-major and little-endian, a piece at a time. */
    static void write(Tensor tensor, OutputStream out) throws IOException {
        byte[] bytes = Chunks.room(tensor);
        Chunks.read(tensor, (piece, start) -> {
            Chunks.transfer(piece, bytes, false);
            out.write(bytes, 0, piece.length() * Tensors.type(tensor).bytes());
        });
    }

    /** @throws IllegalArgumentException if no tensor can have that shape */
    long bytes(long[] shape) {
        return Layout.sizeOf(withParts(shape)) * stored.bytes();
    }

    /**
     * Reads a row-major tensor, a piece at a time. The caller's scope frees it if that fails.
     *
     * @throws EOFException if the stream ends first
     */
    Tensor read(Device device, InputStream in, long[] shape, boolean bigEndian, boolean columnMajor)
            throws IOException {
        long[] whole = withParts(shape);
        int[] order = IntStream.range(0, whole.length)
                .map(axis -> columnMajor && axis < shape.length ? shape.length - 1 - axis : axis)
                .toArray();
        Tensor raw = Tensors.allocate(
                device,
                stored,
                Arrays.stream(order).mapToLong(axis -> whole[axis]).toArray());
        byte[] bytes = Chunks.room(raw);
        Chunks.write(raw, (piece, start) -> {
            int length = piece.length() * stored.bytes();
            if (in.readNBytes(bytes, 0, length) < length) {
                throw new EOFException();
            }
            if (bigEndian) {
                reverseEach(bytes, length, stored.bytes());
            }
            Chunks.transfer(piece, bytes, true);
        });
        if (!columnMajor && loaded == stored) {
            return raw;
        }
        long mask = loaded == stored ? -1 : (1L << 8 * stored.bytes()) - 1;
        try (raw;
                Tensor ordered =
                        Fusion.map(Tensors.view(raw, Views.permute(layout(raw), order)), loaded, bits -> bits & mask)) {
            return Fusion.copy(ordered);
        }
    }

    /** A complex number's two parts lie along a last axis. */
    private long[] withParts(long[] shape) {
        if (this != C64 && this != C128) {
            return shape;
        }
        long[] longer = Arrays.copyOf(shape, shape.length + 1);
        longer[shape.length] = 2;
        return longer;
    }

    private static void reverseEach(byte[] bytes, int length, int size) {
        for (int start = 0; start < length; start += size) {
            for (int low = start, high = start + size - 1; low < high; low++, high--) {
                byte held = bytes[low];
                bytes[low] = bytes[high];
                bytes[high] = held;
            }
        }
    }
}
