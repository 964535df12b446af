package dev.zonda.kernel.random;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The ordinary family's first seeds have all that it is meant to cover. This reads only their text. */
class OrdinaryCoverageTest {
    private static final List<String> SOURCES = LongStream.range(0, 500)
            .mapToObj(seed -> Family.ORDINARY.source(seed).getValue())
            .toList();

    /** Apart from the templates, so that dropping one of those is noticed. */
    private static final String CONSTRUCTS = """
            try {|} catch (|} finally {|throw e
            d.cells[i].count +=|d.cells[i] = |d.pairOut[i * 4] = |d.boxOut[i * 4] = |d.rows[i] = |(d.rows[i] ==
            total +=|if (i == 0) pair = |d.hits +=
            d.nodes.tree|d.nodes.chain|at != d.nodes.ring|.next = |Tree.with(
            held.map.get|held.sortedMap|held.list|hashSet.contains|treeSet.contains|linkedSet.contains|: d.held.hashSet
            bag.cells.add|bag.deque.push|bag.deque.pop|bag.heap.add|bag.counts.put|bag.seen.add
            new int[8 + (|.clone()|Arrays.sort(|Arrays.copyOf(
            .length()|.charAt(|].equals(|].hashCode()|].compareTo(|.startsWith(|].indexOf(|].contains(
            case "Aa":|"\\u4e16
            new Random(|dice.nextInt())|dice.nextInt(1|dice.nextLong|dice.nextFloat|dice.nextDouble|dice.nextBoolean
            ThreadLocalRandom.current()|Math.random()
            in.getInt(|out.putLong(|buffers.ints.get(|buffers.ints.put(|wrapped.put(|bag.bytes.order(
            .getRGB(|.setRGB(
            """;

    private static List<String> missing(Stream<String> templates) {
        String text = String.join("", SOURCES);
        return templates
                .filter(template -> !pattern(template).matcher(text).find())
                .toList();
    }

    /** A hole stands for any text in a line. */
    private static Pattern pattern(String template) {
        return Pattern.compile(Stream.of(template.split("<[A-Z]+>"))
                .filter(part -> !part.isEmpty())
                .map(Pattern::quote)
                .collect(Collectors.joining(".+?")));
    }

    private static boolean calls(String source, String caller, String called) {
        return Pattern.compile("(?s)static \\S+ " + caller + "\\(((?!\n    }).)*+")
                .matcher(source)
                .results()
                .anyMatch(method -> method.group().contains(called + "(d, i"));
    }

    @Test
    void eachConstructIsWritten() {
        assertEquals(List.of(), missing(Stream.of(CONSTRUCTS.split("[|\n]"))));
    }

    @Test
    void eachTemplateIsWritten() {
        Stream<String> templates = Ordinary.TOPICS.stream()
                .flatMap(topic -> Stream.concat(topic.expressions().values().stream(), Stream.of(topic.statements())))
                .flatMap(String::lines);
        assertEquals(List.of(), missing(templates));
    }

    @Test
    void recursionIsDirectAndMutual() {
        List<String> reached = SOURCES.stream()
                .filter(source -> calls(source, "main", "helper0"))
                .toList();
        assertTrue(reached.stream().anyMatch(source -> calls(source, "helper0", "helper0")));
        assertTrue(reached.stream()
                .anyMatch(source -> calls(source, "helper0", "helper1") && calls(source, "helper1", "helper0")));
    }

    @Test
    void theDataHaveKeysThatCollideAndEachTypeOfImage() {
        List<Data> data = LongStream.range(0, 50).mapToObj(Data::new).toList();
        // With more keys than this, a bucket becomes a tree.
        assertTrue(data.stream().anyMatch(it -> it.held.spread == 65537 && it.held.hashSet.size() > 11));
        assertEquals(
                6, data.stream().map(it -> it.pictures.out.getType()).distinct().count());
    }
}
