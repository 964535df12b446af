package dev.zonda.internal.algorithms;

import dev.zonda.IntTensor;

/** The order of Jacobi's rotations: rounds in which every index has one partner, until each pair has met. */
final class Tournament {
    /** Rounding errors are reached in about ten. */
    private static final int MAX_SWEEPS = 100;

    private Tournament() {}

    /** The indices go up to an even number, so with an odd n, one pair of each round has the index n and rests. */
    static int pairs(int n) {
        return (n + 1) / 2;
    }

    static int rounds(int n) {
        return 2 * pairs(n) - 1;
    }

    /** It is always below n. */
    static int first(int n, int round, int pair) {
        return round + pair < rounds(n) ? round + pair : round + pair - rounds(n);
    }

    static int second(int n, int round, int pair) {
        return pair == 0 ? rounds(n) : round >= pair ? round - pair : round - pair + rounds(n);
    }

    /** Runs the script's steps, which are one sweep, until one leaves the flag at 0. */
    static void converge(Script script, IntTensor rotated) {
        Runnable sweep = script.takeSteps();
        for (int done = 0; done < MAX_SWEEPS; done++) {
            rotated.set(0, 0);
            sweep.run();
            if (rotated.get(0) == 0) {
                return;
            }
        }
        throw new ArithmeticException("Jacobi's method did not converge in " + MAX_SWEEPS + " sweeps");
    }
}
