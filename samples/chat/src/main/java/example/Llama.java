package example;

import dev.zonda.Attention;
import dev.zonda.BFloat16Tensor;
import dev.zonda.Device;
import dev.zonda.FloatMath;
import dev.zonda.FloatTensor;
import dev.zonda.HalfTensor;
import dev.zonda.IntParam;
import dev.zonda.KernelOption;
import dev.zonda.Plan;
import dev.zonda.TaskGraph;
import dev.zonda.Tensor;
import dev.zonda.TensorFile;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * A Llama model as two plans of Java kernels: one reads a token, and one scores those that could follow. The weights stay
 * in the file's type, and all else is floats. Its tensors belong to the open scope.
 */
final class Llama implements AutoCloseable {
    private interface Matrix extends Serializable {
        float get(int row, int column);
    }

    private final Device device;
    private final Config config;
    private final Map<String, Tensor> weights = new HashMap<>();
    private final IntParam token = new IntParam(0);
    /** How many tokens there are, with the one that is being read. */
    private final IntParam length = new IntParam(0);

    private final FloatTensor state;
    private final FloatTensor cosines;
    private final FloatTensor sines;
    private final FloatTensor logits;
    private final Plan reading;
    private final Plan scoring;

    Llama(Device plain, Path folder) throws IOException {
        // This lets several work-items share the sum along a row of weights.
        device = plain.with(KernelOption.FAST_MATH);
        config = Config.read(folder.resolve("config.json"));
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "model*.safetensors")) {
            for (Path file : files) {
                weights.putAll(TensorFile.load(device, file));
            }
        }
        if (weights.keySet().stream().anyMatch(name -> name.endsWith(".bias"))) {
            throw new IllegalArgumentException("The model has biases, which this sample does not add");
        }
        state = FloatTensor.zeros(device, config.width());
        cosines = angles(false);
        sines = angles(true);

        String embedding = "model.embed_tokens";
        int vocabulary = weight(embedding).length(0);
        Matrix words = matrix(embedding, vocabulary, config.width());
        TaskGraph graph =
                new TaskGraph().forEach("embed", config.width(), i -> state.set(i, words.get(token.get(), i)));
        for (int layer = 0; layer < config.layers(); layer++) {
            attend(graph, "model.layers." + layer);
            feedForward(graph, "model.layers." + layer);
        }
        reading = graph.compile(device);

        TaskGraph head = new TaskGraph();
        FloatTensor last = normalized(head, "model.norm");
        Matrix scores = weights.containsKey("lm_head.weight") ? matrix("lm_head", vocabulary, config.width()) : words;
        logits = FloatTensor.zeros(device, vocabulary);
        scoring = head.forEach("logits", vocabulary, row -> logits.set(row, dot(scores, row, last)))
                .compile(device);
    }

    /** How many more tokens it can read. */
    int room() {
        return config.positions() - length.get();
    }

    void forget() {
        length.set(0);
    }

    void read(int next) {
        token.set(next);
        length.set(length.get() + 1);
        reading.run();
    }

    /** For each token, its score as the next one. The next call overwrites them. */
    FloatTensor logits() {
        scoring.run();
        return logits;
    }

    @Override
    public void close() {
        reading.close();
        scoring.close();
    }

    private static float dot(Matrix matrix, int row, FloatTensor x) {
        float sum = 0;
        for (int i = 0; i < x.length(); i++) {
            sum += matrix.get(row, i) * x.get(i);
        }
        return sum;
    }

    /** Makes the token's query, adds its key and its value to the caches, and mixes the values of all tokens. */
    private void attend(TaskGraph graph, String layer) {
        int size = config.headSize();
        int heads = config.heads();
        int keyHeads = config.keyHeads();
        FloatTensor x = normalized(graph, layer + ".input_layernorm");
        FloatTensor query = projected(graph, layer + ".self_attn.q_proj", x, heads);
        FloatTensor key = projected(graph, layer + ".self_attn.k_proj", x, keyHeads);
        FloatTensor value = projected(graph, layer + ".self_attn.v_proj", x, keyHeads);
        FloatTensor turned = FloatTensor.zeros(device, heads, 1, size);
        // In each cache, the axis that neighbouring work-items run along comes last in memory.
        FloatTensor keys =
                FloatTensor.zeros(device, keyHeads, size, config.positions()).transpose();
        FloatTensor values = FloatTensor.zeros(device, keyHeads, config.positions(), size);
        graph.forEach(layer + ".turn", heads, size, (head, i) -> {
            int position = length.get() - 1;
            turned.set(head, 0, i, turn(query, head, i, position));
            if (head < keyHeads) {
                keys.set(head, position, i, turn(key, head, i, position));
                values.set(head, position, i, value.get(head, i));
            }
        });
        FloatTensor mixed = FloatTensor.zeros(device, heads, 1, size);
        graph.call(
                layer + ".attention", Attention.of(turned, keys, values, mixed).keyCount(length));
        addProjected(graph, layer + ".self_attn.o_proj", mixed);
    }

    /** The rotary encoding of the position. Each element of a head's first half is paired with one of its second. */
    private float turn(FloatTensor x, int head, int i, int position) {
        int half = x.length(1) / 2;
        int pair = i < half ? i : i - half;
        float partner = i < half ? -x.get(head, i + half) : x.get(head, pair);
        return x.get(head, i) * cosines.get(position, pair) + partner * sines.get(position, pair);
    }

    private void feedForward(TaskGraph graph, String layer) {
        FloatTensor x = normalized(graph, layer + ".post_attention_layernorm");
        Matrix gates = matrix(layer + ".mlp.gate_proj", config.hiddenWidth(), config.width());
        Matrix ups = matrix(layer + ".mlp.up_proj", config.hiddenWidth(), config.width());
        FloatTensor hidden = FloatTensor.zeros(device, config.hiddenWidth());
        graph.forEach(layer + ".mlp", hidden.length(), row -> {
            float gate = dot(gates, row, x);
            hidden.set(row, gate / (1 + FloatMath.exp(-gate)) * dot(ups, row, x));
        });
        addProjected(graph, layer + ".mlp.down_proj", hidden);
    }

    private FloatTensor normalized(TaskGraph graph, String name) {
        int n = config.width();
        float epsilon = config.epsilon();
        FloatTensor scale = weight(name).toFloat().copy();
        FloatTensor squares = FloatTensor.zeros(device);
        FloatTensor y = FloatTensor.zeros(device, n);
        graph.reduceFloat(name + ".squares", n, 0, i -> state.get(i) * state.get(i), Float::sum, squares)
                .forEach(
                        name,
                        n,
                        i -> y.set(i, state.get(i) * FloatMath.rsqrt(squares.get(0) / n + epsilon) * scale.get(i)));
        return y;
    }

    private FloatTensor projected(TaskGraph graph, String name, FloatTensor x, int heads) {
        FloatTensor y = FloatTensor.zeros(device, heads, config.headSize());
        Matrix matrix = matrix(name, y.length(), x.length());
        graph.forEach(name, y.length(), row -> y.set(row, dot(matrix, row, x)));
        return y;
    }

    private void addProjected(TaskGraph graph, String name, FloatTensor x) {
        Matrix matrix = matrix(name, state.length(), x.length());
        graph.forEach(name, state.length(), row -> state.set(row, state.get(row) + dot(matrix, row, x)));
    }

    /** They are made on the host, since FAST_MATH's are rough for large angles. */
    private FloatTensor angles(boolean sine) {
        double[] frequencies = config.frequencies();
        float[] table = new float[config.positions() * frequencies.length];
        for (int i = 0; i < table.length; i++) {
            double angle = i / frequencies.length * frequencies[i % frequencies.length];
            table[i] = (float) (sine ? Math.sin(angle) : Math.cos(angle));
        }
        return FloatTensor.of(device, table, config.positions(), frequencies.length);
    }

    private Matrix matrix(String name, int rows, int columns) {
        Tensor weight = weight(name);
        if (!Arrays.equals(weight.shape(), new long[] {rows, columns})) {
            throw new IllegalArgumentException(name + " has the shape " + Arrays.toString(weight.shape())
                    + ", but config.json says [" + rows + ", " + columns + "]");
        }
        if (weight instanceof BFloat16Tensor narrow) {
            return narrow::get;
        } else if (weight instanceof HalfTensor halves) {
            return halves::get;
        } else if (weight instanceof FloatTensor floats) {
            return floats::get;
        }
        throw new IllegalArgumentException(name + " is quantised, and this sample reads only floats of 16 or 32 bits");
    }

    private Tensor weight(String name) {
        Tensor weight = weights.get(name + ".weight");
        if (weight == null) {
            throw new IllegalArgumentException("No model*.safetensors file in the folder has " + name + ".weight");
        }
        return weight;
    }
}
