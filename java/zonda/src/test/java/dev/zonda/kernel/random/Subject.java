package dev.zonda.kernel.random;

import dev.zonda.Kernel1D;
import java.util.ArrayList;
import java.util.List;

/** A generated class. */
public interface Subject {
    /** A kernel whose iterations each write only their own elements, and do nothing unless they are live. */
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

    /** Where an iteration piles up objects. */
    final class Bag {
        public final List<Cell> cells = new ArrayList<>();
        public Chain chain = new Chain(new Pair(1, 2), null);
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
