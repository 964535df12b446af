package dev.zonda.kernel.random;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** What only {@link Family#ORDINARY} has. Each of its methods has the iteration's {@code bag} and some {@code fuel}. */
final class Ordinary {
    static final List<Topic> TOPICS = List.of(
            Stores.TOPIC,
            Statics.TOPIC,
            Nodes.TOPIC,
            CapturedCollections.TOPIC,
            LocalCollections.LISTS,
            LocalCollections.QUEUES,
            LocalCollections.MAPS,
            ScratchArrays.TOPIC,
            Texts.TOPIC,
            RandomNumbers.TOPIC,
            Buffers.TOPIC,
            Pictures.TOPIC);

    static final List<String> CAUGHT = List.of(
            "ArithmeticException",
            "IndexOutOfBoundsException",
            "NullPointerException | IllegalStateException",
            "RuntimeException");

    private static final String BAG = """
                static final class Bag {
                    long sum;
            %s
                    void mix(long value) {
                        sum = sum * 31 + value;
                    }
                }
            """;

    private Ordinary() {}

    /** A kernel has only a few, so that it uses each several times and still compiles soon. */
    static List<Topic> choose(SplittableRandom random) {
        List<Topic> rest = new ArrayList<>(TOPICS);
        List<Topic> chosen = new ArrayList<>();
        for (int count = random.nextInt(2, 5); count > 0; count--) {
            chosen.add(rest.remove(random.nextInt(rest.size())));
        }
        return chosen;
    }

    /** What the generated class declares for these. */
    static String members(List<Topic> topics) {
        String fields = String.join("", topics.stream().map(Topic::bag).toList());
        return Statics.FIELDS.indent(4) + BAG.formatted(fields.indent(8));
    }
}
