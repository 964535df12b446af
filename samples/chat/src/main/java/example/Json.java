package example;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;

/** Reads a model's JSON files, so that whatever is wrong with one names it. */
final class Json {
    private Json() {}

    static <T> T read(Path file, Function<JsonObject, T> reader) throws IOException {
        try {
            return reader.apply(JsonParser.parseString(Files.readString(file)).getAsJsonObject());
        } catch (JsonParseException | IllegalArgumentException | IllegalStateException e) {
            throw new IOException("Cannot use " + file + ": " + e.getMessage(), e);
        }
    }

    static Optional<JsonElement> find(JsonObject json, String name) {
        return Optional.ofNullable(json.get(name)).filter(value -> !value.isJsonNull());
    }

    static JsonElement get(JsonObject json, String name) {
        return find(json, name).orElseThrow(() -> new IllegalArgumentException("it has no " + name));
    }
}
