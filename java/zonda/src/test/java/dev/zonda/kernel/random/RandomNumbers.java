package dev.zonda.kernel.random;

import java.util.Map;

/** A seed fixes the numbers. Of those with none, only what is certain is used, or all but certain. */
final class RandomNumbers {
    /** It needs {@code StrictMath.log}, which older JDKs have only as native code. */
    static final String GAUSSIAN = Runtime.version().feature() >= 21 ? "nextGaussian" : "nextDouble";

    static final Topic TOPIC = new Topic(
            "Random dice = new Random(42);\n",
            "bag.mix(bag.dice.nextInt());",
            Map.of(
                    Kind.INT, """
                    bag.dice.nextInt()
                    bag.dice.nextInt(1 + (<INT> >>> 1))
                    bag.dice.nextInt(-3, <SHORT> & 255)
                    new Random(<LONG>).nextInt(10)
                    new SplittableRandom(<LONG>).nextInt(1 + d.small)
                    (ThreadLocalRandom.current().nextInt(8, 16) >> 3)
                    """,
                    Kind.LONG, """
                    bag.dice.nextLong()
                    new SplittableRandom(<LONG>).split().nextLong()
                    """,
                    Kind.FLOAT, "bag.dice.nextFloat()",
                    Kind.DOUBLE, """
                    bag.dice.nextDouble()
                    bag.dice.#()
                    Math.floor(Math.random())
                    """.replace("#", GAUSSIAN),
                    Kind.BOOLEAN, """
                    bag.dice.nextBoolean()
                    (ThreadLocalRandom.current().nextFloat() < 1)
                    (ThreadLocalRandom.current().nextLong() == ThreadLocalRandom.current().nextLong())
                    """),
            """
            bag.dice = new Random(<LONG>);
            bag.dice.setSeed(<LONG>);
            bag.mix(Double.doubleToLongBits(new Random(<LONG>).#()));
            { byte[] noise = new byte[<INT> & 7]; bag.dice.nextBytes(noise); bag.mix(Arrays.hashCode(noise)); }
            { double share = Math.random(); bag.mix(share >= 0 && share < 1 ? 1 : 2); }
            """.replace("#", GAUSSIAN));

    private RandomNumbers() {}
}
