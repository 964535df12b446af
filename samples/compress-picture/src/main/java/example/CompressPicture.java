package example;

import dev.zonda.Device;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Locale;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** Compresses a picture much as JPEG does, and writes what is left of it as a PNG. Arguments: [INPUT [OUTPUT]]. */
public final class CompressPicture {
    /** Three samples for each must fit in an array. */
    private static final long MAX_PIXELS = 200_000_000;
    /** The two codecs add in different orders, so a few coefficients are rounded differently. */
    private static final double LEAST_AGREEMENT_DB = 45;

    private CompressPicture() {}

    public static void main(String[] arguments) {
        try {
            if (arguments.length > 2) {
                throw new IOException("Give a PNG or JPEG to read, and then a PNG to write; or neither");
            }
            File input = arguments.length > 0 ? new File(arguments[0]) : null;
            File output = new File(arguments.length > 1 ? arguments[1] : "build/compressed.png").getAbsoluteFile();
            if (input != null
                    && input.exists()
                    && output.exists()
                    && Files.isSameFile(input.toPath(), output.toPath())) {
                throw new IOException(output + " is the input, and would be lost");
            }
            compress(input == null ? draw() : read(input), output);
        } catch (IOException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }

    private static void compress(BufferedImage picture, File output) throws IOException {
        int width = picture.getWidth();
        int height = picture.getHeight();
        int[] pixels = pixelsOf(picture);
        int[] restored = new int[pixels.length];
        int[] plain = new int[pixels.length];
        Blocks blocks = new Blocks(width, height);
        Device device = Device.current();

        double kept = DeviceCodec.run(device, blocks, pixels, restored);
        double ownTime = bestMilliseconds(() -> DeviceCodec.run(device, blocks, pixels, restored));
        double plainTime = bestMilliseconds(() -> PlainCodec.run(blocks, pixels, plain));
        if (decibels(restored, plain) < LEAST_AGREEMENT_DB) {
            throw new IllegalStateException("The picture from " + device + " is not the one from plain Java");
        }

        BufferedImage result = new BufferedImage(width, height, BufferedImage.TYPE_INT_ARGB);
        result.setRGB(0, 0, width, height, restored, 0, width);
        Files.createDirectories(output.toPath().getParent());
        try (var file = Files.newOutputStream(output.toPath())) {
            ImageIO.write(result, "png", file);
        }
        System.out.printf(
                Locale.ROOT,
                "Device:  %s%nPicture: %d x %d, with %.1f%% of its coefficients kept%nError:   %.1f dB PSNR%n"
                        + "Time:    %.1f ms; plain Java on one thread takes %.1f ms%nWrote    %s%n",
                device,
                width,
                height,
                100 * kept,
                decibels(pixels, restored),
                ownTime,
                plainTime,
                output);
    }

    private static BufferedImage read(File file) throws IOException {
        BufferedImage picture;
        try {
            picture = ImageIO.read(file);
        } catch (IOException e) {
            throw new IOException(
                    "Cannot read " + file.getAbsolutePath() + ": "
                            + (file.exists() ? e.getMessage() : "there is no such file"),
                    e);
        }
        if (picture == null) {
            throw new IOException(file + " is not a PNG or a JPEG");
        }
        if ((picture.getWidth() + 7L) * (picture.getHeight() + 7L) > MAX_PIXELS) {
            throw new IOException(file + " has more than " + MAX_PIXELS + " pixels");
        }
        return picture;
    }

    /** Java takes grey levels to be linear, and {@code getRGB} would brighten them. */
    private static int[] pixelsOf(BufferedImage picture) {
        int width = picture.getWidth();
        int[] pixels = picture.getRGB(0, 0, width, picture.getHeight(), null, 0, width);
        if (picture.getColorModel().getNumColorComponents() == 1) {
            int largest = (1 << picture.getColorModel().getComponentSize(0)) - 1;
            for (int i = 0; i < pixels.length; i++) {
                pixels[i] = pixels[i] & 0xff000000
                        | picture.getRaster().getSample(i % width, i / width, 0) * 255 / largest * 0x010101;
            }
        }
        return pixels;
    }

    /** Ripples over a gradient. */
    private static BufferedImage draw() {
        BufferedImage picture = new BufferedImage(1920, 1080, BufferedImage.TYPE_INT_RGB);
        for (int y = 0; y < picture.getHeight(); y++) {
            for (int x = 0; x < picture.getWidth(); x++) {
                double squared = (x - 700.0) * (x - 700) + (y - 450.0) * (y - 450);
                int ripple = (int) (60 + 60 * Math.cos(squared / 4000));
                picture.setRGB(x, y, ripple + x / 15 << 16 | ripple + y / 9 << 8 | 250 - ripple);
            }
        }
        return picture;
    }

    private static double bestMilliseconds(Runnable work) {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 3; round++) {
            long began = System.nanoTime();
            work.run();
            best = Math.min(best, System.nanoTime() - began);
        }
        return best / 1e6;
    }

    /** The peak signal-to-noise ratio of one picture against another. */
    private static double decibels(int[] a, int[] b) {
        double squares = IntStream.range(0, 3 * a.length)
                .mapToDouble(i -> Math.pow((a[i / 3] >> i % 3 * 8 & 255) - (b[i / 3] >> i % 3 * 8 & 255), 2))
                .sum();
        return 10 * Math.log10(255.0 * 255 * 3 * a.length / squares);
    }
}
