package example;

import com.knuddels.jtokkit.Encodings;
import com.knuddels.jtokkit.api.Encoding;
import com.knuddels.jtokkit.api.EncodingType;
import com.knuddels.jtokkit.api.IntArrayList;
import dev.zonda.Device;
import dev.zonda.TensorScope;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Locale;

/** Continues a text with GPT-2, always by the likeliest token. Arguments: [PROMPT [TOKENS [MODEL_FOLDER]]]. */
public final class Generate {
    private static final int END_OF_TEXT = 50256;
    private static final Encoding TOKENISER =
            Encodings.newLazyEncodingRegistry().getEncoding(EncodingType.R50K_BASE);

    private Generate() {}

    public static void main(String[] arguments) {
        TensorScope scope = TensorScope.open();
        try (scope) {
            if (arguments.length > 3 || arguments.length > 1 && !arguments[1].matches("\\d{1,9}")) {
                throw new IllegalArgumentException(
                        "Give a prompt in quotes, then a number of tokens, then a model's folder");
            }
            String prompt = arguments.length > 0 ? arguments[0] : "In 1969, scientists discovered that";
            int tokens = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 50;
            try (Gpt2 model =
                    new Gpt2(Device.current(), arguments.length > 2 ? Path.of(arguments[2]) : Hub.distilgpt2())) {
                continueText(model, prompt, tokens);
            }
        } catch (IOException | IllegalArgumentException e) {
            System.err.println(
                    e instanceof NoSuchFileException ? "There is no file " + e.getMessage() : e.getMessage());
            System.exit(1);
        }
    }

    /** Prints the whole text and the speed, and gives what was added. */
    static String continueText(Gpt2 model, String prompt, int tokens) {
        int[] given = prompt.isEmpty()
                ? new int[] {END_OF_TEXT}
                : TOKENISER.encodeOrdinary(prompt).toArray();
        if (given.length + tokens > model.positions()) {
            throw new IllegalArgumentException("The prompt's " + given.length + " tokens and " + tokens
                    + " more exceed the model's " + model.positions());
        }
        int next = 0;
        for (int position = 0; position < given.length; position++) {
            next = model.next(given[position], position);
        }
        long began = System.nanoTime();
        IntArrayList added = new IntArrayList();
        while (added.size() < tokens && next != END_OF_TEXT) {
            added.add(next);
            next = model.next(next, given.length + added.size() - 1);
        }
        double seconds = (System.nanoTime() - began) / 1e9;
        String text = TOKENISER.decode(added);
        System.out.printf(
                Locale.ROOT,
                "%s%s%n%n%.1f tokens per second on %s%n",
                prompt,
                text,
                added.size() / seconds,
                Device.current());
        return text;
    }
}
