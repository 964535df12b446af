package example;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A paragraph of a file, or as much of one as the model reads at a time. */
record Passage(Path file, int line, String text) {
    /** A shorter paragraph, such as a heading, is joined to the next. */
    private static final int FEWEST_TOKENS = 12;

    /** Of the .txt, .md and .rst files beneath a folder, which are read as UTF-8. */
    static List<Passage> beneath(Path folder, WordPieces pieces) throws IOException {
        List<Passage> passages = new ArrayList<>();
        try (Stream<Path> all = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
            for (Path file : all.filter(Passage::isText).sorted().toList()) {
                split(file, pieces, passages);
            }
        } catch (UncheckedIOException e) {
            throw new IOException("Cannot list " + e.getCause().getMessage(), e);
        }
        return passages;
    }

    private static boolean isText(Path file) {
        return Files.isRegularFile(file) && file.toString().matches("(?is).*\\.(txt|md|rst)");
    }

    private static void split(Path file, WordPieces pieces, List<Passage> passages) throws IOException {
        List<String> lines = new String(Files.readAllBytes(file), StandardCharsets.UTF_8)
                .lines()
                .toList();
        List<String> words = new ArrayList<>();
        int first = 0;
        int tokens = 0;
        for (int line = 0; line < lines.size(); line++) {
            for (String word : lines.get(line).strip().split("\\s+|(?<=\\p{IsHan})")) {
                int more = pieces.count(word);
                boolean ends = word.isEmpty()
                        ? lines.get(line).isBlank() && tokens >= FEWEST_TOKENS
                        : tokens + more > Encoder.MAX_TOKENS - 2;
                if (ends && tokens > 0) {
                    passages.add(new Passage(file, first + 1, String.join(" ", words)));
                    words.clear();
                    tokens = 0;
                }
                if (more > 0) {
                    first = words.isEmpty() ? line : first;
                    words.add(word);
                    tokens += more;
                }
            }
        }
        if (tokens > 0) {
            passages.add(new Passage(file, first + 1, String.join(" ", words)));
        }
    }
}
