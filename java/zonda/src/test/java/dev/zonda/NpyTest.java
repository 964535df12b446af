package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.internal.ElementType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

class NpyTest {
    private final TensorScope scope = TensorScope.open();

    @TempDir
    private Path folder;

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    /** Laid out as NumPy does it, in version 1 of the format. */
    private Path file(String type, String order, String shape, String hex) throws IOException {
        String header = "{'descr': %s, 'fortran_order': %s, 'shape': (%s), }".formatted(type, order, shape);
        header += " ".repeat(63 - (header.length() + 10) % 64) + "\n";
        ByteBuffer bytes =
                ByteBuffer.allocate(10 + header.length() + hex.length() / 2).order(ByteOrder.LITTLE_ENDIAN);
        bytes.put("\u0093NUMPY\1\0".getBytes(StandardCharsets.ISO_8859_1)).putShort((short) header.length());
        bytes.put(header.getBytes(StandardCharsets.ISO_8859_1))
                .put(HexFormat.of().parseHex(hex));
        return Files.write(folder.resolve("saved by numpy.npy"), bytes.array());
    }

    @EachDevice
    void everyTypeAndViewComesBack(Device device) throws IOException {
        Random random = new Random(1);
        Path file = folder.resolve("tensor.npy");
        for (ElementType type : ElementType.values()) {
            Model.Sample sample = Model.sample(device, type, random, Model.randomShape(random, 0));
            sample.tensor().save(file);
            Tensor loaded = Tensor.load(device, file);
            assertEquals(sample.tensor().getClass(), loaded.getClass());
            sample.model().check(loaded);
        }
        try (Stream<Path> files = Files.list(folder)) {
            assertEquals(1, files.count());
        }
    }

    @EachDevice
    void readsWhatNumPyWrites(Device device) throws IOException {
        ShortTensor columns = ShortTensor.load(device, file("'>i2'", "True", "2, 3", "00010004000200050003fffa"));
        assertArrayEquals(new long[] {2, 3}, columns.shape());
        assertArrayEquals(new short[] {1, 2, 3, 4, 5, -6}, columns.toArray());
        assertArrayEquals(
                new short[] {255, 7},
                ShortTensor.load(device, file("'|u1'", "False", "2,", "ff07")).toArray());
        assertArrayEquals(
                new byte[] {1, 0},
                ByteTensor.load(device, file("'|b1'", "False", "2,", "0100")).toArray());
        assertEquals(
                -2, HalfTensor.load(device, file("'<f2'", "False", "", "00c0")).get(0));
        FloatTensor complex =
                FloatTensor.load(device, file("'>c8'", "True", "1, 2", "3f8000004000000040400000c0800000"));
        assertArrayEquals(new long[] {1, 2, 2}, complex.shape());
        assertArrayEquals(new float[] {1, 2, 3, -4}, complex.toArray());
    }

    @EachDevice
    void whatCannotBeLoadedIsExplained(Device device) throws IOException {
        refused(device, "<f8", file("'<f8'", "False", "1,", "00".repeat(8)));
        refused(device, "<u8", file("'<u8'", "False", "1,", "00".repeat(8)));
        refused(device, "ends before", file("'<c8'", "False", "2,", "00".repeat(8)));
        refused(device, "ends before", file("'<f4'", "False", "1000000000000,", "00"));
        refused(device, "records", file("[('a', '<f4')]", "False", "1,", "00000000"));
        refused(device, "damaged", file("(".repeat(4000), "False", "1,", ""));
        refused(device, "archive", Files.writeString(folder.resolve("many.npz"), "PK\3\4"));
        refused(device, "not a .npy", Files.writeString(folder.resolve("empty.npy"), ""));
    }

    private static void refused(Device device, String words, Path file) {
        String message = assertThrows(IOException.class, () -> FloatTensor.load(device, file))
                .getMessage();
        assertTrue(message.contains(words) && message.contains(file.toString()), message);
    }
}
