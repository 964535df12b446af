package dev.zonda.kernel.random;

import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.zonda.Kernel1D;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class SnapshotTest {
    private static final class Idle implements Subject {
        static long total;

        @Override
        public Kernel1D kernel(Data data) {
            return i -> {};
        }
    }

    @Test
    void eachKindOfWriteIsSeen() {
        List<Consumer<Data>> writes = List.of(
                data -> data.intOut[0]++,
                data -> data.buffers.ints.put(0, ~data.buffers.ints.get(0)),
                data -> data.pictures.out.setRGB(0, 0, ~data.pictures.out.getRGB(0, 0)),
                data -> data.nodes.own[0].next.value++,
                data -> data.held.own.get(0).add(1),
                data -> data.textOut[0] = "b",
                // Equal, but no longer the one that others refer to.
                data -> data.pairOut[0] = new Subject.Pair(data.pairs[0].x(), data.pairs[0].y()),
                data -> Idle.total++);
        for (Consumer<Data> write : writes) {
            Snapshot before = new Snapshot(new Idle(), new Data(1));
            Data data = new Data(1);
            before.requireEqual(new Snapshot(new Idle(), data));
            write.accept(data);
            Snapshot after = new Snapshot(new Idle(), data);
            assertThrows(AssertionError.class, () -> before.requireEqual(after));
        }
    }
}
