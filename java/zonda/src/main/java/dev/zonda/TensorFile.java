package dev.zonda;

import dev.zonda.internal.tensor.NamedTensors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** Files of named tensors: NumPy's {@code .npz}, and safetensors. Elements pass through the heap a piece at a time. */
public final class TensorFile {
    private TensorFile() {}

    /**
     * Reads every tensor of a file of either format, whatever it is named. Types load as in {@link Tensor#load}.
     *
     * @return a new map, in the file's order
     * @throws IOException also if the file is of another kind, is damaged, or has a type that no tensor can hold
     */
    public static Map<String, Tensor> load(Device device, Path file) throws IOException {
        return NamedTensors.read(device, file);
    }

    /**
     * Writes tensors, from any devices, as safely as {@link Tensor#save} does.
     *
     * @throws IllegalArgumentException if the file's name ends in neither {@code .npz} nor {@code .safetensors}
     */
    public static void save(Path file, Map<String, ? extends Tensor> tensors) throws IOException {
        NamedTensors.write(file, tensors, false);
    }

    /** As {@link #save}, to a compressed {@code .npz} file. */
    public static void saveCompressed(Path file, Map<String, ? extends Tensor> tensors) throws IOException {
        NamedTensors.write(file, tensors, true);
    }
}
