package dev.zonda.kernel.random;

import java.util.List;
import java.util.Map;

/** Strings, in Latin-1 and UTF-16, captured and constant. */
final class Texts {
    /** "Aa" and "BB" have one hash. */
    static final List<String> WORDS = List.of(
            "b",
            "",
            "ab",
            "abba",
            "\u00e9b",
            "\u4e16b",
            "ba",
            "b\ud83d\ude00",
            "Aa",
            "BB",
            "AB",
            "\u00c9B",
            " \t",
            "\u4e16",
            "ab\u4e16b\u00e9ba",
            "\ud83d");

    static final String[] SWITCH = {"<TEXT>", "case \"Aa\"", "case \"BB\", \"\"", "case \"\\u4e16b\"", "default"};

    static final Topic TOPIC = new Topic(
            Map.of(
                    Kind.INT, """
                    <TEXT>.length()
                    <TEXT>.hashCode()
                    <TEXT>.compareTo(<TEXT>)
                    <TEXT>.indexOf(<TEXT>)
                    <TEXT>.indexOf(<CHAR>, <INT>)
                    <TEXT>.lastIndexOf(<TEXT>, <INT>)
                    <TEXT>.codePointAt(<INT> & 1)
                    <TEXT>.chars().sum()
                    (switch (<TEXT>) { case "Aa", "b" -> <INT>; case "BB", "\\u4e16" -> <INT>; default -> 3; })
                    """,
                    Kind.CHAR, "<TEXT>.charAt(<INT> & 1)",
                    Kind.BOOLEAN, """
                    <TEXT>.equals(<TEXT>)
                    <TEXT>.equalsIgnoreCase(<TEXT>)
                    <TEXT>.startsWith(<TEXT>)
                    <TEXT>.endsWith(<TEXT>)
                    <TEXT>.contains(<TEXT>)
                    <TEXT>.regionMatches(<INT> & 3, <TEXT>, <INT> & 1, <INT> & 3)
                    <TEXT>.isBlank()
                    (<TEXT> == <TEXT>)
                    """,
                    Kind.TEXT, """
                    d.words[<INT> & 15]
                    (<BOOLEAN> ? "ab" : <TEXT>)
                    (<BOOLEAN> ? "\\u4e16b" : "\\u00e9b")
                    """),
            """
            for (char letter : <TEXT>.toCharArray()) bag.mix(letter);
            { String text = <TEXT>; for (int at = 0; at < text.length(); at++) bag.mix(text.charAt(at)); }
            d.textOut[i] = <TEXT>;
            """);

    private Texts() {}
}
