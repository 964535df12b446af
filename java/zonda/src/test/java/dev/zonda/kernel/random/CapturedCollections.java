package dev.zonda.kernel.random;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;

/** Lists, maps and sets that all iterations read, and a list for each to change. */
public final class CapturedCollections {
    static final Topic TOPIC = new Topic(
            Map.of(
                    Kind.INT, """
                    d.held.map.getOrDefault(<KEY>, <INT>).intValue()
                    d.held.sortedMap.getOrDefault(<KEY>, <INT>).intValue()
                    d.held.byWord.getOrDefault(d.words[<INT> & 15], -1).intValue()
                    d.held.list.get(Math.floorMod(<INT>, d.held.list.size())).intValue()
                    d.held.list.indexOf(<KEY>)
                    d.held.own.get(i).get(<INT> & 1).intValue()
                    """,
                    Kind.BOOLEAN, """
                    d.held.hashSet.contains(<KEY>)
                    d.held.treeSet.contains(<KEY>)
                    d.held.linkedSet.contains(<KEY>)
                    d.held.anySet.contains(<KEY>)
                    d.held.pairSet.contains(new Pair(0, <KEY>))
                    d.held.map.containsKey(<KEY>)
                    """,
                    Kind.BOX, """
                    d.held.treeSet.floor(<KEY>)
                    d.held.sortedMap.ceilingKey(<KEY>)
                    """),
            """
            for (int key : d.held.hashSet) bag.mix(key);
            for (int key : d.held.treeSet) if (key > <KEY>) bag.mix(key);
            for (int key : d.held.linkedSet) bag.mix(key);
            for (int key : d.held.anySet) bag.mix(key);
            for (int key : d.held.list) bag.mix(key);
            for (var entry : d.held.map.entrySet()) bag.mix(entry.getKey() ^ entry.getValue());
            for (int value : d.held.sortedMap.values()) bag.mix(value);
            bag.mix(d.held.hashSet.contains(<KEY>) ? 1 : 2);
            bag.mix(d.held.treeSet.contains(<KEY>) ? 1 : 2);
            bag.mix(d.held.linkedSet.contains(<KEY>) ? 1 : 2);
            d.held.own.get(i).add(<BOX>);
            d.held.own.get(i).set(<INT> & 1, <BOX>);
            """);

    /** What the keys are multiples of. One of its values puts them all in one bucket. */
    public final int spread;

    public final Map<Integer, Integer> map = new HashMap<>();
    public final NavigableMap<Integer, Integer> sortedMap;
    public final Map<String, Integer> byWord = new HashMap<>();
    public final Set<Integer> hashSet;
    public final NavigableSet<Integer> treeSet;
    public final Set<Integer> linkedSet = new LinkedHashSet<>();
    public final Set<Subject.Pair> pairSet = new LinkedHashSet<>();
    /** The classes of these two differ between launches. */
    public final Set<Integer> anySet;

    public final List<Integer> list;
    public final List<List<Integer>> own = new ArrayList<>();

    CapturedCollections(SplittableRandom random, int count, String[] words) {
        spread = random.nextBoolean() ? 3 : 65537;
        // With the least and the greatest, each key has a floor and a ceiling.
        linkedSet.addAll(List.of(31 * spread, 0));
        random.ints(random.nextInt(40), 0, 32).forEach(key -> linkedSet.add(key * spread));
        for (int key : linkedSet) {
            map.put(key, random.nextInt());
            pairSet.add(new Subject.Pair(0, key));
            byWord.put(words[random.nextInt(words.length)], key);
        }
        sortedMap = new TreeMap<>(map);
        hashSet = new HashSet<>(linkedSet);
        treeSet = new TreeSet<>(linkedSet);
        anySet = List.of(hashSet, treeSet, linkedSet, Set.copyOf(linkedSet)).get(random.nextInt(4));
        list = List.of(new ArrayList<>(linkedSet), new LinkedList<>(linkedSet), List.copyOf(linkedSet))
                .get(random.nextInt(3));
        for (int i = 0; i < count; i++) {
            own.add(new ArrayList<>(List.of(i, random.nextInt())));
        }
    }
}
