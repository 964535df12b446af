package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.WorkItem;
import dev.zonda.internal.Specialized;
import java.util.ArrayList;
import java.util.List;

/**
 * One pass over the rows of a matrix.
 *
 * @param alone whether only a team's first work-item takes part. That is also the one that writes a row's value
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
record RowStep(Matrix matrix, RowKernel kernel, boolean alone, int weight) {
    /** What steps must have in common to be one kernel. */
    record Matrix(Device device, int rows, int length) {}

    /** Of the steps in one kernel, whose arguments must fit the device. */
    private static final int MAX_WEIGHT = 32;

    /** Gives each row's element its term. */
    static RowStep ofRows(Matrix matrix, Elements out, Expression values) {
        Term term = values.term();
        RowKernel kernel = (item, row) -> {
            if (item.localX() == 0) {
                out.set(row, term.at(row));
            }
        };
        return new RowStep(matrix, kernel, true, values.weight());
    }

    /** Gives all the elements theirs. */
    static RowStep ofElements(Matrix matrix, Elements out, Expression values) {
        int turns = RowKernel.knownTurns(matrix.device, matrix.length);
        RowKernel kernel = new Writing(out, values.inRowsOf(matrix.length), matrix.length, turns);
        return new RowStep(matrix, kernel, false, values.weight());
    }

    private record Writing(
            Elements out,
            Formula formula,
            int length,
            @Specialized int knownTurns) implements RowKernel {
        @Override
        public void run(WorkItem item, int row) {
            int lanes = item.groupSizeX();
            int turns = knownTurns > 0 ? knownTurns : length / lanes;
            // All work-items take the same turns, which lets a CPU keep them in one vector.
            for (int turn = 0; turn < turns; turn++) {
                write(row, turn * lanes + item.localX());
            }
            if (turns * lanes + item.localX() < length) {
                write(row, turns * lanes + item.localX());
            }
        }

        private void write(int row, int column) {
            out.set(row * length + column, formula.at(row * length + column, row, column));
        }
    }

    /** Neighbours with the same rows become one kernel, whose later passes find a row in registers or the cache. */
    static void run(List<RowStep> steps) {
        List<RowKernel> kernels = new ArrayList<>();
        int weight = 0;
        for (int place = 0; place < steps.size(); place++) {
            RowStep step = steps.get(place);
            boolean joins = step.alone && !kernels.isEmpty();
            kernels.add(joins ? kernels.remove(kernels.size() - 1).then(step.kernel) : step.kernel);
            weight += step.weight;
            RowStep next = place + 1 < steps.size() ? steps.get(place + 1) : null;
            if (next == null || !next.matrix.equals(step.matrix) || weight + next.weight > MAX_WEIGHT) {
                RowKernel.forEach(step.matrix.device, step.matrix.rows, step.matrix.length, kernels);
                kernels.clear();
                weight = 0;
            }
        }
    }
}
