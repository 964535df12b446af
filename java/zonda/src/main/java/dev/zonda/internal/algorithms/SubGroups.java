package dev.zonda.internal.algorithms;

import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.WorkItem;
import dev.zonda.internal.Access;
import dev.zonda.internal.tensor.Term;
import java.io.Serializable;

/** Gives each of some lines to a sub-group, whose work-items then read neighbouring elements. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class SubGroups {
    @FunctionalInterface
    interface LineKernel extends Serializable {
        void run(WorkItem item, int line);
    }

    private SubGroups() {}

    /** A line is a row of a group, and so a CPU sees that all lanes of a vector have the same one. */
    static void forEachLine(Device device, int count, LineKernel kernel) {
        int lanes = Access.get().subGroupSize(device);
        int lines = device.isCpu() && count < Access.get().lanes(device) ? 1 : Math.max(1, 128 / lanes);
        device.launch(Grid.groups((count - 1) / lines + 1, 1).ofSize(lanes, lines), item -> {
            int line = item.groupX() * item.groupSizeY() + item.localY();
            if (line < count) {
                kernel.run(item, line);
            }
        });
    }

    static long shuffle(WorkItem item, long bits, int lane, boolean wide) {
        return wide ? item.subGroupShuffle(bits, lane) : item.subGroupShuffle((int) bits, lane);
    }

    /** The values of this work-item and of those before it, combined. */
    static long scan(WorkItem item, long value, Term.Binary op, boolean wide) {
        int lane = item.subGroupLane();
        long through = value;
        for (int distance = 1; distance < item.subGroupSize(); distance *= 2) {
            long earlier = shuffle(item, through, lane - distance, wide);
            if (lane >= distance) {
                through = op.apply(earlier, through);
            }
        }
        return through;
    }
}
