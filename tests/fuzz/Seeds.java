import java.io.IOException;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Kernels for the fuzzer to damage. */
final class Seeds {
    private Seeds() {}

    /** Copies the JDK's basic classes to the folder of this one, and the kernels from there to a second folder. */
    public static void main(String[] folders) throws IOException {
        for (String name : List.of("lang", "io", "lang/constant", "util/function")) {
            copy(Path.of(URI.create("jrt:/java.base/java/" + name)), "*.class", Path.of(folders[0]));
        }
        copy(Path.of(folders[0]), "Seeds$*Kernel.class", Path.of(folders[1]));
    }

    private static void copy(Path from, String pattern, Path to) throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(from, pattern)) {
            for (Path file : files) {
                Files.copy(file, to.resolve(file.getFileName().toString()), StandardCopyOption.REPLACE_EXISTING);
            }
        }
    }

    record Point(float x, long y) {
        Point plus(Point other) {
            return new Point(x + other.x, y + other.y);
        }
    }

    record NumbersKernel(int[] ints, long[] longs, float[] floats, double[] doubles, byte scale) {
        void run(int i) {
            long wide = longs[i] / scale << ints[i] ^ longs[i] % 7;
            float narrow = (float) Math.sqrt(floats[i]) % 3 + Math.max(wide, 2) - Float.intBitsToFloat(i);
            doubles[i] += narrow < doubles[i] ? Math.pow(narrow, -wide) : Math.fma(narrow, 2.5, (char) i);
            ints[i]++;
            longs[i] = (short) narrow + Long.numberOfLeadingZeros(wide) + Math.addExact(i, 1);
        }
    }

    record LoopsKernel(int[] in, float[][] out, int count) {
        void run(int i) {
            int[] recent = new int[4];
            rows:
            for (int row = 0; row < count; row++) {
                for (int k = 0; k < 3; k++) {
                    switch (in[row + k]) {
                        case 1, 2, 3 -> recent[k] += row;
                        case 1000 -> throw new IllegalStateException("found");
                        case 4 -> {
                            continue rows;
                        }
                        default -> out[row][i] = recent[row & 3];
                    }
                }
            }
        }
    }

    record ObjectsKernel(Point[] points, Point origin, float[] out) {
        void run(int i) {
            Point sum = i > 3 ? null : origin;
            for (Point point : points) {
                sum = sum == null ? point : sum.plus(point);
            }
            Object boxed = i % 2 == 0 ? sum : Integer.valueOf(i);
            IntUnaryOperator twice = value -> value + i;
            Point[][] grid = new Point[2][2];
            grid[1][i & 1] = sum;
            out[i] = boxed instanceof Point found ? found.x + grid[1][0].y : twice.applyAsInt((Integer) boxed);
        }
    }
}
