package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.GroupKernel;
import dev.zonda.WorkItem;
import dev.zonda.internal.Access;
import java.io.Serializable;
import java.util.List;

/** Works on one row with a sub-group, whose work-items then read neighbouring elements. */
@FunctionalInterface
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public interface RowKernel extends Serializable {
    void run(WorkItem item, int row);

    /** Runs the kernels on each row, one after another. Each sees what those before it have written for that row. */
    static void forEach(Device device, int rows, List<RowKernel> kernels) {
        int lanes = Access.get().subGroupSize(device);
        // A CPU runs a group's rows pass by pass, and would leave its memory idle during the later ones.
        boolean isSingle = device.isCpu() && (rows < Access.get().lanes(device) || kernels.size() > 1);
        int each = isSingle ? 1 : Math.max(1, 128 / lanes);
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

    /** With no barrier between the two. */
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
            if (row < rows) {
                run(item, row);
            }
        };
    }
}
