package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Tensor;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;

/** What the factorisations share. They work on tensors with three axes: the batch, rows and columns. */
final class Blocks {
    /** So many columns go through one kernel. More are split in two, and the halves meet in a product of matrices. */
    static final int WIDTH = 16;

    private Blocks() {}

    /** Where to split a range, so that only the last block is narrow. */
    static int middle(int from, int to) {
        return from + ((to - from + WIDTH - 1) / WIDTH + 1) / 2 * WIDTH;
    }

    static <T extends Tensor> T part(T matrices, int fromRow, int toRow, int fromColumn, int toColumn) {
        Layout rows = Views.slice(layout(matrices), 1, fromRow, toRow, 1);
        return Tensors.like(matrices, Tensors.view(matrices, Views.slice(rows, 2, fromColumn, toColumn, 1)));
    }

    static <T extends Tensor> T rows(T matrices, int from, int to) {
        return part(matrices, from, to, 0, matrices.length(2));
    }

    /** Scratch memory whose columns lie along memory, since teams work down columns. */
    static Tensor byColumns(Script script, ElementType type, long count, long rows, long columns) {
        Tensor packed = script.scratch(type, count, columns, rows);
        return Tensors.view(packed, Views.transpose(layout(packed)));
    }

    /** Such a copy of matrices with any batch. */
    static <T extends Tensor> T copyByColumns(Script script, T matrices) {
        long count = Layout.sizeOf(Batch.shapeOf(matrices));
        Tensor copy = byColumns(script, Tensors.type(matrices), count, matrices.size(-2), matrices.size(-1));
        script.copy(copy, matrices);
        return Tensors.like(matrices, copy);
    }
}
