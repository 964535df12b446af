package dev.zonda.kernel.random;

import java.util.List;
import java.util.Map;

/**
 * The templates for one part of ordinary Java, each on a line.
 *
 * @param bag the fields that it adds to the iteration's bag
 * @param digest the statements that mix those into the bag's sum at the end
 */
record Topic(String bag, String digest, Map<Kind, String> expressions, String statements) {
    Topic(Map<Kind, String> expressions, String statements) {
        this("", "", expressions, statements);
    }

    List<String> expressions(Kind kind) {
        return expressions.getOrDefault(kind, "").lines().toList();
    }
}
