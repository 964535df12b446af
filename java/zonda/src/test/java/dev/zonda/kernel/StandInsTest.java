package dev.zonda.kernel;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Grid;
import dev.zonda.internal.kernel.ArrayStandIn;
import dev.zonda.internal.kernel.Intrinsics;
import java.util.stream.IntStream;

/** Arrays of objects that a plug-in keeps as numbers. */
class StandInsTest {
    private record Cell(int value) {}

    private record Cells(short[] values) implements ArrayStandIn {
        static Cell[] over(short[] values) {
            return Intrinsics.asArray(Cell[].class, new Cells(values));
        }

        @Override
        public int length() {
            return values.length;
        }

        @Override
        public Object get(int index) {
            return new Cell(values[index]);
        }

        @Override
        public void set(int index, Object value) {
            values[index] = (short) ((Cell) value).value();
        }
    }

    @EachDevice
    void theyLieInLocalMemoryAndChangePlacesInALoop(Device device) {
        int[] out = new int[64];
        int turns = out.length / 20;
        device.launch(Grid.groups(2).ofSize(32), item -> {
            Cell[] from = Cells.over(Intrinsics.localShorts(32));
            Cell[] to = Cells.over(Intrinsics.localShorts(32));
            from[item.localX()] = new Cell(-item.globalX());
            for (int turn = 0; turn < turns; turn++) {
                item.barrier();
                to[item.localX()] = from[(item.localX() + 1) % from.length];
                Cell[] spare = from;
                from = to;
                to = spare;
            }
            out[item.globalX()] = from[item.localX()].value();
        });
        assertArrayEquals(
                IntStream.range(0, 64).map(i -> -(i & 32 | i + 3 & 31)).toArray(), out);
    }

    @EachDevice
    void theyActAsArraysOfTheirClass(Device device) {
        short[] values = {1, 2, 3, 4, 5, 6};
        int[] out = new int[2];
        device.forEach(2, i -> {
            Object either = i == 0 ? Cells.over(values) : new Cell[] {new Cell(9)};
            out[i] = ((Cell[]) either)[0].value() * 10 + (Intrinsics.standInOf(either) == null ? 0 : 1);
        });
        assertArrayEquals(new int[] {11, 90}, out);
        device.forEach(1, i -> System.arraycopy(Cells.over(values), 0, Cells.over(values), 3, 2));
        assertArrayEquals(new short[] {1, 2, 3, 1, 2, 6}, values);
        device.launch(Grid.groups(1).ofSize(1), item -> {
            Cell[] cells = Cells.over(Intrinsics.localShorts(1));
            cells[0] = new Cell(1);
            Cell[] copy = cells.clone();
            cells[0] = new Cell(2);
            out[0] = copy[0].value();
        });
        assertArrayEquals(new int[] {1, 90}, out);
    }

    @EachDevice
    void theyAreCheckedAsArraysAre(Device device) {
        short[] values = new short[3];
        assertThrows(
                ArrayIndexOutOfBoundsException.class,
                () -> device.forEach(4, i -> Cells.over(values)[i] = new Cell(i)));
        assertThrows(
                ArrayStoreException.class,
                () -> device.forEach(3, i -> {
                    Object[] objects = Cells.over(values);
                    objects[i] = i;
                }));
        Jvm.refusal(device, i -> values[0] = (short) (Cells.over(values) == Cells.over(values) ? 1 : 0), "compare");
    }
}
