package dev.zonda.internal.kernel;

import java.util.concurrent.ThreadLocalRandom;

/** Stands in for the random numbers that a thread has of its own. In a kernel, an iteration has. */
final class Randoms {
    private Randoms() {}

    static double random() {
        return ThreadLocalRandom.current().nextDouble();
    }

    static long nextSeed(Object generator) {
        return Intrinsics.nextSeed();
    }

    /** Stands in for {@code Random}. */
    static final class Seeded {
        private Seeded() {}

        static long seedUniquifier() {
            Intrinsics.refuse("a Random needs a seed", "give it one, or use ThreadLocalRandom");
            return 0;
        }
    }

    /** The JDK's own keeps every second number in a field that all threads share, or needs {@code StrictMath}. */
    static double nextGaussian(Object generator) {
        return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    }
}
