package dev.zonda.tornado;

import dev.zonda.Tensor;
import dev.zonda.internal.Mirror;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import java.util.List;
import uk.ac.manchester.tornado.api.types.arrays.TornadoNativeArray;

/** The arguments of a library task, by their places. Each is a number, or the tensor that holds an array and its header. */
record Operands(List<Object> values) {
    long number(int at) {
        return ((Number) values.get(at)).longValue();
    }

    double real(int at) {
        return ((Number) values.get(at)).doubleValue();
    }

    Tensor packed(int at, long... shape) {
        return view(at, 0, shape, Layout.rowMajor(shape).strides);
    }

    Tensor view(int at, long start, long[] shape, long[] strides) {
        Tensor whole = (Tensor) values.get(at);
        long header =
                TornadoNativeArray.ARRAY_HEADER / Mirror.storageOf(whole).type().bytes();
        return Tensors.view(whole, header + start, shape, strides);
    }
}
