package dev.zonda.internal.kernel;

/** Stands in for the pixels of a {@code BufferedImage}, which this class cannot name since it needs no desktop. */
final class Images {
    private static final int INT_RGB = 1;
    private static final int INT_ARGB = 2;
    private static final int INT_BGR = 4;
    private static final int BYTES_BGR = 5;
    private static final int BYTES_ABGR = 6;
    private static final int BYTE_GRAY = 10;
    private static final int OPAQUE = 0xFF000000;
    private static final String UNSUPPORTED =
            "A kernel can get and set pixels only in an image of type INT_RGB, INT_ARGB,"
                    + " INT_BGR, 3BYTE_BGR, 4BYTE_ABGR or BYTE_GRAY";

    /** Grey is stored as linear light. These tables go from that to sRGB, and from sRGB to it in sixteen bits. */
    private static final int[] ENCODED = new int[256];

    private static final int[] LINEAR = new int[256];

    static {
        for (int level = 0; level < 256; level++) {
            float x = level / 255f;
            ENCODED[level] =
                    Math.round(255 * (x <= 0.0031308f ? x * 12.92f : 1.055f * (float) Math.pow(x, 1 / 2.4) - 0.055f));
            LINEAR[level] =
                    Math.round(65535 * (x <= 0.04045f ? x / 12.92f : (float) Math.pow((x + 0.055f) / 1.055f, 2.4)));
        }
    }

    private Images() {}

    static int getRGB(Object image, int x, int y) {
        Object raster = Intrinsics.objectField(image, "raster");
        Object data = Intrinsics.objectField(raster, "data");
        int type = number(image, "imageType");
        if (data instanceof int[] pixels && (type == INT_RGB || type == INT_ARGB || type == INT_BGR)) {
            int pixel = pixels[pixelAt(raster, x, y) + band(raster, 0)];
            return type == INT_ARGB ? pixel : OPAQUE | (type == INT_RGB ? pixel : Integer.reverseBytes(pixel) >>> 8);
        }
        if (data instanceof byte[] bytes && (type == BYTES_BGR || type == BYTES_ABGR || type == BYTE_GRAY)) {
            int at = pixelAt(raster, x, y);
            int first = bytes[at + band(raster, 0)] & 0xFF;
            if (type == BYTE_GRAY) {
                return OPAQUE | ENCODED[first] * 0x010101;
            }
            int alpha = type == BYTES_ABGR ? bytes[at + band(raster, 3)] << 24 : OPAQUE;
            return alpha | first << 16 | (bytes[at + band(raster, 1)] & 0xFF) << 8 | bytes[at + band(raster, 2)] & 0xFF;
        }
        return Intrinsics.giveUp(UNSUPPORTED);
    }

    static void setRGB(Object image, int x, int y, int rgb) {
        Object raster = Intrinsics.objectField(image, "raster");
        Object data = Intrinsics.objectField(raster, "data");
        int type = number(image, "imageType");
        if (data instanceof int[] pixels && (type == INT_RGB || type == INT_ARGB || type == INT_BGR)) {
            int opaque = type == INT_BGR ? Integer.reverseBytes(rgb) >>> 8 : rgb & ~OPAQUE;
            pixels[pixelAt(raster, x, y) + band(raster, 0)] = type == INT_ARGB ? rgb : opaque;
        } else if (data instanceof byte[] bytes && (type == BYTES_BGR || type == BYTES_ABGR || type == BYTE_GRAY)) {
            int at = pixelAt(raster, x, y);
            bytes[at + band(raster, 0)] = (byte) (type == BYTE_GRAY ? gray(rgb) : rgb >> 16);
            if (type != BYTE_GRAY) {
                bytes[at + band(raster, 1)] = (byte) (rgb >> 8);
                bytes[at + band(raster, 2)] = (byte) rgb;
            }
            if (type == BYTES_ABGR) {
                bytes[at + band(raster, 3)] = (byte) (rgb >> 24);
            }
        } else {
            Intrinsics.giveUp(UNSUPPORTED);
        }
        // This tells Java 2D that its copies of the image are out of date.
        Intrinsics.setField(Intrinsics.objectField(raster, "theTrackable"), "theTracker", null);
    }

    private static int gray(int rgb) {
        float light =
                0.2125f * LINEAR[rgb >> 16 & 0xFF] + 0.7154f * LINEAR[rgb >> 8 & 0xFF] + 0.0721f * LINEAR[rgb & 0xFF];
        return (int) (light / 65535 * 255 + 0.5f);
    }

    private static int pixelAt(Object raster, int x, int y) {
        if (x < 0 || y < 0 || x >= number(raster, "width") || y >= number(raster, "height")) {
            throw new ArrayIndexOutOfBoundsException("Coordinate out of bounds!");
        }
        return y * number(raster, "scanlineStride") + x * number(raster, "pixelStride");
    }

    private static int band(Object raster, int band) {
        return ((int[]) Intrinsics.objectField(raster, "dataOffsets"))[band];
    }

    private static int number(Object owner, String field) {
        return (int) Intrinsics.field(owner, field);
    }
}
