package example;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.file.Path;

/** What a model's config.json says of its shape. */
record Config(
        int layers,
        int width,
        int hiddenWidth,
        int heads,
        int keyHeads,
        int headSize,
        int positions,
        float epsilon,
        double[] frequencies) {
    /** The cache of keys and values is made for so many tokens at most. */
    private static final int MAX_POSITIONS = 4096;

    static Config read(Path file) throws IOException {
        return Json.read(file, Config::of);
    }

    private static Config of(JsonObject json) {
        String type = Json.get(json, "model_type").getAsString();
        if (!type.equals("llama") || !Json.get(json, "hidden_act").getAsString().equals("silu")) {
            throw new IllegalArgumentException("this sample runs Llama models with SiLU, and this one is " + type);
        }
        int width = Json.get(json, "hidden_size").getAsInt();
        int heads = Json.get(json, "num_attention_heads").getAsInt();
        int headSize = Json.find(json, "head_dim").map(JsonElement::getAsInt).orElse(width / heads);
        return new Config(
                Json.get(json, "num_hidden_layers").getAsInt(),
                width,
                Json.get(json, "intermediate_size").getAsInt(),
                heads,
                Json.find(json, "num_key_value_heads")
                        .map(JsonElement::getAsInt)
                        .orElse(heads),
                headSize,
                Math.min(
                        MAX_POSITIONS, Json.get(json, "max_position_embeddings").getAsInt()),
                Json.get(json, "rms_norm_eps").getAsFloat(),
                frequencies(json, headSize));
    }

    /** How fast each pair of a head's elements turns with the position. */
    private static double[] frequencies(JsonObject json, int headSize) {
        JsonObject rope = Json.find(json, "rope_parameters")
                .or(() -> Json.find(json, "rope_scaling"))
                .map(JsonElement::getAsJsonObject)
                .orElseGet(JsonObject::new);
        double base = Json.find(rope, "rope_theta")
                .or(() -> Json.find(json, "rope_theta"))
                .map(JsonElement::getAsDouble)
                .orElse(10_000.0);
        String scaling = Json.find(rope, "rope_type")
                .or(() -> Json.find(rope, "type"))
                .map(JsonElement::getAsString)
                .orElse("default");
        double[] frequencies = new double[headSize / 2];
        for (int i = 0; i < frequencies.length; i++) {
            double plain = Math.pow(base, -2.0 * i / headSize);
            frequencies[i] = switch (scaling) {
                case "default" -> plain;
                case "llama3" -> slowed(plain, rope);
                default -> throw new IllegalArgumentException("this sample cannot scale positions by " + scaling);
            };
        }
        return frequencies;
    }

    /** Llama 3 slows the pairs that made few turns over the lengths that it was first trained on. */
    private static double slowed(double frequency, JsonObject rope) {
        double turns = Json.get(rope, "original_max_position_embeddings").getAsDouble() * frequency / (2 * Math.PI);
        double low = Json.get(rope, "low_freq_factor").getAsDouble();
        double high = Json.get(rope, "high_freq_factor").getAsDouble();
        double kept = Math.max(0, Math.min(1, (turns - low) / (high - low)));
        return frequency * (kept + (1 - kept) / Json.get(rope, "factor").getAsDouble());
    }
}
