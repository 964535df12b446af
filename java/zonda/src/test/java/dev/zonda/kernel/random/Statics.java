package dev.zonda.kernel.random;

import java.util.Map;

/** Static fields, and a captured object's. All iterations update some, and only the first uses the others. */
final class Statics {
    static final String FIELDS = """
            static long total;
            static int most, bits, scale;
            static double real;
            static Pair pair;
            static Cell kept;
            """;
    static final String RESET =
            " total = d.anyLong; most = bits = scale = d.small; real = 1; pair = ORIGIN; kept = null;";

    /** A helper might update the same field between the load and the store, which would be a race. */
    static final Topic TOPIC = new Topic(
            Map.of(
                    Kind.INT, "scale",
                    Kind.DOUBLE, "(i == 0 ? real : <DOUBLE>)",
                    Kind.PAIR, "(i == 0 ? pair : <PAIR>)",
                    Kind.CELL, "(i == 0 && kept != null ? kept : <CELL>)"),
            """
            total += <UNCALLED>;
            total--;
            { long more = <LONG>; total += more; }
            bits ^= <UNCALLED>;
            most = Math.max(most, <UNCALLED>);
            d.hits += <UNCALLED>;
            if (i == 0) real = <DOUBLE>;
            if (i == 0) pair = <PAIR>;
            if (i == 0) kept = <CELL>;
            """);

    private Statics() {}
}
