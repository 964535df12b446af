package dev.zonda.kernel.random;

import java.util.Map;

/** The kinds of random kernel. */
enum Family {
    /** Any Java that a kernel may use. */
    PLAIN,
    /** Iterations that share elements. */
    SHARING,
    /** Loops inside an iteration, of the kinds that schedules rearrange. */
    LOOPS,
    /** Ranges that may be given other axes. */
    SHAPES,
    /** As the plain ones, with handlers, recursion, collections, strings and captured objects that change. */
    ORDINARY;

    /** With its class's name. */
    Map.Entry<String, String> source(long seed) {
        return switch (this) {
            case PLAIN -> Map.entry(Generator.className(seed), Generator.source(seed, false));
            case ORDINARY -> Map.entry(Generator.className(seed), Generator.source(seed, true));
            case SHARING -> Map.entry(SharingGenerator.className(seed), SharingGenerator.source(seed));
            case SHAPES -> Map.entry(ShapeGenerator.className(seed), ShapeGenerator.source(seed));
            case LOOPS -> Map.entry(LoopGenerator.className(seed), LoopGenerator.source(seed));
        };
    }
}
