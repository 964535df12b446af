package dev.zonda.tornado;

import dev.zonda.FloatTensor;
import dev.zonda.IntTensor;
import dev.zonda.TaskGraph;
import java.util.Set;

/** The calls of cuSPARSE. An earlier task may write the matrix's indices, so these are kernels that check them. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class SparseTasks {
    static final Set<String> FUNCTIONS = Set.of("cusparseSpMV", "cusparseSpMM");

    private SparseTasks() {}

    static void addTo(TaskGraph graph, String name, String function, Operands given) {
        boolean ofVector = function.equals("cusparseSpMV");
        int first = ofVector ? 3 : 4;
        int rows = (int) given.number(0);
        int width = ofVector ? 1 : (int) given.number(2);
        IntTensor starts = (IntTensor) given.packed(first, rows + 1L);
        IntTensor columns = (IntTensor) given.packed(first + 1, given.number(first - 1));
        FloatTensor values = (FloatTensor) given.packed(first + 2, columns.size());
        FloatTensor x = (FloatTensor) given.packed(first + 3, given.number(1), width);
        FloatTensor y = (FloatTensor) given.packed(first + 4, rows, width);
        graph.forEach(name, y.length(), i -> {
            float sum = 0;
            int end = starts.get(i / width + 1);
            for (int entry = starts.get(i / width); entry < end; entry++) {
                sum += values.get(entry) * x.get(columns.get(entry), i % width);
            }
            y.set(i, sum);
        });
    }
}
