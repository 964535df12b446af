package dev.zonda.internal.tensor;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads JSON as maps, lists, strings and longs. Any other value is only passed over, and stands as {@link #OTHER}. Bad
 * text gives an {@link IllegalArgumentException}.
 */
final class JsonReader {
    private static final Object OTHER = new Object();
    private static final int MAX_DEPTH = 32;
    private static final Pattern WORD =
            Pattern.compile("true|false|null|-?(?:0|[1-9]\\d*)(?:\\.\\d+)?(?:[eE][-+]?\\d+)?");
    private static final Pattern WHOLE = Pattern.compile("-?\\d{1,18}");

    private final String text;
    private int at;

    private JsonReader(String text) {
        this.text = text;
    }

    static Object parse(String text) {
        JsonReader reader = new JsonReader(text);
        Object value = reader.value(0);
        reader.skipSpace();
        if (reader.at < text.length()) {
            throw reader.bad("text after the end");
        }
        return value;
    }

    private Object value(int depth) {
        if (depth > MAX_DEPTH) {
            throw bad("too many levels");
        }
        if (take('{')) {
            return members(depth);
        }
        if (take('[')) {
            return items(depth);
        }
        if (take('"')) {
            return string();
        }
        Matcher word = WORD.matcher(text).region(at, text.length());
        if (!word.lookingAt()) {
            throw bad("no value");
        }
        at = word.end();
        return WHOLE.matcher(word.group()).matches() ? Long.valueOf(word.group()) : OTHER;
    }

    private Map<String, Object> members(int depth) {
        Map<String, Object> members = new LinkedHashMap<>();
        while (!take('}')) {
            if (!members.isEmpty()) {
                expect(',');
            }
            expect('"');
            String name = string();
            expect(':');
            if (members.put(name, value(depth + 1)) != null) {
                throw bad("a second " + name);
            }
        }
        return members;
    }

    private List<Object> items(int depth) {
        List<Object> items = new ArrayList<>();
        while (!take(']')) {
            if (!items.isEmpty()) {
                expect(',');
            }
            items.add(value(depth + 1));
        }
        return items;
    }

    private String string() {
        StringBuilder string = new StringBuilder();
        for (char c = next(); c != '"'; c = next()) {
            string.append(c == '\\' ? escaped() : c);
        }
        return string.toString();
    }

    private char escaped() {
        char c = next();
        if (c == 'u') {
            return (char) HexFormat.fromHexDigits(new String(new char[] {next(), next(), next(), next()}));
        }
        int known = "\"\\/bfnrt".indexOf(c);
        if (known < 0) {
            throw bad("an unknown escape");
        }
        return "\"\\/\b\f\n\r\t".charAt(known);
    }

    private char next() {
        if (at == text.length()) {
            throw bad("an unfinished string");
        }
        return text.charAt(at++);
    }

    private void skipSpace() {
        while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) {
            at++;
        }
    }

    private boolean take(char wanted) {
        skipSpace();
        boolean found = at < text.length() && text.charAt(at) == wanted;
        at += found ? 1 : 0;
        return found;
    }

    private void expect(char wanted) {
        if (!take(wanted)) {
            throw bad("no " + wanted);
        }
    }

    private IllegalArgumentException bad(String what) {
        return new IllegalArgumentException("its JSON has " + what + " at character " + at);
    }
}
