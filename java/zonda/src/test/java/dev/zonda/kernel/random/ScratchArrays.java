package dev.zonda.kernel.random;

import java.util.Map;

/** Arrays whose length is known only at the launch or in the kernel. */
final class ScratchArrays {
    static final Topic TOPIC = new Topic(
            "long[] longs = new long[1];\n",
            "bag.mix(Arrays.hashCode(bag.longs));",
            Map.of(
                    Kind.INT, """
                    <INTS>.length
                    Arrays.hashCode(<INTS>)
                    Arrays.binarySearch(<INTS>, <INT>)
                    """,
                    Kind.LONG, "bag.longs[<INT> & bag.longs.length - 1]",
                    Kind.BOOLEAN, "Arrays.equals(<INTS>, <INTS>)",
                    Kind.INTS, """
                    (new int[8 + (<INT> & 7)])
                    Arrays.copyOf(<INTS>, 8 + d.small)
                    Arrays.copyOfRange(d.ints, i & 31, 40 + (<INT> & 7))
                    """),
            """
            Arrays.sort(<INTS>);
            Arrays.sort(<FLOATS>);
            Arrays.sort(bag.longs);
            { int[] copy = <INTS>.clone(); Arrays.sort(copy); bag.mix(Arrays.hashCode(copy)); }
            { double[] part = Arrays.copyOf(d.doubles, i & 31); Arrays.sort(part); bag.mix(Arrays.hashCode(part)); }
            { Integer[] boxes = {<BOX>, i, <BOX>}; Arrays.sort(boxes, (a, b) -> b.compareTo(a)); bag.mix(boxes[0]); }
            { int[][] grid = new int[2 + (i & 1)][1 + d.small]; grid[1][0] = <INT>; bag.mix(grid[<INT> & 1][0]); }
            bag.longs = Arrays.copyOf(bag.longs, 1 + (<INT> & 7));
            bag.longs[<INT> & bag.longs.length - 1] = <LONG>;
            """);

    private ScratchArrays() {}
}
