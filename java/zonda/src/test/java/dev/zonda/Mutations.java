package dev.zonda;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;

/** Damages files for the tests of their readers. {@code -Dzonda.test.mutations} asks for more. */
final class Mutations {
    static final int COUNT = Integer.getInteger("zonda.test.mutations", 300);

    private static final byte[] TELLING = "0123456789-.e,:[]{}\"\\%\n ".getBytes(StandardCharsets.US_ASCII);

    private Mutations() {}

    static byte[] of(byte[] original, Random random) {
        byte[] bytes =
                Arrays.copyOf(original, random.nextInt(8) == 0 ? 1 + random.nextInt(original.length) : original.length);
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            bytes[random.nextInt(bytes.length)] =
                    random.nextBoolean() ? TELLING[random.nextInt(TELLING.length)] : (byte) random.nextInt();
        }
        return bytes;
    }
}
