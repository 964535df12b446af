package dev.zonda.internal.algorithms;

import dev.zonda.Attention;
import dev.zonda.BFloat16Tensor;
import dev.zonda.IntParam;
import dev.zonda.Tensor;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;

/**
 * What the kernels of attention share. A <i>plane</i> is one head of keys in one batch, and its <i>rows</i> are the
 * queries of the heads that share it. A group takes some rows through the keys, a tile at a time. It keeps each row's
 * largest score so far, and fades its sums whenever that rises.
 */
public abstract class AttentionKernel {
    public static final int MAX_HEAD_SIZE = 256;

    /** An operand, with all four axes. */
    record Heads(Elements elements, Layout layout) {
        static Heads of(Tensor tensor) {
            Layout layout = Tensors.layout(tensor);
            while (layout.rank < 4) {
                layout = Views.unsqueeze(layout, 0);
            }
            return new Heads(Elements.of(tensor), layout);
        }

        int extent(int axis) {
            return (int) layout.shape[axis];
        }

        float get(int batch, int head, int position, int element) {
            return Float.intBitsToFloat((int) elements.load(layout.locate(batch, head, position, element)));
        }
    }

    final Heads q;
    final Heads k;
    final Heads v;
    final Heads output;
    final float scale;
    final int keyRoom;
    final int queries;
    final int keyHeads;
    final int planes;
    /** How many heads of q have one head of k. */
    final int sharing;

    @Specialized
    final boolean toBFloat16;

    /** Null for all the keys. */
    private final IntParam keyCount;

    @Specialized
    private final boolean causal;

    AttentionKernel(Attention call) {
        q = Heads.of(call.inputs().get(0));
        k = Heads.of(call.inputs().get(1));
        v = Heads.of(call.inputs().get(2));
        output = Heads.of(call.outputs().get(0));
        toBFloat16 = call.outputs().get(0) instanceof BFloat16Tensor;
        scale = call.scale();
        causal = call.isCausal();
        keyCount = call.keyCount().orElse(null);
        keyRoom = k.extent(2);
        queries = q.extent(2);
        keyHeads = k.extent(1);
        planes = q.extent(0) * keyHeads;
        sharing = q.extent(1) / keyHeads;
    }

    public static void write(Script script, Attention call) {
        if (call.outputs().get(0).size() == 0) {
            return;
        }
        if (MatrixAttention.suits(script.device(), call)) {
            new MatrixAttention(call).write(script);
        } else {
            new FusedAttention(script, call).write(script);
        }
    }

    final int keys() {
        int keys = keyCount == null ? keyRoom : keyCount.get();
        if (keyCount != null && (keys < 0 || keys > keyRoom)) {
            throw new IndexOutOfBoundsException("Attention cannot use " + keys + " keys of " + keyRoom);
        }
        return keys;
    }

    final int headOf(int plane, int row) {
        return plane % keyHeads * sharing + row % sharing;
    }

    final int keysSeenBy(int row, int keys) {
        return causal ? keys - (queries - 1 - row / sharing) : keys;
    }
}
