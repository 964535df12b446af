package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.TensorScope;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Chooses the format of a file of named tensors: by its contents when reading, and by its name when writing. */
public final class NamedTensors {
    private static final String WANTED = "a .npz or safetensors file";

    private NamedTensors() {}

    public static Map<String, Tensor> read(Device device, Path file) throws IOException {
        Objects.requireNonNull(device, "device");
        FileKind.refuseDirectory(file, WANTED);
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new IOException(file + " is a pipe or a device, whose size cannot be checked; copy it to a file");
        }
        FileKind kind;
        try (InputStream in = Files.newInputStream(file)) {
            kind = FileKind.of(in.readNBytes(FileKind.START));
        }
        try (TensorScope scope = TensorScope.open()) {
            Map<String, Tensor> tensors = switch (kind) {
                case ZIP -> Npz.read(device, file);
                case SAFETENSORS -> Safetensors.read(device, file);
                default -> throw kind.insteadOf(WANTED, file);
            };
            tensors.values().forEach(scope::keep);
            return tensors;
        }
    }

    public static void write(Path file, Map<String, ? extends Tensor> given, boolean compressed) throws IOException {
        Map<String, Tensor> tensors = new LinkedHashMap<>(given);
        tensors.forEach((name, tensor) -> {
            if (!StandardCharsets.UTF_8.newEncoder().canEncode(Objects.requireNonNull(name, "A name is null"))) {
                throw new IllegalArgumentException("The name " + name + " is not valid Unicode");
            }
            Tensors.requireOpen(Objects.requireNonNull(tensor, () -> "The tensor " + name + " is null"));
        });
        String name = file.toString().toLowerCase(Locale.ROOT);
        if (name.endsWith(".npz")) {
            FileSaver.save(file, out -> Npz.write(tensors, out, compressed));
        } else if (compressed) {
            throw new IllegalArgumentException(file + " must end in .npz, since only that format can be compressed");
        } else if (!name.endsWith(".safetensors")) {
            throw new IllegalArgumentException(file + " must end in .npz or .safetensors, to say its format");
        } else if (tensors.containsKey(Safetensors.METADATA)) {
            throw new IllegalArgumentException("No tensor in a safetensors file may be named " + Safetensors.METADATA);
        } else {
            FileSaver.save(file, out -> Safetensors.write(tensors, out));
        }
    }
}
