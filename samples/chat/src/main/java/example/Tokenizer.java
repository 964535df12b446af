package example;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Byte-level byte-pair encoding, from a tokenizer.json. Text never turns into a special token. */
final class Tokenizer {
    private static final String WORDS =
            "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+";

    /** The vocabulary writes each byte as a visible character. */
    private static final String BYTES = visibleBytes();

    private final Map<String, Integer> ids = new HashMap<>();
    private final Map<Integer, String> tokens = new HashMap<>();
    private final Map<String, Integer> special = new HashMap<>();
    /** The order of the merges, each written as its two tokens with a space between them. */
    private final Map<String, Integer> ranks = new HashMap<>();

    private final List<Pattern> splitters = new ArrayList<>();
    private final boolean takesWholeWords;

    private Tokenizer(JsonObject json) {
        JsonObject model = Json.get(json, "model").getAsJsonObject();
        if (Json.find(json, "normalizer").isPresent()
                || !Json.get(json, "pre_tokenizer").toString().contains("ByteLevel")) {
            throw new IllegalArgumentException("this sample reads only byte-level BPE, as SmolLM2 and Llama 3 have");
        }
        addSplitters(Json.get(json, "pre_tokenizer").getAsJsonObject());
        takesWholeWords =
                Json.find(model, "ignore_merges").map(JsonElement::getAsBoolean).orElse(false);
        Json.get(model, "vocab").getAsJsonObject().asMap().forEach((token, id) -> {
            ids.put(token, id.getAsInt());
            tokens.put(id.getAsInt(), token);
        });
        for (JsonElement merge : Json.get(model, "merges").getAsJsonArray()) {
            List<JsonElement> parts =
                    merge.isJsonArray() ? merge.getAsJsonArray().asList() : List.of(merge);
            ranks.put(
                    String.join(
                            " ", parts.stream().map(JsonElement::getAsString).toList()),
                    ranks.size());
        }
        for (JsonElement added : Json.get(json, "added_tokens").getAsJsonArray()) {
            JsonObject token = added.getAsJsonObject();
            special.put(
                    Json.get(token, "content").getAsString(),
                    Json.get(token, "id").getAsInt());
        }
    }

    static Tokenizer read(Path file) throws IOException {
        return Json.read(file, Tokenizer::new);
    }

    /** Null if there is none of that name. */
    Integer special(String name) {
        return special.get(name);
    }

    boolean isSpecial(int token) {
        return special.containsValue(token);
    }

    List<Integer> encode(String text) {
        List<String> words = List.of(text);
        for (Pattern splitter : splitters) {
            words = words.stream()
                    .flatMap(word -> split(word, splitter).stream())
                    .toList();
        }
        // A vocabulary may lack a few bytes that are rare in text.
        return words.stream()
                .flatMap(word -> merge(word).stream())
                .filter(ids::containsKey)
                .map(ids::get)
                .toList();
    }

    /** They may end within a character. */
    byte[] bytesOf(int token) {
        String text = tokens.getOrDefault(token, "");
        byte[] bytes = new byte[text.length()];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) BYTES.indexOf(text.charAt(i));
        }
        return bytes;
    }

    private void addSplitters(JsonObject step) {
        String type = Json.get(step, "type").getAsString();
        switch (type) {
            case "Sequence" ->
                Json.get(step, "pretokenizers").getAsJsonArray().forEach(it -> addSplitters(it.getAsJsonObject()));
            case "Digits" -> addSplitter(Json.get(step, "individual_digits").getAsBoolean() ? "\\p{N}" : "\\p{N}+");
            case "Split" ->
                addSplitter(Json.get(Json.get(step, "pattern").getAsJsonObject(), "Regex")
                        .getAsString());
            case "ByteLevel" -> {
                if (Json.find(step, "use_regex").map(JsonElement::getAsBoolean).orElse(true)) {
                    addSplitter(WORDS);
                }
            }
            default -> throw new IllegalArgumentException("this sample cannot split text by " + type);
        }
    }

    private void addSplitter(String regex) {
        splitters.add(Pattern.compile(regex, Pattern.UNICODE_CHARACTER_CLASS));
    }

    /** The matches, and what lies between them. */
    private static List<String> split(String text, Pattern splitter) {
        List<String> parts = new ArrayList<>();
        int end = 0;
        for (Matcher match = splitter.matcher(text); match.find(); end = match.end()) {
            parts.addAll(List.of(text.substring(end, match.start()), match.group()));
        }
        parts.add(text.substring(end));
        parts.removeIf(String::isEmpty);
        return parts;
    }

    private List<String> merge(String word) {
        List<String> parts = new ArrayList<>();
        for (byte b : word.getBytes(StandardCharsets.UTF_8)) {
            parts.add(String.valueOf(BYTES.charAt(b & 0xff)));
        }
        if (takesWholeWords && ids.containsKey(String.join("", parts))) {
            return List.of(String.join("", parts));
        }
        while (true) {
            int best = -1;
            int bestRank = Integer.MAX_VALUE;
            for (int i = 0; i + 1 < parts.size(); i++) {
                int rank = ranks.getOrDefault(parts.get(i) + " " + parts.get(i + 1), Integer.MAX_VALUE);
                if (rank < bestRank) {
                    best = i;
                    bestRank = rank;
                }
            }
            if (best < 0) {
                return parts;
            }
            parts.set(best, parts.get(best) + parts.remove(best + 1));
        }
    }

    private static String visibleBytes() {
        StringBuilder characters = new StringBuilder();
        char spare = 256;
        for (char b = 0; b < 256; b++) {
            characters.append(b > 0x20 && b < 0x7f || b > 0xa0 && b != 0xad ? b : spare++);
        }
        return characters.toString();
    }
}
