package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.GroupKernel;
import dev.zonda.WorkItem;
import dev.zonda.internal.Access;
import java.io.Serializable;
import java.util.List;

/** Works on one row with a team, whose work-items then read neighbouring elements. */
@FunctionalInterface
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public interface RowKernel extends Serializable {
    int LARGEST_TEAM = 512;
    /** Of each work-item of a group. */
    int LEAST_TURNS = 6;

    /** The compiler unrolls no longer loop, and only then can a row stay in registers. */
    int MOST_TURNS = 16;

    void run(WorkItem item, int row);

    /**
     * How many work-items share a row: a sub-group, or on a GPU a whole group if the row is long. Few enough rows are then
     * under way for each to stay in the nearest cache between its passes.
     */
    static int teamFor(Device device, long length) {
        int subGroup = Access.get().subGroupSize(device);
        int most = device.isCpu() ? subGroup : Math.min(LARGEST_TEAM, device.maxGroupSize());
        return (int) Math.max(subGroup, Long.highestOneBit(Math.min(most, length / LEAST_TURNS)));
    }

    /**
     * How many whole turns a group takes over a row, if the code should be compiled for just that number; and else 0. All of
     * a work-item's loads are then under way together, and later passes find them in its registers.
     */
    static int knownTurns(Device device, long length) {
        int team = teamFor(device, length);
        return team > Access.get().subGroupSize(device) && length / team <= MOST_TURNS ? (int) length / team : 0;
    }

    /** Runs the kernels on each row, one after another. Each sees what those before it have written for that row. */
    static void forEach(Device device, int rows, long length, List<RowKernel> kernels) {
        int lanes = teamFor(device, length);
        // A CPU runs a group's rows pass by pass, and would leave its memory idle during the later ones.
        boolean isSingle = device.isCpu() && (rows < Access.get().lanes(device) || kernels.size() > 1);
        int each = isSingle || lanes > Access.get().subGroupSize(device) ? 1 : Math.max(1, 128 / lanes);
        GroupKernel all = kernels.get(0).within(rows);
        for (RowKernel kernel : kernels.subList(1, kernels.size())) {
            GroupKernel first = all;
            GroupKernel second = kernel.within(rows);
            all = item -> {
                first.run(item);
                item.barrier();
                second.run(item);
            };
        }
        Access.get()
                .queueing(device)
                .launch(Grid.groups((rows - 1) / each + 1, 1).ofSize(lanes, each), all);
    }

    /** With no barrier between the two. Only the first work-item has anything to do in {@code next}. */
    default RowKernel then(RowKernel next) {
        return (item, row) -> {
            run(item, row);
            next.run(item, row);
        };
    }

    /** A row is a row of a group, and so a CPU sees that all lanes of a vector have the same one. */
    private GroupKernel within(int rows) {
        return item -> {
            int row = item.groupX() * item.groupSizeY() + item.localY();
            if (item.groupSizeY() == 1 || row < rows) {
                run(item, row);
            }
        };
    }
}
