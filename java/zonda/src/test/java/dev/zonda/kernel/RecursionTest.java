package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static dev.zonda.kernel.Jvm.bits;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.DataRaceException;
import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Grid;

class RecursionTest {
    private record Link(long value, Link next) {}

    private record Span(double low, double high) {}

    private static final class Tree {
        final Tree left;
        final Tree right;
        int visits;

        Tree(int depth) {
            left = depth > 0 ? new Tree(depth - 1) : null;
            right = depth > 1 ? new Tree(depth - 2) : null;
        }

        int size() {
            return ++visits + (left == null ? 0 : left.size()) + (right == null ? 0 : right.size());
        }
    }

    private static int gcd(int a, int b) {
        return b == 0 ? a : gcd(b, a % b);
    }

    private static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    private static boolean isEven(int n) {
        return n == 0 || isOdd(n - 1);
    }

    private static boolean isOdd(int n) {
        return n != 0 && isEven(n - 1);
    }

    private static int queens(int[] columns, int row, int size) {
        int found = row == size ? 1 : 0;
        next:
        for (int column = 0; column < size && row < size; column++) {
            for (int earlier = 0; earlier < row; earlier++) {
                if (columns[earlier] == column || Math.abs(columns[earlier] - column) == row - earlier) {
                    continue next;
                }
            }
            columns[row] = column;
            found += queens(columns, row + 1, size);
        }
        return found;
    }

    private static Span bounds(float[] values, int from, int to) {
        if (to - from == 1) {
            return new Span(values[from], values[from]);
        }
        Span left = bounds(values, from, (from + to) / 2);
        Span right = bounds(values, (from + to) / 2, to);
        return new Span(Math.min(left.low, right.low), Math.max(left.high, right.high));
    }

    private static long sum(Link list, int more) {
        if (more > 0) {
            return sum(new Link(more, list), more - 1);
        }
        return list == null ? 0 : list.value + 3 * sum(list.next, 0);
    }

    private static int scratch(int depth) {
        int[] own = new int[8];
        own[depth & 7] = depth;
        return depth == 0 ? 0 : scratch(depth - 1) + own[depth & 7] + own[depth + 1 & 7];
    }

    private static int falls(int depth, int[] unwound) {
        try {
            return depth == 0 ? 1 / unwound[1] : falls(depth - 1, unwound) + 1;
        } catch (ArithmeticException e) {
            if (depth < 3) {
                throw e;
            }
            return -100;
        } finally {
            unwound[0]++;
        }
    }

    @EachDevice
    void methodsCallThemselvesAndEachOther(Device device) {
        agrees(device, i -> gcd(i * 12, 360) + 1000 * fibonacci(i % 12) + (isEven(i) ? 1L << 40 : 0));
        agrees(device, 20, i -> queens(new int[8], 0, i % 7));
        assertEquals(376, device.reduceLong(13, 0, i -> fibonacci(i), Long::sum));
    }

    @EachDevice
    void argumentsAndResultsMayBeObjects(Device device) {
        float[][] rows = {{3, -1, 4}, {1, 5, -9, 2, 6}, {0.5f}};
        agrees(device, i -> {
            Span span = bounds(rows[i % 3], 0, rows[i % 3].length);
            Tree tree = new Tree(i % 6);
            return bits(span.high - span.low) + sum(null, i % 20) + tree.size() + tree.size() + scratch(i % 11);
        });
    }

    private record Tables(int[][] rows, int[] even, int[] odd) {
        int row(int at, int depth) {
            int[] row = rows[at % rows.length];
            return depth == 0 ? 0 : row(at + 1, depth - 1) * 3 + row[depth % row.length];
        }

        int either(int at, int depth) {
            int[] chosen = (at & 1) == 0 ? even : odd;
            return depth == 0 ? 0 : either(at / 2, depth - 1) * 3 + chosen[depth % chosen.length];
        }
    }

    @EachDevice
    void anArrayThatIsChosenOutlastsACall(Device device) {
        Tables tables = new Tables(new int[][] {{3, -1, 4}, {1, 5}, {9}}, new int[] {2, 7, 1}, new int[] {8, 2});
        agrees(device, i -> tables.row(i, i % 7));
        agrees(device, i -> tables.either(i, i % 7));
    }

    private static void smear(int[] values, int at, int depth) {
        if (depth > 0) {
            smear(values, at, depth - 1);
        }
        values[at + 1] = values[at] + depth;
    }

    @EachDevice
    void anIndexThatIsPassedOnIsStillKnown(Device device) {
        int[] values = new int[1001];
        assertThrows(DataRaceException.class, () -> device.forEach(1000, i -> smear(values, i, 2)));
    }

    @EachDevice
    void exceptionsUnwindIt(Device device) {
        agrees(device, i -> {
            int[] unwound = {0, i & 1};
            try {
                return falls(i % 7, unwound) * 100 + unwound[0];
            } catch (ArithmeticException e) {
                return -unwound[0];
            }
        });
        Throwable thrown = agreesOnFault(device, i -> falls(2, new int[] {0, i - 50}));
        assertEquals("/ by zero", thrown.getMessage());
    }

    @EachDevice
    void aFullStackEndsTheLaunch(Device device) {
        int[] out = new int[64];
        Throwable thrown = assertThrows(
                StackOverflowError.class,
                () -> device.launch(Grid.groups(2).ofSize(32), item -> {
                    try {
                        out[item.globalX()] = isEven(item.globalX() == 40 ? 9000 : 1000) ? 1 : 0;
                    } catch (StackOverflowError e) {
                        out[item.globalX()] = -1;
                    }
                    item.barrier();
                }));
        assertTrue(thrown.getMessage().contains("16 KiB"), thrown.getMessage());
        assertEquals("RecursionTest.java", thrown.getStackTrace()[0].getFileName());
    }
}
