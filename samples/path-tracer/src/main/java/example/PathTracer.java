package example;

import dev.zonda.Device;
import dev.zonda.Kernel2D;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** Renders a picture with ordinary objects, on a device and then in plain Java. Arguments: [FILE [WIDTH [SAMPLES]]]. */
public final class PathTracer {
    private PathTracer() {}

    public static void main(String[] arguments) throws IOException {
        File file = new File(arguments.length > 0 ? arguments[0] : "build/spheres.png").getAbsoluteFile();
        int width = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 640;
        int samples = arguments.length > 2 ? Integer.parseInt(arguments[2]) : 32;
        int height = Math.max(1, width * 9 / 16);
        Scene scene = new Scene();
        Camera camera = new Camera(new Vec3(0, 2, 9), new Vec3(0, -0.14f, -1).unit(), width, height, samples);
        int[] pixels = new int[width * height];
        Kernel2D render = (row, column) -> pixels[row * width + column] = camera.pixel(scene, row, column);

        Device device = Device.current();
        time("first run, with compiling", () -> device.forEach(height, width, render));
        time(device.toString(), () -> device.forEach(height, width, render));
        int[] rendered = pixels.clone();
        time(
                "parallel stream",
                () -> IntStream.range(0, pixels.length).parallel().forEach(i -> render.run(i / width, i % width)));
        if (!Arrays.equals(rendered, pixels)) {
            throw new AssertionError("The pictures differ at pixel " + Arrays.mismatch(rendered, pixels));
        }

        BufferedImage picture = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
        picture.setRGB(0, 0, width, height, rendered, 0, width);
        file.getParentFile().mkdirs();
        ImageIO.write(picture, "png", file);
        System.out.println("Both gave the same pixels. Wrote " + file);
    }

    private static void time(String what, Runnable action) {
        long start = System.nanoTime();
        action.run();
        System.out.printf("%8.1f ms  %s%n", (System.nanoTime() - start) / 1e6, what);
    }
}
