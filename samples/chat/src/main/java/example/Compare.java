package example;

import com.google.gson.Gson;
import dev.zonda.Device;
import dev.zonda.TensorScope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Fails unless a model gives the tokens and the logits that expected_logits.py has written. Arguments: FILE [MODEL_FOLDER]. */
public final class Compare {
    /** The logits reach about 30. */
    private static final float TOLERANCE = 2e-3f;

    private record Turn(String question, List<Integer> asked, Map<Integer, Float> logits, List<Integer> answer) {}

    private record Expected(int most, List<Turn> turns) {}

    private Compare() {}

    public static void main(String[] arguments) throws IOException {
        Expected expected = new Gson().fromJson(Files.readString(Path.of(arguments[0])), Expected.class);
        Path folder = arguments.length > 1 ? Path.of(arguments[1]) : Chat.defaultModel();
        TensorScope scope = TensorScope.open();
        try (scope;
                Llama model = new Llama(Device.current(), folder)) {
            Conversation conversation = new Conversation(model, Tokenizer.read(folder.resolve("tokenizer.json")));
            for (Turn turn : expected.turns) {
                require(turn.asked, conversation.ask(turn.question));
                float[] logits = model.logits().toArray();
                double error = turn.logits.entrySet().stream()
                        .mapToDouble(it -> Math.abs(logits[it.getKey()] - it.getValue()))
                        .max()
                        .orElseThrow();
                if (!(error <= TOLERANCE)) {
                    throw new IllegalStateException("A logit is off by " + error);
                }
                require(turn.answer, conversation.answer(expected.most, System.out::print));
                System.out.printf("%n[the logits are within %.1e]%n", error);
            }
        }
    }

    private static void require(List<Integer> expected, List<Integer> actual) {
        if (!expected.equals(actual)) {
            throw new IllegalStateException("The tokens should be " + expected + ", but are " + actual);
        }
    }
}
