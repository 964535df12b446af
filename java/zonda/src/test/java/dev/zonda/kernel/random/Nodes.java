package dev.zonda.kernel.random;

import dev.zonda.kernel.random.Subject.Chain;
import dev.zonda.kernel.random.Subject.Node;
import dev.zonda.kernel.random.Subject.Pair;
import dev.zonda.kernel.random.Subject.Tree;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;

/** Trees, linked nodes and cycles. An expression of a node gives only the iteration's own, which it may change. */
public final class Nodes {
    static final Topic TOPIC = new Topic(
            """
            Chain chain = new Chain(ORIGIN, null);
            Tree tree = new Tree(null, 7, null);
            """,
            """
            for (Chain link = bag.chain; link != null; link = link.next()) bag.mix(link.pair() == null ? 1 : 2);
            bag.mix(Tree.fold(bag.tree));
            """,
            Map.of(
                    Kind.INT, """
                    <NODE>.value
                    d.nodes.ring.skip(<INT> & 15).value
                    d.nodes.chain.skip(<INT> & 15).pair().y()
                    d.nodes.tree.depthOf(<INT> & 63)
                    bag.tree.depthOf(<INT> & 63)
                    Tree.fold(d.nodes.tree)
                    """,
                    Kind.BOOLEAN, """
                    (<NODE> == <NODE>)
                    (d.nodes.ring.skip(<INT> & 7) == d.nodes.ring)
                    """,
                    Kind.PAIR, "bag.chain.skip(<INT> & 3).pair()",
                    Kind.NODE, """
                    d.nodes.own[i]
                    new Node(<INT>)
                    <NODE>.next
                    <NODE>.skip(<INT> & 3)
                    """),
            """
            bag.chain = new Chain(<PAIR>, bag.chain);
            bag.tree = Tree.with(bag.tree, <INT> & 15);
            d.nodes.trees[i] = Tree.with(d.nodes.trees[i], <INT> & 63);
            d.nodes.own[i] = <NODE>;
            d.nodes.own[i].insert(<INT>);
            <NODE>.next = <NODE>;
            <NODE>.value += <INT>;
            for (Node at = d.nodes.ring.next; at != d.nodes.ring; at = at.next) bag.mix(at.value);
            """);

    public final Node ring;
    public final Chain chain;
    public final Tree tree;
    /** A ring for each iteration. */
    public final Node[] own;
    /** These start as the one tree, so new ones share its branches. */
    public final Tree[] trees;

    Nodes(SplittableRandom random, int count) {
        ring = ring(random, 20);
        Chain links = null;
        Tree keys = null;
        for (int i = random.nextInt(1, 30); i > 0; i--) {
            links = new Chain(new Pair(i, random.nextInt()), links);
            keys = Tree.with(keys, random.nextInt(64));
        }
        chain = links;
        tree = keys;
        own = new Node[count];
        Arrays.setAll(own, i -> ring(random, 4));
        trees = new Tree[count];
        Arrays.fill(trees, tree);
    }

    private static Node ring(SplittableRandom random, int bound) {
        Node first = new Node(random.nextInt());
        random.ints(random.nextInt(bound)).forEach(first::insert);
        return first;
    }
}
