package dev.zonda.benchmarks;

import dev.zonda.Device;
import dev.zonda.FloatTensor;

/** Random numbers that the peers compute in the same way, so that no data has to pass between them. */
public final class Data {
    private Data() {}

    /** 24 bits. */
    public static int scramble(int seed, int i) {
        int h = (i + seed * 0x632be5ab) * 0x9e3779b9;
        h = (h ^ h >>> 16) * 0x85ebca6b;
        h = (h ^ h >>> 13) * 0xc2b2ae35;
        return (h ^ h >>> 16) >>> 8;
    }

    public static FloatTensor random(Device device, int n, int seed, float from, float span) {
        FloatTensor values = FloatTensor.zeros(device, n);
        device.forEach(n, i -> values.set(i, from + scramble(seed, i) * (span * 0x1p-24f)));
        return values;
    }

    /** From -1 to 1. Sums of these have no common mean, which would hide a wrong term. */
    public static FloatTensor signed(Device device, int seed, int... shape) {
        int n = 1;
        for (int length : shape) {
            n = Math.multiplyExact(n, length);
        }
        return random(device, n, seed, -1, 2).reshape(shape);
    }
}
