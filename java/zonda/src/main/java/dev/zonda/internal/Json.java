package dev.zonda.internal;

import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Writes records, lists, strings, enums, numbers and booleans as JSON. */
public final class Json {
    private Json() {}

    public static String of(Object value) {
        return write(value, "\n");
    }

    private static String write(Object value, String newline) {
        String inner = newline + "  ";
        if (value instanceof List<?> list) {
            return enclose("[", list.stream().map(item -> write(item, inner)).toList(), newline, "]");
        } else if (value instanceof Record record) {
            Stream<RecordComponent> parts = Arrays.stream(record.getClass().getRecordComponents());
            return enclose(
                    "{",
                    parts.map(part -> quote(part.getName()) + ": " + write(get(record, part), inner))
                            .toList(),
                    newline,
                    "}");
        } else if (value instanceof Enum<?> constant) {
            return quote(constant.name().toLowerCase(Locale.ROOT));
        }
        return value instanceof String text ? quote(text) : String.valueOf(value);
    }

    private static String enclose(String open, List<String> items, String newline, String close) {
        return items.isEmpty()
                ? open + close
                : open + newline + "  " + String.join("," + newline + "  ", items) + newline + close;
    }

    private static Object get(Record record, RecordComponent part) {
        try {
            return part.getAccessor().invoke(record);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The result is ASCII, so that no console's encoding can damage it. */
    public static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c == '"' || c == '\\') {
                quoted.append('\\').append(c);
            } else {
                quoted.append(c < ' ' || c > '~' ? String.format("\\u%04x", (int) c) : c);
            }
        }
        return quoted.append('"').toString();
    }
}
