package example;

/** A small random generator. Each pixel makes its own. */
final class Dice {
    private int state;

    Dice(int seed) {
        state = seed * 0x9E3779B9;
    }

    /** From 0 up to 1. */
    float roll() {
        state = state * 747796405 + 1013904223;
        int mixed = (state >>> (state >>> 28) + 4 ^ state) * 277803737;
        return ((mixed >>> 22 ^ mixed) >>> 8) * 0x1p-24f;
    }

    Vec3 direction() {
        while (true) {
            Vec3 point = new Vec3(2 * roll() - 1, 2 * roll() - 1, 2 * roll() - 1);
            float squared = point.dot(point);
            if (squared > 1e-6f && squared <= 1) {
                return point.unit();
            }
        }
    }
}
