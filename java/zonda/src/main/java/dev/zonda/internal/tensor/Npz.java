package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.Tensor;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** NumPy's {@code .npz} files, which are zip archives of {@code .npy} files. */
final class Npz {
    private static final String ENDING = ".npy";
    /** No deflated data grows more than this many times. */
    private static final int MAX_INFLATION = 1032;

    private Npz() {}

    static Map<String, Tensor> read(Device device, Path file) throws IOException {
        if (file.getFileSystem() == FileSystems.getDefault()) {
            return read(device, file, file.toString());
        }
        // A ZipFile cannot open a file that is in a jar, for one.
        Path copy = Files.createTempFile("zonda", ".npz");
        try {
            try (OutputStream out = Files.newOutputStream(copy)) {
                Files.copy(file, out);
            }
            return read(device, copy, file.toString());
        } finally {
            Files.delete(copy);
        }
    }

    static void write(Map<String, Tensor> tensors, OutputStream out, boolean compressed) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(out, 1 << 16))) {
            // An entry that is not deflated at all would need its checksum before its bytes.
            zip.setLevel(compressed ? Deflater.DEFAULT_COMPRESSION : Deflater.NO_COMPRESSION);
            for (Map.Entry<String, Tensor> entry : tensors.entrySet()) {
                zip.putNextEntry(new ZipEntry(entry.getKey() + ENDING));
                Npy.write(entry.getValue(), zip);
            }
        }
    }

    private static Map<String, Tensor> read(Device device, Path file, String name) throws IOException {
        Map<String, Tensor> tensors = new LinkedHashMap<>();
        long size = Files.size(file);
        try (ZipFile zip = new ZipFile(file.toFile())) {
            for (ZipEntry entry : entries(zip)) {
                String key = entry.getName().replaceFirst("\\.npy\\z", "");
                if (tensors.containsKey(key)) {
                    throw new ZipException("it has " + key + " twice");
                }
                long most = Math.min(size, entry.getCompressedSize())
                        * (entry.getMethod() == ZipEntry.STORED ? 1 : MAX_INFLATION);
                try (CheckedInputStream in = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
                    String where = entry.getName() + " in " + name;
                    tensors.put(key, Npy.read(device, in, where, Math.min(most, entry.getSize()), null));
                    in.transferTo(OutputStream.nullOutputStream());
                    if (in.getChecksum().getValue() != entry.getCrc()) {
                        throw new ZipException("the checksum of " + entry.getName() + " is wrong");
                    }
                }
            }
        } catch (ZipException | EOFException cause) {
            throw new IOException(name + " is a damaged or incomplete archive: " + cause.getMessage(), cause);
        }
        return tensors;
    }

    private static List<? extends ZipEntry> entries(ZipFile zip) throws ZipException {
        try {
            return zip.stream().filter(entry -> !entry.isDirectory()).toList();
        } catch (IllegalArgumentException malformed) {
            throw new ZipException("a name or a comment in it is not UTF-8");
        }
    }
}
