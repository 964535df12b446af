package dev.zonda.kernel.random;

import java.util.List;
import java.util.Map;

/** The templates that only {@link Family#ORDINARY} has. Each of its methods has a {@code bag} and some {@code fuel}. */
final class Ordinary {
    static final Map<Kind, List<String>> EXPRESSIONS = Map.of(
            Kind.INT,
            List.of(
                    "d.map.getOrDefault((<INT> & 31) * d.spread, <INT>).intValue()",
                    "d.chain.skip(<INT> & 15).pair().y()",
                    "d.words[<INT> & 7].indexOf(d.words[<INT> & 7])",
                    "d.words[<INT> & 7].compareTo(\"b\")",
                    "((int) d.words[i & 7].charAt(<INT> & 1))",
                    "bag.cells.size()",
                    "<INTS>.length"),
            Kind.PAIR,
            List.of("bag.chain.skip(<INT> & 3).pair()", "d.pairOut[<OWN>]"),
            Kind.CELL,
            List.of(
                    "d.cells[i]",
                    "(bag.cells.isEmpty() ? <CELL> : bag.cells.get(Math.floorMod(<INT>, bag.cells.size())))"),
            Kind.INTS,
            List.of("(new int[8 + (<INT> & 7)])", "java.util.Arrays.copyOf(<INTS>, 8 + d.small)", "d.rows[i]"));

    static final List<String> STATEMENTS = List.of(
            "bag.cells.add(<CELL>);",
            "bag.chain = new Chain(<PAIR>, bag.chain);",
            "java.util.Arrays.sort(<INTS>);",
            "d.cells[i].count += <INT>;",
            "d.cells[i].pair = <PAIR>;",
            "d.cells[i] = <CELL>;",
            "d.pairOut[<OWN>] = <PAIR>;",
            "d.rows[i] = <INTS>;",
            "if (<BOOLEAN>) throw new IllegalStateException(\"at \" + <INT>);");

    static final List<String> CAUGHT = List.of(
            "ArithmeticException",
            "IndexOutOfBoundsException",
            "NullPointerException | IllegalStateException",
            "RuntimeException");

    private Ordinary() {}
}
