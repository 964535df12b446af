package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Model.Sample;
import dev.zonda.internal.ElementType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Archives and safetensors files. The conformance suites exchange them with NumPy and the safetensors package. */
class TensorFileTest {
    private final TensorScope scope = TensorScope.open();
    private final Random random = new Random(1);

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    @TempDir
    private Path folder;

    private Path safetensors(String header, int dataBytes) throws IOException {
        byte[] json = header.replace('\'', '"').getBytes(StandardCharsets.UTF_8);
        ByteBuffer bytes = ByteBuffer.allocate(8 + json.length + dataBytes).order(ByteOrder.LITTLE_ENDIAN);
        Arrays.fill(bytes.array(), (byte) -1);
        return Files.write(
                folder.resolve("made"), bytes.putLong(json.length).put(json).array());
    }

    private static String entry(String name, String type, String shape, long start, long end) {
        return "'" + name + "': {'dtype': '" + type + "', 'shape': [" + shape + "], 'data_offsets': [" + start + ", "
                + end + "]}";
    }

    private static void refused(String words, Path file) {
        Expect.refusal(IOException.class, words, () -> TensorFile.load(Device.byId("cpu"), file));
        Expect.refusal(IOException.class, file.toString(), () -> TensorFile.load(Device.byId("cpu"), file));
    }

    @EachDevice
    void everyTypeAndViewComesBackInOrder(Device device) throws IOException {
        Map<String, Tensor> tensors = new LinkedHashMap<>();
        List<Model> models = new ArrayList<>();
        for (ElementType type : ElementType.values()) {
            Sample sample = Model.sample(device, type, random, Model.randomShape(random, 0));
            tensors.put("layer/\"" + type + "\" \u00e9\ud83d\ude00.npy", sample.tensor());
            models.add(sample.model());
        }
        TensorFile.save(folder.resolve("a.safetensors"), tensors);
        TensorFile.save(folder.resolve("b.NPZ"), tensors);
        TensorFile.saveCompressed(folder.resolve("c.npz"), tensors);
        for (String name : List.of("a.safetensors", "b.NPZ", "c.npz")) {
            Map<String, Tensor> loaded = TensorFile.load(device, folder.resolve(name));
            assertEquals(List.copyOf(tensors.keySet()), List.copyOf(loaded.keySet()));
            for (Tensor tensor : loaded.values()) {
                models.get(tensor.type().ordinal()).check(tensor);
            }
            TensorFile.save(folder.resolve(name), Map.of());
            assertEquals(Map.of(), TensorFile.load(device, folder.resolve(name)));
        }
    }

    @Test
    void readsMetadataAndUnsignedBytes() throws IOException {
        Path file = safetensors("{'__metadata__': {'format': 'pt'}, " + entry("\\u0078", "U8", "2", 0, 2) + "}  ", 2);
        ShortTensor x = (ShortTensor) TensorFile.load(Device.byId("cpu"), file).get("x");
        assertArrayEquals(new short[] {255, 255}, x.toArray());
    }

    @Test
    void aBadHeaderIsExplained() throws IOException {
        refused("ends before", safetensors("{" + entry("x", "I8", "1000000000000", 0, 1000000000000L) + "}", 4));
        refused("do not suit", safetensors("{" + entry("x", "F32", "2", 0, 4) + "}", 4));
        refused("too many elements", safetensors("{" + entry("x", "F32", "4294967296, 4294967296", 0, 0) + "}", 0));
        refused("list of counts", safetensors("{" + entry("x", "F32", "-1", 0, 4) + "}", 4));
        refused("F8_E4M3", safetensors("{" + entry("x", "F8_E4M3", "4", 0, 4) + "}", 4));
        String first = "{" + entry("x", "I8", "4", 0, 4) + ", ";
        refused("does not start", safetensors(first + entry("y", "I8", "4", 0, 4) + "}", 4));
        refused("a second x", safetensors(first + entry("x", "I8", "4", 4, 8) + "}", 8));
        refused("after its last", safetensors("{}", 1));
        refused("too many levels", safetensors("{'x': " + "[".repeat(100_000), 0));
    }

    @Test
    void otherKindsAreNamed() throws IOException {
        Path file = folder.resolve("model.safetensors");
        refused("Git LFS", Files.writeString(file, "version https://git-lfs.github.com/spec/v1\n"));
        refused("web page", Files.writeString(file, "\n<!DOCTYPE html>"));
        refused("GGUF", Files.writeString(file, "GGUF\3\0\0\0"));
        refused("empty", Files.writeString(file, ""));
        refused("directory", folder);
        FloatTensor.zeros(Device.byId("cpu"), 2).save(file);
        refused("use Tensor.load", file);
        for (String[] it : new String[][] {{"model/data.pkl", "PyTorch"}, {"notes.txt", "notes.txt in"}}) {
            try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
                zip.putNextEntry(new ZipEntry(it[0]));
            }
            refused(it[1], file);
        }
    }

    @Test
    void aRefusedSaveLeavesTheOldFile() throws IOException {
        FloatTensor x = FloatTensor.zeros(Device.byId("cpu"), 2);
        Path file = Files.writeString(folder.resolve("old.safetensors"), "old");
        Expect.refusal("__metadata__", () -> TensorFile.save(file, Map.of("__metadata__", x)));
        Expect.refusal("compressed", () -> TensorFile.saveCompressed(file, Map.of("x", x)));
        Expect.refusal("must end in", () -> TensorFile.save(folder.resolve("x.bin"), Map.of("x", x)));
        x.close();
        assertThrows(IllegalStateException.class, () -> TensorFile.save(file, Map.of("x", x)));
        assertEquals("old", Files.readString(file));
    }

    @Test
    void damageGivesAnIOExceptionAndNeverOtherNumbersFromAnArchive() throws IOException {
        Device device = Device.byId("cpu");
        Map<String, Tensor> tensors = new LinkedHashMap<>();
        tensors.put("a", IntTensor.of(device, new int[] {1, 2, 3}));
        tensors.put("b", IntTensor.of(device, new int[] {1, 2, 3}, 3, 1));
        for (String name : List.of("fuzzed.safetensors", "fuzzed.npz")) {
            Path file = folder.resolve(name);
            TensorFile.save(file, tensors);
            byte[] original = Files.readAllBytes(file);
            int refusals = 0;
            for (int round = 0; round < Mutations.COUNT; round++) {
                Files.write(file, Mutations.of(original, random));
                try {
                    for (Tensor tensor : TensorFile.load(device, file).values()) {
                        assertTrue(!name.endsWith("npz")
                                || Arrays.equals(new int[] {1, 2, 3}, ((IntTensor) tensor).toArray()));
                    }
                } catch (IOException refusal) {
                    assertTrue(refusal.getMessage().contains(name), refusal.getMessage());
                    refusals++;
                }
            }
            assertTrue(refusals > Mutations.COUNT / 2);
        }
    }
}
