package example;

import com.google.gson.Gson;
import com.google.gson.annotations.SerializedName;
import dev.zonda.Device;
import dev.zonda.FloatMath;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.Gemv;
import dev.zonda.IntParam;
import dev.zonda.IntTensor;
import dev.zonda.Plan;
import dev.zonda.TaskGraph;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** GPT-2 as one plan, which takes a token and gives the likeliest next one. Its tensors belong to the open scope. */
final class Gpt2 implements AutoCloseable {
    private record Config(
            @SerializedName("n_layer") int layers,
            @SerializedName("n_head") int heads,
            @SerializedName("n_embd") int width,
            @SerializedName("n_positions") int positions,
            @SerializedName("layer_norm_epsilon") float epsilon) {}

    private final Device device;
    private final Config config;
    private final Map<String, FloatTensor> weights;
    private final TaskGraph graph = new TaskGraph();
    private final IntParam token = new IntParam(0);
    private final IntParam position = new IntParam(0);
    private final IntTensor choice;
    private final Plan plan;

    Gpt2(Device device, Path folder) throws IOException {
        this.device = device;
        config = new Gson().fromJson(Files.readString(folder.resolve("config.json")), Config.class);
        if (config.layers < 1 || config.heads < 1) {
            throw new IOException(folder + " does not hold a GPT-2 model: its config.json has no n_layer or n_head");
        }
        weights = Safetensors.load(device, folder.resolve("model.safetensors"));
        choice = IntTensor.zeros(device);

        FloatTensor words = weight("wte.weight");
        FloatTensor places = weight("wpe.weight");
        FloatTensor state = row(config.width);
        graph.forEach(
                "embed", config.width, i -> state.set(i, words.get(token.get(), i) + places.get(position.get(), i)));
        for (int layer = 0; layer < config.layers; layer++) {
            String name = "h." + layer;
            FloatTensor all = linear(name + ".attn.c_attn", normalized(name + ".ln_1", state));
            addLinear(name + ".attn.c_proj", attention(name, all), state);
            FloatTensor hidden = linear(name + ".mlp.c_fc", normalized(name + ".ln_2", state));
            graph.forEach(name + ".gelu", hidden.length(), i -> hidden.set(i, gelu(hidden.get(i))));
            addLinear(name + ".mlp.c_proj", hidden, state);
        }
        FloatTensor logits = row(words.shape()[0]);
        FloatTensor best = row(1);
        FloatTensor last = normalized("ln_f", state);
        graph.call("logits", Gemv.of(words, last, logits))
                .reduceFloat("best", logits.length(), Float.NEGATIVE_INFINITY, logits::get, Math::max, best)
                .reduceInt(
                        "choose",
                        logits.length(),
                        Integer.MAX_VALUE,
                        i -> logits.get(i) == best.get(0) ? i : Integer.MAX_VALUE,
                        Math::min,
                        choice);
        plan = graph.compile(device);
    }

    /** How many tokens a text may have. */
    int positions() {
        return config.positions;
    }

    /** The tokens at the earlier positions are those of the latest calls with them. */
    int next(int lastToken, int itsPosition) {
        token.set(lastToken);
        position.set(itsPosition);
        plan.run();
        return choice.get(0);
    }

    @Override
    public void close() {
        plan.close();
    }

    private static float gelu(float x) {
        return 0.5f * x * (1 + FloatMath.tanh(0.7978846f * (x + 0.044715f * x * x * x)));
    }

    private FloatTensor normalized(String name, FloatTensor x) {
        int n = x.length();
        float epsilon = config.epsilon;
        FloatTensor scale = weight(name + ".weight");
        FloatTensor bias = weight(name + ".bias");
        FloatTensor mean = row(1);
        FloatTensor variance = row(1);
        FloatTensor y = row(n);
        graph.reduceFloat(name + ".mean", n, 0, i -> x.get(i) / n, Float::sum, mean)
                .reduceFloat(
                        name + ".variance",
                        n,
                        0,
                        i -> (x.get(i) - mean.get(0)) * (x.get(i) - mean.get(0)) / n,
                        Float::sum,
                        variance)
                .forEach(
                        name,
                        n,
                        i -> y.set(
                                i,
                                (x.get(i) - mean.get(0)) / FloatMath.sqrt(variance.get(0) + epsilon) * scale.get(i)
                                        + bias.get(i)));
        return y;
    }

    private FloatTensor linear(String name, FloatTensor x) {
        FloatTensor bias = weight(name + ".bias");
        FloatTensor y = row(bias.length());
        graph.forEach(name + ".bias", y.length(), i -> y.set(i, bias.get(i)))
                .call(name, Gemm.of(x, weight(name + ".weight"), y).beta(1));
        return y;
    }

    private void addLinear(String name, FloatTensor x, FloatTensor sum) {
        FloatTensor bias = weight(name + ".bias");
        graph.forEach(name + ".bias", sum.length(), i -> sum.set(i, sum.get(i) + bias.get(i)))
                .call(name, Gemm.of(x, weight(name + ".weight"), sum).beta(1));
    }

    /** {@code all} has the token's query, key and value. The last two join those of the earlier tokens in a cache. */
    private FloatTensor attention(String name, FloatTensor all) {
        int width = config.width;
        int size = width / config.heads;
        float scale = 1 / FloatMath.sqrt(size);
        // In each cache, the axis that neighbouring work-items run along comes last.
        FloatTensor keys = FloatTensor.zeros(device, width, config.positions);
        FloatTensor values = FloatTensor.zeros(device, config.positions, width);
        FloatTensor scores = FloatTensor.zeros(device, config.heads, config.positions);
        FloatTensor mixed = row(width);
        graph.forEach(name + ".cache", width, i -> {
            keys.set(i, position.get(), all.get(width + i));
            values.set(position.get(), i, all.get(2 * width + i));
        });
        graph.forEach(name + ".scores", config.heads, config.positions, (head, earlier) -> {
            if (earlier <= position.get()) {
                float sum = 0;
                for (int i = head * size; i < (head + 1) * size; i++) {
                    sum += all.get(i) * keys.get(i, earlier);
                }
                scores.set(head, earlier, sum * scale);
            }
        });
        graph.forEach(name + ".mix", config.heads, size, (head, i) -> {
            float largest = Float.NEGATIVE_INFINITY;
            for (int earlier = 0; earlier <= position.get(); earlier++) {
                largest = Math.max(largest, scores.get(head, earlier));
            }
            float total = 0;
            float sum = 0;
            for (int earlier = 0; earlier <= position.get(); earlier++) {
                float share = FloatMath.exp(scores.get(head, earlier) - largest);
                total += share;
                sum += share * values.get(earlier, head * size + i);
            }
            mixed.set(head * size + i, sum / total);
        });
        return mixed;
    }

    private FloatTensor row(long length) {
        return FloatTensor.zeros(device, 1, length);
    }

    private FloatTensor weight(String name) {
        FloatTensor weight = weights.get(name);
        if (weight == null) {
            throw new IllegalArgumentException("The model is no GPT-2: it lacks " + name);
        }
        return weight;
    }
}
