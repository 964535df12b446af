package dev.zonda.internal.tensor;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Tensor;
import java.util.ArrayList;
import java.util.List;

/** A tensor as text, laid out as NumPy prints arrays. */
public final class TensorText {
    /** A tensor with more elements shows only the edges of its long axes. */
    private static final int WHOLE = 200;

    private static final int EDGE = 3;
    /** With very many axes, even the edges are too many. */
    private static final int MOST_SHOWN = 1296;

    private final Tensor tensor;
    private final Elements elements;
    /** Punctuation and elements, by turns. */
    private final List<String> pieces = new ArrayList<>();

    private final StringBuilder punctuation = new StringBuilder();

    private TensorText(Tensor tensor) {
        this.tensor = tensor;
        elements = Elements.of(tensor);
    }

    public static String of(Tensor tensor) {
        String title = Tensors.describe(tensor) + " on " + tensor.device().id();
        try {
            Tensors.requireOpen(tensor);
            return title + "\n" + (tensor.size() == 0 ? "[]" : new TensorText(tensor).elements());
        } catch (IllegalStateException closed) {
            return title + " (closed)";
        }
    }

    private String elements() {
        visit(0, 0);
        int width = 0;
        for (int index = 1; index < pieces.size() && tensor.rank() > 1; index += 2) {
            width = Math.max(width, pieces.get(index).length());
        }
        StringBuilder text = new StringBuilder();
        for (int index = 0; index < pieces.size(); index += 2) {
            String element = pieces.get(index + 1);
            text.append(pieces.get(index))
                    .append(" ".repeat(Math.max(0, width - element.length())))
                    .append(element);
        }
        return text.append(punctuation).toString();
    }

    private void visit(int axis, long outerIndex) {
        int inner = tensor.rank() - 1 - axis;
        if (inner < 0) {
            pieces.addAll(List.of(punctuation.toString(), format(elements.get(outerIndex))));
            punctuation.setLength(0);
            return;
        }
        long extent = layout(tensor).shape[axis];
        String separator = inner == 0 ? ", " : "," + "\n".repeat(Math.min(inner, 2)) + " ".repeat(axis + 1);
        punctuation.append('[');
        for (long index = 0; index < extent; index++) {
            punctuation.append(index > 0 ? separator : "");
            if (pieces.size() >= 2 * MOST_SHOWN) {
                punctuation.append("...");
                break;
            }
            if (index == EDGE && extent > 2 * EDGE && tensor.size() > WHOLE) {
                punctuation.append("...").append(separator);
                index = extent - EDGE;
            }
            visit(axis + 1, outerIndex * extent + index);
        }
        punctuation.append(']');
    }

    private String format(long bits) {
        return switch (Tensors.type(tensor)) {
            case HALF, BFLOAT16, FLOAT -> Float.toString(Float.intBitsToFloat((int) bits));
            case DOUBLE -> Double.toString(Double.longBitsToDouble(bits));
            default -> Long.toString(bits);
        };
    }
}
