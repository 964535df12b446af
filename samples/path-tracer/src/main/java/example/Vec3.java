package example;

import dev.zonda.FloatMath;

/** A point, a direction or a colour. */
record Vec3(float x, float y, float z) {
    static final Vec3 BLACK = new Vec3(0, 0, 0);
    static final Vec3 WHITE = new Vec3(1, 1, 1);

    Vec3 plus(Vec3 other) {
        return new Vec3(x + other.x, y + other.y, z + other.z);
    }

    Vec3 minus(Vec3 other) {
        return plus(other.times(-1));
    }

    Vec3 times(float factor) {
        return new Vec3(x * factor, y * factor, z * factor);
    }

    Vec3 times(Vec3 other) {
        return new Vec3(x * other.x, y * other.y, z * other.z);
    }

    float dot(Vec3 other) {
        return x * other.x + y * other.y + z * other.z;
    }

    Vec3 cross(Vec3 other) {
        return new Vec3(y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x);
    }

    Vec3 unit() {
        return times(FloatMath.rsqrt(dot(this)));
    }

    Vec3 reflect(Vec3 normal) {
        return minus(normal.times(2 * dot(normal)));
    }
}
