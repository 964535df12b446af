package example;

import dev.zonda.FloatMath;

record Camera(Vec3 eye, Vec3 forward, int width, int height, int samples) {
    private static final float FIELD_OF_VIEW = 0.9f;

    /** One pixel, as 0xRRGGBB. */
    int pixel(Scene scene, int row, int column) {
        Vec3 right = forward.cross(new Vec3(0, 1, 0)).unit().times(FIELD_OF_VIEW / width);
        Vec3 down = forward.cross(right);
        Dice dice = new Dice(row * width + column);
        Vec3 sum = Vec3.BLACK;
        for (int sample = 0; sample < samples; sample++) {
            Vec3 through = forward.plus(right.times(column + dice.roll() - width / 2f))
                    .plus(down.times(row + dice.roll() - height / 2f));
            sum = sum.plus(scene.trace(new Ray(eye, through.unit()), dice));
        }
        return level(sum.x()) << 16 | level(sum.y()) << 8 | level(sum.z());
    }

    private int level(float sum) {
        return Math.min(255, (int) (256 * FloatMath.sqrt(sum / samples)));
    }
}
