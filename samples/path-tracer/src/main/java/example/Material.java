package example;

import dev.zonda.FloatMath;

/** What a surface does to light. */
interface Material {
    Vec3 colour();

    /** The direction in which a ray goes on. The normal points out of the object. */
    Vec3 scatter(Vec3 incoming, Vec3 normal, Dice dice);

    record Matte(Vec3 colour) implements Material {
        @Override
        public Vec3 scatter(Vec3 incoming, Vec3 normal, Dice dice) {
            return normal.plus(dice.direction().times(0.999f));
        }
    }

    record Metal(Vec3 colour, float roughness) implements Material {
        @Override
        public Vec3 scatter(Vec3 incoming, Vec3 normal, Dice dice) {
            return incoming.reflect(normal).plus(dice.direction().times(roughness));
        }
    }

    record Glass(float index) implements Material {
        @Override
        public Vec3 colour() {
            return Vec3.WHITE;
        }

        @Override
        public Vec3 scatter(Vec3 incoming, Vec3 normal, Dice dice) {
            boolean entering = incoming.dot(normal) < 0;
            Vec3 facing = entering ? normal : normal.times(-1);
            float ratio = entering ? 1 / index : index;
            float cosine = -incoming.dot(facing);
            float squared = 1 - ratio * ratio * (1 - cosine * cosine);
            if (squared < 0 || dice.roll() < reflectance(cosine)) {
                return incoming.reflect(facing);
            }
            return incoming.times(ratio).plus(facing.times(ratio * cosine - FloatMath.sqrt(squared)));
        }

        /** Schlick's approximation. */
        private float reflectance(float cosine) {
            float root = (1 - index) / (1 + index);
            float grazing = 1 - cosine;
            return root * root + (1 - root * root) * grazing * grazing * grazing * grazing * grazing;
        }
    }
}
