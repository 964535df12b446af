package example;

import java.util.ArrayList;
import java.util.List;

/** Spheres under a sky. */
final class Scene {
    private static final int BOUNCES = 12;
    private static final Vec3 ZENITH = new Vec3(0.45f, 0.65f, 1);

    private final Sphere[] spheres;

    Scene() {
        List<Sphere> all = new ArrayList<>(List.of(
                new Sphere(new Vec3(0, -100, 0), 100, new Material.Matte(new Vec3(0.5f, 0.5f, 0.5f))),
                new Sphere(new Vec3(-2.1f, 0.98f, 0), 1, new Material.Matte(new Vec3(0.7f, 0.2f, 0.15f))),
                new Sphere(new Vec3(0, 1, 0), 1, new Material.Glass(1.5f)),
                new Sphere(new Vec3(2.1f, 0.98f, 0), 1, new Material.Metal(new Vec3(0.8f, 0.7f, 0.5f), 0.02f))));
        Dice dice = new Dice(1);
        for (int i = 0; i < 12; i++) {
            Vec3 colour = new Vec3(dice.roll(), dice.roll(), dice.roll());
            Material material = i % 3 == 0 ? new Material.Metal(colour, 0.2f) : new Material.Matte(colour);
            all.add(new Sphere(new Vec3(0.6f * i - 3.3f, 0.19f, 1.4f + i % 2 + 0.4f * dice.roll()), 0.24f, material));
        }
        spheres = all.toArray(new Sphere[0]);
    }

    /** The light that comes back along a ray. */
    Vec3 trace(Ray start, Dice dice) {
        Ray ray = start;
        Vec3 filter = Vec3.WHITE;
        for (int bounce = 0; bounce < BOUNCES; bounce++) {
            Sphere nearest = null;
            float distance = Float.POSITIVE_INFINITY;
            for (Sphere sphere : spheres) {
                float its = sphere.distance(ray);
                if (its < distance) {
                    nearest = sphere;
                    distance = its;
                }
            }
            if (nearest == null) {
                float height = Math.max(0, ray.direction().y());
                return filter.times(Vec3.WHITE.times(1 - height).plus(ZENITH.times(height)));
            }
            Vec3 point = ray.at(distance);
            Vec3 onward = nearest.material().scatter(ray.direction(), nearest.normal(point), dice);
            filter = filter.times(nearest.material().colour());
            ray = new Ray(point, onward.unit());
        }
        return Vec3.BLACK;
    }
}
