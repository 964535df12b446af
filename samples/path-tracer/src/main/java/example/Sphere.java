package example;

import dev.zonda.FloatMath;

record Sphere(Vec3 centre, float radius, Material material) {
    /** Keeps a ray from meeting the surface that it has just left. */
    private static final float NEAR = 2e-3f;

    /** How far the ray goes before it meets this, or infinity. */
    float distance(Ray ray) {
        Vec3 toCentre = centre.minus(ray.origin());
        float along = toCentre.dot(ray.direction());
        float squared = along * along - toCentre.dot(toCentre) + radius * radius;
        if (squared < 0) {
            return Float.POSITIVE_INFINITY;
        }
        float half = FloatMath.sqrt(squared);
        return along - half > NEAR ? along - half : along + half > NEAR ? along + half : Float.POSITIVE_INFINITY;
    }

    Vec3 normal(Vec3 point) {
        return point.minus(centre).unit();
    }
}
