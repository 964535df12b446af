package example;

/**
 * A picture as a matrix: a row for each block of 8 by 8 pixels in each of three channels. Kernels and plain Java both
 * call these methods.
 */
record Blocks(int width, int height) {
    static final int SIDE = 8;
    static final int AREA = SIDE * SIDE;

    int rows() {
        return 3 * across() * ((height + SIDE - 1) / SIDE);
    }

    /** Brightness or a colour difference. Past the picture's edge, the edge is repeated. */
    float sample(int[] pixels, int row, int column) {
        int x = Math.min(row / 3 % across() * SIDE + column % SIDE, width - 1);
        int y = Math.min(row / 3 / across() * SIDE + column / SIDE, height - 1);
        int pixel = pixels[y * width + x];
        float red = pixel >> 16 & 255;
        float blue = pixel & 255;
        float luma = 0.299f * red + 0.587f * (pixel >> 8 & 255) + 0.114f * blue;
        return switch (row % 3) {
            case 0 -> luma - 128;
            case 1 -> (blue - luma) / 1.772f;
            default -> (red - luma) / 1.402f;
        };
    }

    /** The flat index of a pixel's brightness. Its colour differences are in the next two rows. */
    int indexOf(int y, int x) {
        return 3 * (y / SIDE * across() + x / SIDE) * AREA + y % SIDE * SIDE + x % SIDE;
    }

    /** With the alpha of {@code original}. */
    static int pixel(int original, float brightness, float blueness, float redness) {
        float luma = brightness + 128;
        float red = luma + 1.402f * redness;
        float blue = luma + 1.772f * blueness;
        float green = (luma - 0.299f * red - 0.114f * blue) / 0.587f;
        return original & 0xff000000 | level(red) << 16 | level(green) << 8 | level(blue);
    }

    /** Rounds a coefficient. Fine detail and colour get coarser steps, since the eye misses them less. */
    static float quantize(float coefficient, int row, int column) {
        float step = (row % 3 == 0 ? 6 : 10) * (1 + 0.5f * (column / SIDE + column % SIDE));
        return Math.round(coefficient / step) * step;
    }

    /** The cosine transform of a block, as a matrix whose columns are its 64 orthonormal waves. */
    static float[] basis() {
        float[] basis = new float[AREA * AREA];
        for (int pixel = 0; pixel < AREA; pixel++) {
            for (int wave = 0; wave < AREA; wave++) {
                basis[pixel * AREA + wave] =
                        (float) (cosine(pixel / SIDE, wave / SIDE) * cosine(pixel % SIDE, wave % SIDE));
            }
        }
        return basis;
    }

    private static double cosine(int place, int frequency) {
        return Math.sqrt((frequency == 0 ? 1.0 : 2.0) / SIDE) * Math.cos((place + 0.5) * frequency * Math.PI / SIDE);
    }

    private static int level(float value) {
        return Math.max(0, Math.min(255, Math.round(value)));
    }

    private int across() {
        return (width + SIDE - 1) / SIDE;
    }
}
