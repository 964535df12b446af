package dev.zonda.kernel.random;

import java.util.Map;

/** The JDK's collections, made by the iteration. */
final class LocalCollections {
    static final Topic LISTS = new Topic(
            "final List<Cell> cells = new ArrayList<>();\n",
            "for (Cell cell : bag.cells) bag.mix(cell.count);",
            Map.of(
                    Kind.INT, """
                    bag.cells.size()
                    bag.cells.indexOf(<CELL>)
                    """,
                    Kind.CELL,
                            "(bag.cells.isEmpty() ? <CELL> : bag.cells.get(Math.floorMod(<INT>, bag.cells.size())))"),
            """
            bag.cells.add(<CELL>);
            bag.cells.add(0, <CELL>);
            if (bag.cells.size() > 1) bag.cells.remove(<INT> & 1);
            bag.cells.removeIf(cell -> cell.count % 3 == 0);
            for (Cell cell : bag.cells) cell.next();
            """);

    static final Topic QUEUES = new Topic(
            """
            final ArrayDeque<Integer> deque = new ArrayDeque<>(2);
            final PriorityQueue<Integer> heap = new PriorityQueue<>(2);
            """,
            """
            for (int value : bag.deque) bag.mix(value);
            while (!bag.heap.isEmpty()) bag.mix(bag.heap.poll());
            """,
            Map.of(
                    Kind.INT, """
                    bag.deque.size()
                    (bag.deque.isEmpty() ? <INT> : bag.deque.pop())
                    (bag.deque.isEmpty() ? <INT> : bag.deque.pollLast())
                    (bag.heap.isEmpty() ? <INT> : bag.heap.poll())
                    """,
                    Kind.BOOLEAN, "bag.deque.contains(<INT>)",
                    Kind.BOX, "Objects.requireNonNullElse(bag.heap.peek(), <BOX>)"),
            """
            bag.deque.push(<INT>);
            bag.deque.addLast(<BOX>);
            for (int turn = <INT> & 7; turn > 0; turn--) bag.deque.offer(turn);
            try { bag.mix(bag.deque.removeFirst()); } catch (NoSuchElementException empty) { bag.mix(3); }
            { var stack = new ArrayDeque<Cell>(); stack.push(<CELL>); stack.add(<CELL>); bag.mix(stack.pop().next()); }
            bag.heap.add(<INT>);
            for (int value : <INTS>) bag.heap.offer(value);
            """);

    /** Their keys are too close for nine to share a bucket. */
    static final Topic MAPS = new Topic(
            """
            final Map<Integer, Integer> counts = new HashMap<>();
            final TreeSet<Integer> seen = new TreeSet<>();
            """,
            """
            for (var entry : bag.counts.entrySet()) bag.mix(entry.getKey() * 7 + entry.getValue());
            for (int key : bag.seen) bag.mix(key);
            """,
            Map.of(
                    Kind.INT, "bag.counts.getOrDefault(<INT> & 63, <INT>).intValue()",
                    Kind.BOOLEAN, "bag.seen.contains(<INT> & 15)"),
            """
            bag.counts.put(<INT> & 63, <INT>);
            bag.counts.merge(<INT> & 63, 1, Integer::sum);
            bag.counts.remove(<INT> & 63);
            bag.seen.add(<INT> & 15);
            bag.seen.remove(<INT> & 15);
            """);

    private LocalCollections() {}
}
