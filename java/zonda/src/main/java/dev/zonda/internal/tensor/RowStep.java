package dev.zonda.internal.tensor;

import dev.zonda.Device;
import java.util.ArrayList;
import java.util.List;

/**
 * One pass over the rows of a matrix.
 *
 * @param alone whether only a sub-group's first work-item takes part. That is also the one that writes a row's value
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
        int length = matrix.length;
        Formula formula = values.inRowsOf(length);
        RowKernel kernel = (item, row) -> {
            int lanes = item.subGroupSize();
            // All work-items take the same turns, which lets a CPU keep them in one vector.
            for (int turn = 0; turn < length / lanes; turn++) {
                int column = turn * lanes + item.localX();
                out.set(row * length + column, formula.at(row * length + column, row, column));
            }
            int column = length / lanes * lanes + item.localX();
            if (column < length) {
                out.set(row * length + column, formula.at(row * length + column, row, column));
            }
        };
        return new RowStep(matrix, kernel, false, values.weight());
    }

    /** Neighbours with the same rows become one kernel, which finds a row in the cache after its first pass. */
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
                RowKernel.forEach(step.matrix.device, step.matrix.rows, kernels);
                kernels.clear();
                weight = 0;
            }
        }
    }
}
