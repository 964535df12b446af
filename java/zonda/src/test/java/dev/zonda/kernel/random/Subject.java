package dev.zonda.kernel.random;

import dev.zonda.Kernel1D;

/** A generated class. */
public interface Subject {
    /** Resets the statics, and gives a kernel whose iterations do not race, and do nothing unless they are live. */
    Kernel1D kernel(Data data);

    /** An immutable value. */
    record Pair(float x, int y) {
        public Pair plus(Pair other) {
            return new Pair(x + other.x, y + other.y);
        }
    }

    /** A nested one. */
    record Nest(Pair pair, long z) {}

    /** A mutable object, which references may share. */
    final class Cell {
        public int count;
        public float weight;
        public Pair pair;

        public Cell(int count, float weight, Pair pair) {
            this.count = count;
            this.weight = weight;
            this.pair = pair;
        }

        public int next() {
            count = count * 1103515245 + 12345;
            return count >>> 7;
        }
    }

    /** A list of any length. */
    record Chain(Pair pair, Chain next) {
        public Chain skip(int count) {
            return count == 0 || next == null ? this : next.skip(count - 1);
        }
    }

    /** A link that always leads to a cycle. */
    final class Node {
        public int value;
        public Node next = this;

        public Node(int value) {
            this.value = value;
        }

        public Node skip(int count) {
            Node node = this;
            for (int step = 0; step < count; step++) {
                node = node.next;
            }
            return node;
        }

        public void insert(int added) {
            Node node = new Node(added);
            node.next = next;
            next = node;
        }
    }

    /** A search tree, of which null is the empty one. */
    record Tree(Tree left, int key, Tree right) {
        public static Tree with(Tree tree, int key) {
            if (tree == null) {
                return new Tree(null, key, null);
            }
            if (key < tree.key) {
                return new Tree(with(tree.left, key), tree.key, tree.right);
            }
            return key == tree.key ? tree : new Tree(tree.left, tree.key, with(tree.right, key));
        }

        public static int fold(Tree tree) {
            return tree == null ? 1 : 3 * fold(tree.left) + tree.key - 5 * fold(tree.right);
        }

        public int depthOf(int sought) {
            int depth = 0;
            for (Tree at = this; at != null && at.key != sought; at = sought < at.key ? at.left : at.right) {
                depth++;
            }
            return depth;
        }
    }

    /** Called virtually. */
    interface Step {
        int apply(int value);

        default Step then(Step next) {
            return value -> next.apply(apply(value));
        }
    }

    /** One kind of step. */
    record Add(int amount) implements Step {
        @Override
        public int apply(int value) {
            return value + amount;
        }
    }

    /** Another, with a body for one constant. */
    enum Mode implements Step {
        KEEP,
        HALVE,
        FLIP {
            @Override
            public int apply(int value) {
                return ~value;
            }
        };

        @Override
        public int apply(int value) {
            return value >> ordinal();
        }
    }
}
