package dev.zonda.levelzero;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;

/** A Level Zero structure, read by the names that its fields have in the headers. */
final class Fields {
    private final Map<String, ByteBuffer> values = new HashMap<>();

    private Fields(ByteBuffer encoded) {
        for (int count = encoded.get(); count > 0; count--) {
            values.put(StandardCharsets.UTF_8.decode(next(encoded)).toString(), next(encoded));
        }
    }

    static List<Fields> all(byte[] encoded) {
        ByteBuffer rest = ByteBuffer.wrap(encoded).order(ByteOrder.LITTLE_ENDIAN);
        List<Fields> all = new ArrayList<>();
        while (rest.hasRemaining()) {
            all.add(new Fields(rest));
        }
        return all;
    }

    static Fields one(byte[] encoded) {
        return all(encoded).get(0);
    }

    /** The constants whose ordinals are the set bits. */
    static <E extends Enum<E>> Set<E> flags(int bits, Class<E> type) {
        Set<E> flags = EnumSet.allOf(type);
        flags.removeIf(flag -> (bits >>> flag.ordinal() & 1) == 0);
        return Collections.unmodifiableSet(flags);
    }

    private static ByteBuffer next(ByteBuffer rest) {
        byte[] part = new byte[rest.getShort()];
        rest.get(part);
        return ByteBuffer.wrap(part).order(ByteOrder.LITTLE_ENDIAN);
    }

    int bits(String name) {
        return values.get(name).getInt(0);
    }

    /** A count or a limit. One that exceeds an int is as good as the largest int. */
    int count(String name) {
        return (int) Math.min(Integer.toUnsignedLong(bits(name)), Integer.MAX_VALUE);
    }

    long size(String name) {
        return values.get(name).getLong(0);
    }

    List<Integer> counts(String name, int length) {
        return IntStream.range(0, length)
                .mapToObj(i -> values.get(name).getInt(i * Integer.BYTES))
                .toList();
    }

    /** The three fields that end in X, Y and Z. */
    List<Integer> axes(String stem) {
        return List.of(count(stem + "X"), count(stem + "Y"), count(stem + "Z"));
    }

    <E extends Enum<E>> Set<E> flags(String name, Class<E> type) {
        return flags(bits(name), type);
    }

    String text(String name) {
        return new String(values.get(name).array(), StandardCharsets.UTF_8).split("\0", 2)[0];
    }

    UUID uuid(String name) {
        ByteBuffer bytes = ByteBuffer.wrap(values.get(name).array());
        return new UUID(bytes.getLong(), bytes.getLong());
    }
}
