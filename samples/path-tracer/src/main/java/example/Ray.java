package example;

/** Its direction has length 1. */
record Ray(Vec3 origin, Vec3 direction) {
    Vec3 at(float distance) {
        return origin.plus(direction.times(distance));
    }
}
