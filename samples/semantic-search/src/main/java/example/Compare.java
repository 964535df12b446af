package example;

import com.google.gson.Gson;
import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.TensorScope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Fails unless a model gives the tokens and the vectors that expected_vectors.py has written. Arguments: FILE [MODEL_FOLDER]. */
public final class Compare {
    private static final float TOLERANCE = 1e-5f;

    /** Only the first elements of the vector are kept. */
    private record Case(String text, int[] tokens, float[] vector) {}

    private record Expected(List<Case> cases) {}

    private Compare() {}

    public static void main(String[] arguments) throws IOException {
        List<Case> cases = new Gson().fromJson(Files.readString(Path.of(arguments[0])), Expected.class).cases;
        Path model = arguments.length > 1 ? Path.of(arguments[1]) : Search.defaultModel();
        WordPieces pieces = new WordPieces(model.resolve("vocab.txt"));
        TensorScope scope = TensorScope.open();
        try (scope) {
            Encoder encoder = new Encoder(Device.current(), model);
            FloatTensor vectors = FloatTensor.zeros(Device.current(), cases.size(), encoder.width());
            encoder.embed(cases.stream().map(Case::tokens).toList(), vectors);
            for (int row = 0; row < cases.size(); row++) {
                Case it = cases.get(row);
                int[] tokens = pieces.encode(it.text, Encoder.MAX_TOKENS);
                if (!Arrays.equals(tokens, it.tokens)) {
                    throw new IllegalStateException(it.text + " gives the tokens " + Arrays.toString(tokens));
                }
                FloatTensor start = vectors.select(0, row).slice(0, 0, it.vector.length);
                float error = start.sub(FloatTensor.of(Device.current(), it.vector))
                        .abs()
                        .max();
                if (!(error <= TOLERANCE)) {
                    throw new IllegalStateException("The vector of " + it.text + " is off by " + error);
                }
                System.out.printf("The vector of %d tokens is within %.1e%n", tokens.length, error);
            }
        }
    }
}
