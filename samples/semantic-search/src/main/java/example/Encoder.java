package example;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import com.google.gson.annotations.SerializedName;
import dev.zonda.Attention;
import dev.zonda.Device;
import dev.zonda.FloatMath;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.IntTensor;
import dev.zonda.Tensor;
import dev.zonda.TensorFile;
import dev.zonda.TensorScope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A BERT model that turns texts into vectors of length 1, which are near where their meanings are. */
final class Encoder {
    /** The model was not trained on more. */
    static final int MAX_TOKENS = 256;

    private record Config(
            @SerializedName("model_type") String type,
            @SerializedName("hidden_act") String activation,
            @SerializedName("num_hidden_layers") int layers,
            @SerializedName("num_attention_heads") int heads,
            @SerializedName("hidden_size") int width,
            @SerializedName("layer_norm_eps") float epsilon) {}

    private final Device device;
    private final Config config;
    private final Map<String, FloatTensor> weights = new HashMap<>();

    /** Its tensors belong to the open scope. */
    Encoder(Device device, Path folder) throws IOException {
        this.device = device;
        Path file = folder.resolve("config.json");
        try {
            config = new Gson().fromJson(Files.readString(file), Config.class);
        } catch (JsonParseException e) {
            throw new IOException("Cannot use " + file + ": " + e.getMessage(), e);
        }
        if (config == null || !"bert".equals(config.type) || !"gelu".equals(config.activation) || config.heads < 1) {
            throw new IOException(file + " does not describe a BERT model with GELU");
        }
        for (Map.Entry<String, Tensor> it :
                TensorFile.load(device, folder.resolve("model.safetensors")).entrySet()) {
            try (Tensor stored = it.getValue();
                    FloatTensor floats = stored.toFloat()) {
                weights.put(it.getKey(), floats.copy());
            }
        }
    }

    int width() {
        return config.width;
    }

    /** Writes a row for each text. Their tokens lie end to end, so the products are large and nothing is padded. */
    void embed(List<int[]> texts, FloatTensor rows) {
        int[] starts = new int[texts.size() + 1];
        for (int text = 0; text < texts.size(); text++) {
            starts[text + 1] = starts[text] + texts.get(text).length;
        }
        TensorScope scope = TensorScope.open();
        try (scope) {
            IntTensor tokens = IntTensor.of(
                    device, texts.stream().flatMapToInt(IntStream::of).toArray());
            IntTensor places = IntTensor.of(
                    device,
                    texts.stream()
                            .flatMapToInt(text -> IntStream.range(0, text.length))
                            .toArray());
            FloatTensor x = normalized(
                    "embeddings.LayerNorm",
                    weight("embeddings.word_embeddings.weight")
                            .gather(0, tokens)
                            .add(weight("embeddings.position_embeddings.weight").gather(0, places))
                            .add(weight("embeddings.token_type_embeddings.weight")
                                    .select(0, 0)));
            for (int layer = 0; layer < config.layers; layer++) {
                x = layer("encoder.layer." + layer, x, starts);
            }
            for (int text = 0; text < texts.size(); text++) {
                rows.select(0, text)
                        .copyFrom(x.slice(0, starts[text], starts[text + 1]).sum(0));
            }
            rows.copyFrom(rows.div(rows.mul(rows).sum(1).sqrt().unsqueeze(1)));
        }
    }

    private FloatTensor layer(String name, FloatTensor x, int[] starts) {
        try (TensorScope scope = TensorScope.open()) {
            FloatTensor q = linear(name + ".attention.self.query", x);
            FloatTensor k = linear(name + ".attention.self.key", x);
            FloatTensor v = linear(name + ".attention.self.value", x);
            FloatTensor mixed = FloatTensor.zeros(device, x.shape());
            for (int text = 0; text + 1 < starts.length; text++) {
                int from = starts[text];
                int to = starts[text + 1];
                device.call(Attention.of(
                        heads(q, from, to), heads(k, from, to), heads(v, from, to), heads(mixed, from, to)));
            }
            FloatTensor y = normalized(
                    name + ".attention.output.LayerNorm",
                    linear(name + ".attention.output.dense", mixed).add(x));
            FloatTensor hidden = linear(name + ".intermediate.dense", y).map(Encoder::gelu);
            return scope.keep(normalized(
                    name + ".output.LayerNorm",
                    linear(name + ".output.dense", hidden).add(y)));
        }
    }

    private FloatTensor heads(FloatTensor x, int from, int to) {
        return x.slice(0, from, to).reshape(to - from, config.heads, -1).permute(1, 0, 2);
    }

    private FloatTensor linear(String name, FloatTensor x) {
        FloatTensor matrix = weight(name + ".weight");
        FloatTensor y = FloatTensor.zeros(device, x.size(0), matrix.size(0));
        y.copyFrom(weight(name + ".bias"));
        device.call(Gemm.of(x, matrix.transpose(), y).beta(1));
        return y;
    }

    private FloatTensor normalized(String name, FloatTensor x) {
        FloatTensor spread = x.variance(1).add(config.epsilon).sqrt().copy().unsqueeze(1);
        return x.sub(x.mean(1).unsqueeze(1))
                .div(spread)
                .mul(weight(name + ".weight"))
                .add(weight(name + ".bias"))
                .copy();
    }

    /** With formula 7.1.26 of Abramowitz and Stegun for the error function, which is good to 1.5e-7. */
    private static float gelu(float x) {
        float z = Math.abs(x) * 0.70710678f;
        float t = 1 / (1 + 0.3275911f * z);
        float series =
                t * (0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f))));
        float tail = series * FloatMath.exp(-z * z) / 2;
        return x * (x < 0 ? tail : 1 - tail);
    }

    private FloatTensor weight(String name) {
        FloatTensor weight = weights.get(name);
        if (weight == null) {
            throw new IllegalArgumentException("The model has no " + name);
        }
        return weight;
    }
}
