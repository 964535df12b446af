package dev.zonda.kernel.random;

import java.util.Map;

/** Captured objects that an iteration changes, and the new objects that it leaves in them. */
final class Stores {
    static final Topic TOPIC = new Topic(
            Map.of(
                    Kind.BOOLEAN, """
                    (d.pairOut[<OWN>] == <PAIR>)
                    (d.rows[i] == <INTS>)
                    """,
                    Kind.PAIR, "d.pairOut[<OWN>]",
                    Kind.CELL, "d.cells[i]",
                    Kind.BOX, "d.boxOut[<OWN>]",
                    Kind.INTS, "d.rows[i]"),
            """
            d.cells[i].count += <INT>;
            d.cells[i].pair = <PAIR>;
            d.cells[i] = <CELL>;
            d.pairOut[<OWN>] = <PAIR>;
            d.pairOut[<OWN>] = d.cells[i].pair = new Pair(<FLOAT>, <INT>);
            d.boxOut[<OWN>] = <BOX>;
            d.boxOut[<OWN>]++;
            d.rows[i] = <INTS>;
            d.rows[i] = new int[8 + (<INT> & 7)];
            d.rows[i][<INT> & 7] = <INT>;
            d.anyOut[<OWN>] = <NEST>;
            d.anyOut[<OWN>] = <CELL>;
            d.anyOut[<OWN>] = <NUMBER>;
            d.anyOut[<OWN>] = <FLOATS>;
            d.anyOut[<OWN>] = <MODE>;
            if (d.anyOut[<OWN>] instanceof Cell cell) cell.count ^= <INT>;
            """);

    private Stores() {}
}
