package dev.zonda.internal.tensor;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.TensorScope;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Native;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Wire;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** NumPy's {@code .npy} files. The native library reads and writes their headers. */
public final class Npy {
    /** NumPy itself refuses longer ones. */
    private static final int MAX_HEADER_BYTES = 10_012;

    private Npy() {}

    /** With a {@code wanted} type, no other is accepted. */
    public static Tensor read(Device device, Path file, ElementType wanted) throws IOException {
        FileKind.refuseDirectory(file, "a .npy file");
        try (InputStream in = Files.newInputStream(file)) {
            return read(
                    device, in, file.toString(), Files.isRegularFile(file) ? Files.size(file) : Long.MAX_VALUE, wanted);
        }
    }

    public static void write(Tensor tensor, Path file) throws IOException {
        Tensors.requireOpen(tensor);
        FileSaver.save(file, out -> write(tensor, out));
    }

    /** @param size the most bytes that the stream can have */
    static Tensor read(Device device, InputStream stream, String name, long size, ElementType wanted)
            throws IOException {
        InputStream in = new BufferedInputStream(stream);
        in.mark(MAX_HEADER_BYTES);
        Header header = Header.parse(name, in.readNBytes(MAX_HEADER_BYTES), size);
        in.reset();
        in.skipNBytes(header.bytes);
        if (wanted != null && wanted != header.encoding.loaded) {
            throw new IOException(name + " holds " + header.type + ", which loads as " + header.encoding.loaded
                    + " and not as " + wanted + "; use Tensor.load, and convert the result");
        }
        try (TensorScope scope = TensorScope.open()) {
            return scope.keep(
                    header.encoding.read(device, in, header.shape, header.type.startsWith(">"), header.columnMajor));
        } catch (EOFException early) {
            throw cutShort(name, header.shape);
        }
    }

    static void write(Tensor tensor, OutputStream out) throws IOException {
        String order = Tensors.type(tensor).bytes() == 1 ? "|" : "<";
        out.write(Native.writeNpyHeader(order + Encoding.of(tensor).numPy, layout(tensor).shape));
        Encoding.write(tensor, out);
    }

    private static IOException cutShort(String name, long[] shape) {
        return new IOException(name + " ends before the last element of its shape " + Arrays.toString(shape));
    }

    /** {@code type} is as NumPy writes it: the byte order, the kind and the size. */
    private record Header(int bytes, String type, Encoding encoding, boolean columnMajor, long[] shape) {
        static Header parse(String name, byte[] start, long size) throws IOException {
            if (FileKind.of(start) != FileKind.NPY) {
                throw FileKind.of(start).insteadOf("a .npy file", name);
            }
            try {
                Schema.NpyHeader read = Schema.NpyHeader.read(new Wire(Native.readNpyHeader(start)));
                long[] shape = read.shape().stream().mapToLong(Long::longValue).toArray();
                String type = read.typeName();
                Encoding encoding = Encoding.find(it -> it.numPy.equals(type.substring(1)))
                        .orElseThrow(() -> new IOException(
                                name + " holds " + type + ", which no tensor can; save it with astype"));
                if (size - read.length() < encoding.bytes(shape)) {
                    throw cutShort(name, shape);
                }
                return new Header(read.length(), type, encoding, read.fortranOrder(), shape);
            } catch (IllegalArgumentException cause) {
                throw new IOException(name + " is not a .npy file of numbers: " + cause.getMessage(), cause);
            }
        }
    }
}
