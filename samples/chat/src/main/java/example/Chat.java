package example;

import dev.zonda.Device;
import dev.zonda.TensorScope;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Scanner;

/** Answers a question; or, with none, each line that is typed. */
public final class Chat {
    private static final String USAGE = "Arguments: [--model FOLDER] [--tokens MOST] [QUESTION]";

    private Chat() {}

    public static void main(String[] arguments) {
        TensorScope scope = TensorScope.open();
        try (scope) {
            run(new ArrayList<>(List.of(arguments)));
        } catch (IOException | IllegalArgumentException e) {
            System.err.println(
                    e instanceof NoSuchFileException ? "There is no file " + e.getMessage() : e.getMessage());
            System.exit(1);
        }
    }

    static Path defaultModel() throws IOException {
        return Hub.fetch("HuggingFaceTB/SmolLM2-135M-Instruct", "config.json", "tokenizer.json", "model.safetensors");
    }

    private static void run(List<String> words) throws IOException {
        Path named = null;
        int most = 256;
        while (!words.isEmpty() && words.get(0).startsWith("--")) {
            String option = words.remove(0);
            if (option.equals("--model") && !words.isEmpty()) {
                named = Path.of(words.remove(0));
            } else if (option.equals("--tokens")
                    && !words.isEmpty()
                    && words.get(0).matches("\\d{1,9}")) {
                most = Integer.parseInt(words.remove(0));
            } else {
                throw new IllegalArgumentException(USAGE);
            }
        }
        Path folder = named == null ? defaultModel() : named;
        try (Llama model = new Llama(Device.current(), folder)) {
            Conversation conversation = new Conversation(model, Tokenizer.read(folder.resolve("tokenizer.json")));
            if (!words.isEmpty()) {
                reply(conversation, String.join(" ", words), most);
                return;
            }
            System.out.println("Type a question. An empty line ends the chat.");
            Scanner lines = new Scanner(System.in);
            for (String line; lines.hasNextLine() && !(line = lines.nextLine()).isBlank(); ) {
                reply(conversation, line.strip(), most);
            }
        }
    }

    private static void reply(Conversation conversation, String question, int most) {
        conversation.ask(question);
        long began = System.nanoTime();
        int count = conversation.answer(most, System.out::print).size();
        double seconds = (System.nanoTime() - began) / 1e9;
        System.out.printf(
                Locale.ROOT, "%n%n[%d tokens, %.1f per second on %s]%n", count, count / seconds, Device.current());
    }
}
