package example;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.annotations.SerializedName;
import dev.zonda.Device;
import dev.zonda.FloatTensor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import me.tongfei.progressbar.ProgressBar;

/** A safetensors file: the length of a JSON header, the header, and then the tensors' bytes. */
final class Safetensors {
    private record Entry(
            String dtype,
            long[] shape,
            @SerializedName("data_offsets") long[] range) {}

    private Safetensors() {}

    /** The weights, by their names without the leading {@code transformer.} that some files have. */
    static Map<String, FloatTensor> load(Device device, Path file) throws IOException {
        Gson gson = new Gson();
        Map<String, FloatTensor> tensors = new HashMap<>();
        try (FileChannel channel = FileChannel.open(file)) {
            long length = map(file, channel, 0, Long.BYTES).getLong();
            String text = StandardCharsets.UTF_8
                    .decode(map(file, channel, Long.BYTES, length))
                    .toString();
            JsonObject header = gson.fromJson(text, JsonObject.class);
            // The attention masks are the same for every model.
            header.keySet().removeIf(name -> name.equals("__metadata__") || name.matches(".*\\.attn\\.(masked_)?bias"));
            for (String name : ProgressBar.wrap(header.keySet(), "Loading")) {
                Entry entry = gson.fromJson(header.get(name), Entry.class);
                if (!"F32".equals(entry.dtype)) {
                    throw new IOException(
                            file + " holds " + name + " as " + entry.dtype + ", and this sample reads only F32");
                }
                ByteBuffer bytes =
                        map(file, channel, Long.BYTES + length + entry.range[0], entry.range[1] - entry.range[0]);
                tensors.put(
                        name.replaceFirst("^transformer\\.", ""),
                        FloatTensor.of(device, bytes.asFloatBuffer(), entry.shape));
            }
        } catch (JsonParseException e) {
            throw new IOException(file + " is not a safetensors file: " + e.getMessage(), e);
        }
        return tensors;
    }

    private static ByteBuffer map(Path file, FileChannel channel, long start, long length) throws IOException {
        if (length < 0 || length > Math.min(Integer.MAX_VALUE, channel.size() - start)) {
            throw new IOException(file + " is cut short, or is not a safetensors file");
        }
        return channel.map(FileChannel.MapMode.READ_ONLY, start, length).order(ByteOrder.LITTLE_ENDIAN);
    }
}
