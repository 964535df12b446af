package dev.zonda.kernel.random;

import java.awt.image.BufferedImage;
import java.util.Map;
import java.util.SplittableRandom;

/** Images of each type that a kernel may use. An iteration owns one row of {@link #out}. */
public final class Pictures {
    static final Topic TOPIC = new Topic(Map.of(Kind.INT, """
                    d.pictures.in.getRGB(<INT> & 7, <INDEX>)
                    d.pictures.out.getRGB(<INT> & 7, i)
                    d.pictures.in.getWidth()
                    """), """
            d.pictures.out.setRGB(<INT> & 7, i, <INT>);
            d.pictures.out.setRGB(<COUNTER>, i, d.pictures.in.getRGB(<COUNTER>, i));
            d.pictures.out.setRGB(i & 7, i, d.pictures.out.getRGB(<INT> & 7, i) ^ <INT>);
            """);

    private static final int WIDTH = 8;
    private static final int[] TYPES = {
        BufferedImage.TYPE_INT_RGB,
        BufferedImage.TYPE_INT_ARGB,
        BufferedImage.TYPE_INT_BGR,
        BufferedImage.TYPE_3BYTE_BGR,
        BufferedImage.TYPE_4BYTE_ABGR,
        BufferedImage.TYPE_BYTE_GRAY
    };

    public final BufferedImage in;
    public final BufferedImage out;
    /** What {@link #out} is, or is a part of. It shows a write that strays. */
    final BufferedImage whole;

    Pictures(SplittableRandom random, int count) {
        in = image(random, WIDTH, Math.max(Data.LEAST_LENGTH, count));
        int margin = random.nextInt(2);
        whole = image(random, WIDTH + 3 * margin, count + 2 * margin);
        out = margin == 0 ? whole : whole.getSubimage(2, 1, WIDTH, count);
    }

    private static BufferedImage image(SplittableRandom random, int width, int height) {
        BufferedImage image = new BufferedImage(width, height, TYPES[random.nextInt(TYPES.length)]);
        image.setRGB(0, 0, width, height, random.ints(width * height).toArray(), 0, width);
        return image;
    }
}
