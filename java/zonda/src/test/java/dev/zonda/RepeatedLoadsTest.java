package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.Random;

/** A group's passes may reach one array in several ways. A GPU then loads an element once, unless it may have changed. */
class RepeatedLoadsTest {
    private static final int GROUP = 64;
    private static final int ROWS = 256;
    private static final Grid GRID = Grid.groups(ROWS).ofSize(GROUP);

    private record Matrix(int[] elements, int stride) {
        int get(WorkItem item, int column) {
            return elements[item.groupX() * stride + column];
        }

        void set(WorkItem item, int value) {
            elements[item.groupX() * stride + item.localX()] = value;
        }
    }

    private static Matrix matrix(long seed) {
        return new Matrix(new Random(seed).ints(ROWS * GROUP).toArray(), GROUP);
    }

    private static GroupKernel passes(Matrix first, Matrix second, Matrix middle, Matrix out) {
        return item -> {
            middle.set(item, 3 * first.get(item, item.localX()));
            item.barrier();
            int total = middle.get(item, GROUP - 1 - item.localX()) + second.get(item, item.localX());
            item.barrier();
            out.set(item, total);
        };
    }

    private static void check(Device device, Matrix first, Matrix second, Matrix middle) {
        int[] tripled = Arrays.stream(first.elements).map(it -> 3 * it).toArray();
        int[] added = second.elements == middle.elements ? tripled : second.elements;
        int[] expected = new int[ROWS * GROUP];
        Arrays.setAll(expected, i -> tripled[i ^ GROUP - 1] + added[i / GROUP * second.stride + i % GROUP]);
        Matrix out = matrix(0);
        device.launch(GRID, passes(first, second, middle, out));
        assertArrayEquals(expected, out.elements);
    }

    @EachDevice
    void eachLaunchGetsWhatItsOwnArraysAndStridesGive(Device device) {
        Matrix x = matrix(1);
        check(device, x, new Matrix(x.elements, GROUP), matrix(2));
        check(device, x, new Matrix(x.elements, GROUP / 2), matrix(2));
        check(device, x, matrix(3), matrix(2));
        check(device, x, new Matrix(x.elements, GROUP), new Matrix(x.elements, GROUP));
    }

    @EachDevice
    void aGpuLoadsItOnce(Device device) {
        Matrix x = matrix(1);
        int saved = loads(device, x, matrix(3)) - loads(device, x, new Matrix(x.elements, GROUP));
        assertEquals(device.isCpu() ? 0 : 1, saved);
    }

    private static int loads(Device device, Matrix first, Matrix second) {
        String ir = device.inspect(GRID, passes(first, second, matrix(2), matrix(0)))
                .ir();
        return ir.split(" = load ").length;
    }
}
