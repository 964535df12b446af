package dev.zonda.internal.kernel;

import java.util.stream.IntStream;

/** Stands in for the methods that read a {@code String}. The JDK's own use Unsafe, and cache a hash in the string. */
final class Strings {
    private Strings() {}

    /** {@link Intrinsics#textLength} of a string that is no constant. It has one or two bytes for each character. */
    private static int storedLength(String text) {
        return bytes(text).length >> (int) Intrinsics.field(text, "coder");
    }

    /** {@link Intrinsics#textChar}, likewise. */
    private static char storedChar(String text, int index) {
        byte[] bytes = bytes(text);
        if (Intrinsics.field(text, "coder") == 0) {
            return (char) (bytes[index] & 0xFF);
        }
        return (char) (bytes[2 * index] & 0xFF | bytes[2 * index + 1] << 8);
    }

    private static byte[] bytes(String text) {
        return (byte[]) Intrinsics.objectField(text, "value");
    }

    static int length(String text) {
        return Intrinsics.textLength(text);
    }

    static boolean isEmpty(String text) {
        return length(text) == 0;
    }

    static boolean isBlank(String text) {
        for (int i = 0, length = length(text); i < length; i++) {
            // No space lies outside the basic plane.
            if (!Character.isWhitespace(Intrinsics.textChar(text, i))) {
                return false;
            }
        }
        return true;
    }

    static IntStream chars(String text) {
        return IntStream.range(0, length(text)).map(i -> Intrinsics.textChar(text, i));
    }

    static char charAt(String text, int index) {
        int length = length(text);
        if (index < 0 || index >= length) {
            throw new StringIndexOutOfBoundsException("Index " + index + " out of bounds for length " + length);
        }
        return Intrinsics.textChar(text, index);
    }

    static int codePointAt(String text, int index) {
        char first = charAt(text, index);
        if (Character.isHighSurrogate(first) && index + 1 < length(text)) {
            char second = Intrinsics.textChar(text, index + 1);
            return Character.isLowSurrogate(second) ? Character.toCodePoint(first, second) : first;
        }
        return first;
    }

    static char[] toCharArray(String text) {
        char[] chars = new char[length(text)];
        for (int i = 0; i < chars.length; i++) {
            chars[i] = Intrinsics.textChar(text, i);
        }
        return chars;
    }

    static int hashCode(String text) {
        int hash = 0;
        for (int i = 0, length = length(text); i < length; i++) {
            hash = 31 * hash + Intrinsics.textChar(text, i);
        }
        return hash;
    }

    static boolean equals(String text, Object other) {
        return other instanceof String its && length(text) == length(its) && matches(text, 0, its, 0, length(text));
    }

    static boolean equalsIgnoreCase(String text, String other) {
        int length = length(text);
        if (other == null || length(other) != length) {
            return false;
        }
        for (int i = 0; i < length; ) {
            int own = codePointAt(text, i);
            int its = codePointAt(other, i);
            if (own != its && folded(own) != folded(its)) {
                return false;
            }
            i += Character.charCount(own);
        }
        return true;
    }

    private static int folded(int codePoint) {
        return Character.toLowerCase(Character.toUpperCase(codePoint));
    }

    private static boolean matches(String text, int start, String other, int otherStart, int count) {
        for (int i = 0; i < count; i++) {
            if (Intrinsics.textChar(text, start + i) != Intrinsics.textChar(other, otherStart + i)) {
                return false;
            }
        }
        return true;
    }

    static int compareTo(String text, Object other) {
        String its = (String) other;
        for (int i = 0, common = Math.min(length(text), length(its)); i < common; i++) {
            int difference = Intrinsics.textChar(text, i) - Intrinsics.textChar(its, i);
            if (difference != 0) {
                return difference;
            }
        }
        return length(text) - length(its);
    }

    static boolean regionMatches(String text, int start, String other, int otherStart, int count) {
        return (start | otherStart) >= 0
                && start <= (long) length(text) - count
                && otherStart <= (long) length(other) - count
                && matches(text, start, other, otherStart, count);
    }

    static boolean startsWith(String text, String prefix, int start) {
        return start >= 0 && start <= length(text) - length(prefix) && matches(text, start, prefix, 0, length(prefix));
    }

    static boolean startsWith(String text, String prefix) {
        return startsWith(text, prefix, 0);
    }

    static boolean endsWith(String text, String suffix) {
        return startsWith(text, suffix, length(text) - length(suffix));
    }

    static boolean contains(String text, CharSequence part) {
        return indexOf(text, part.toString(), 0) >= 0;
    }

    static String toString(String text) {
        return text;
    }

    static int indexOf(String text, String part) {
        return indexOf(text, part, 0);
    }

    static int indexOf(String text, String part, int from) {
        int last = length(text) - length(part);
        for (int i = Math.min(Math.max(from, 0), length(text)); i <= last; i++) {
            if (matches(text, i, part, 0, length(part))) {
                return i;
            }
        }
        return -1;
    }

    static int lastIndexOf(String text, String part) {
        return lastIndexOf(text, part, Integer.MAX_VALUE);
    }

    static int lastIndexOf(String text, String part, int from) {
        for (int i = Math.min(from, length(text) - length(part)); i >= 0; i--) {
            if (matches(text, i, part, 0, length(part))) {
                return i;
            }
        }
        return -1;
    }

    static int indexOf(String text, int codePoint) {
        return indexOf(text, codePoint, 0);
    }

    static int indexOf(String text, int codePoint, int from) {
        for (int i = Math.max(from, 0), length = length(text); i < length; i++) {
            if (isAt(text, i, codePoint)) {
                return i;
            }
        }
        return -1;
    }

    static int lastIndexOf(String text, int codePoint) {
        return lastIndexOf(text, codePoint, Integer.MAX_VALUE);
    }

    static int lastIndexOf(String text, int codePoint, int from) {
        for (int i = Math.min(from, length(text) - 1); i >= 0; i--) {
            if (isAt(text, i, codePoint)) {
                return i;
            }
        }
        return -1;
    }

    private static boolean isAt(String text, int index, int codePoint) {
        return (Character.isBmpCodePoint(codePoint) ? Intrinsics.textChar(text, index) : codePointAt(text, index))
                == codePoint;
    }
}
