package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.KernelLong;
import dev.zonda.internal.Access;
import java.io.Serializable;

/**
 * Computes the element at a flat index, in a kernel.
 *
 * <p>Elements of every type travel as the bits of a long, so that each algorithm is written once: an integer as its
 * value, a double as its bits, and a float or a half as the bits of a float, sign-extended. The compiler inlines the
 * whole tree of terms, and the conversions cancel.
 */
@FunctionalInterface
public interface Term extends Serializable {
    long at(long index);

    @FunctionalInterface
    interface Unary extends Serializable {
        long apply(long bits);
    }

    @FunctionalInterface
    interface Binary extends Serializable {
        long apply(long left, long right);
    }

    default Term then(Unary op) {
        return index -> op.apply(at(index));
    }

    /** Runs a kernel for each index up to {@code count}, with ints where they do. */
    static void forEach(Device device, long count, KernelLong kernel) {
        if (count <= Integer.MAX_VALUE) {
            Access.get().queueing(device).forEach((int) count, index -> kernel.run(index));
        } else {
            device.forEachLong(count, kernel);
        }
    }
}
