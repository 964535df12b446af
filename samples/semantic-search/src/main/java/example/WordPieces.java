package example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The tokens of an uncased BERT model, from its vocab.txt. */
final class WordPieces {
    private static final int LONGEST_WORD = 100;
    /** Punctuation and ideographs each make a word of their own. */
    private static final String ALONE =
            "\\p{P}!-/:-@\\[-`{-~\\x{3400}-\\x{4dbf}\\x{4e00}-\\x{9fff}\\x{f900}-\\x{faff}\\x{20000}-\\x{2fa1f}";

    private static final Pattern WORD = Pattern.compile("[" + ALONE + "]|[^\\s\\p{Z}" + ALONE + "]+");
    /** Accents, and what is not printed. */
    private static final Pattern DROPPED = Pattern.compile("[\\p{Mn}\\p{Cc}\\p{Cf}\\p{Co}\\ufffd&&[^\\t\\n\\r]]");

    private final Map<String, Integer> ids = new HashMap<>();

    WordPieces(Path file) throws IOException {
        List<String> lines = Files.readAllLines(file);
        for (int id = 0; id < lines.size(); id++) {
            ids.put(lines.get(id), id);
        }
        if (!ids.keySet().containsAll(List.of("[CLS]", "[SEP]", "[UNK]")) || ids.containsKey("The")) {
            throw new IOException(file + " is not the vocabulary of an uncased BERT model");
        }
    }

    /** With the marks for its start and its end. What does not fit is left out. */
    int[] encode(String text, int most) {
        List<Integer> tokens = new ArrayList<>(List.of(ids.get("[CLS]")));
        words(text).forEach(word -> tokens.addAll(pieces(word)));
        tokens.subList(Math.min(tokens.size(), most - 1), tokens.size()).clear();
        tokens.add(ids.get("[SEP]"));
        return tokens.stream().mapToInt(Integer::intValue).toArray();
    }

    int count(String text) {
        return words(text).stream().mapToInt(word -> pieces(word).size()).sum();
    }

    private static List<String> words(String text) {
        String plain =
                DROPPED.matcher(Normalizer.normalize(text, Normalizer.Form.NFD)).replaceAll("");
        return WORD.matcher(plain.toLowerCase(Locale.ROOT))
                .results()
                .map(MatchResult::group)
                .toList();
    }

    /** Always the longest piece that the vocabulary has. */
    private List<Integer> pieces(String word) {
        List<Integer> pieces = new ArrayList<>();
        for (int start = 0, end; start < word.length(); start = end) {
            String prefix = start == 0 ? "" : "##";
            end = word.length() > LONGEST_WORD ? start : word.length();
            while (end > start && !ids.containsKey(prefix + word.substring(start, end))) {
                end--;
            }
            if (end == start) {
                return List.of(ids.get("[UNK]"));
            }
            pieces.add(ids.get(prefix + word.substring(start, end)));
        }
        return pieces;
    }
}
