package dev.zonda.kernel.random;

import dev.zonda.Kernel1D;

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
