package example;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.TensorScope;
import dev.zonda.TopK;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import me.tongfei.progressbar.ProgressBar;

/** Finds the passages in a folder of text whose meaning is nearest to each question's. */
public final class Search {
    private static final String USAGE = "Arguments: [--model FOLDER] FOLDER_OF_TEXT \"QUESTION\"...";
    private static final int BATCH = 32;
    private static final int FOUND = 3;
    private static final int SHOWN_CHARACTERS = 300;

    private Search() {}

    public static void main(String[] arguments) {
        TensorScope scope = TensorScope.open();
        try (scope) {
            int first = arguments.length > 0 && arguments[0].equals("--model") ? 2 : 0;
            if (arguments.length < first + 2) {
                throw new IllegalArgumentException(USAGE);
            }
            List<String> questions = List.of(arguments).subList(first + 1, arguments.length);
            search(first > 0 ? Path.of(arguments[1]) : defaultModel(), Path.of(arguments[first]), questions);
        } catch (IOException | IllegalArgumentException e) {
            System.err.println(
                    e instanceof FileSystemException ? "Cannot read " + e.getMessage() + reason(e) : e.getMessage());
            System.exit(1);
        }
    }

    private static String reason(Exception e) {
        return e instanceof NoSuchFileException
                ? ": it does not exist"
                : e instanceof AccessDeniedException ? ": permission denied" : "";
    }

    static Path defaultModel() throws IOException {
        return Hub.fetch("sentence-transformers/all-MiniLM-L6-v2", "config.json", "vocab.txt", "model.safetensors");
    }

    private static void search(Path model, Path folder, List<String> questions) throws IOException {
        WordPieces pieces = new WordPieces(model.resolve("vocab.txt"));
        List<Passage> passages = Passage.beneath(folder, pieces);
        if (passages.isEmpty()) {
            throw new IllegalArgumentException(folder + " has no text in .txt, .md or .rst files");
        }
        Encoder encoder = new Encoder(Device.current(), model);
        List<int[]> texts = Stream.concat(questions.stream(), passages.stream().map(Passage::text))
                .map(text -> pieces.encode(text, Encoder.MAX_TOKENS))
                .toList();
        FloatTensor vectors = FloatTensor.zeros(Device.current(), texts.size(), encoder.width());
        try (ProgressBar bar = new ProgressBar("Reading", texts.size())) {
            for (int from = 0; from < texts.size(); from += BATCH) {
                int to = Math.min(texts.size(), from + BATCH);
                encoder.embed(texts.subList(from, to), vectors.slice(0, from, to));
                bar.stepTo(to);
            }
        }

        FloatTensor ofPassages = vectors.slice(0, questions.size(), texts.size());
        FloatTensor cosines = vectors.slice(0, 0, questions.size()).matmul(ofPassages.transpose());
        TopK<FloatTensor> best = cosines.topK(Math.min(FOUND, passages.size()), 1);
        for (int question = 0; question < questions.size(); question++) {
            System.out.printf("%n%s%n", questions.get(question));
            for (int rank = 0; rank < best.values().length(1); rank++) {
                Passage it = passages.get((int) best.indices().get(question, rank));
                System.out.printf(
                        Locale.ROOT,
                        "  %.2f %s:%d%n       %." + SHOWN_CHARACTERS + "s%n",
                        best.values().get(question, rank),
                        it.file(),
                        it.line(),
                        it.text());
            }
        }
    }
}
