package dev.zonda.benchmarks.everyday;

import dev.zonda.Attention;
import dev.zonda.BFloat16Tensor;
import dev.zonda.ByteTensor;
import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.HalfTensor;
import dev.zonda.IntTensor;
import dev.zonda.benchmarks.Data;
import java.util.function.UnaryOperator;

/** Products of 16-bit floats and of bytes. The sizes are a product's rows and columns, and the length of its sums. */
final class Narrow {
    private Narrow() {}

    static Job halfLoop(Device device, int[] sizes) {
        int depth = sizes[2];
        HalfTensor a = Data.signed(device, 1, sizes[0], depth).toHalf();
        HalfTensor b = Data.signed(device, 2, depth, sizes[1]).toHalf();
        HalfTensor out = HalfTensor.zeros(device, sizes[0], sizes[1]);
        return Job.loop(
                out,
                0,
                () -> device.forEach(sizes[0], sizes[1], (r, c) -> {
                    float sum = 0;
                    for (int k = 0; k < depth; k++) {
                        sum += a.get(r, k) * b.get(k, c);
                    }
                    out.set(r, c, sum);
                }));
    }

    static Job halfGemm(Device device, int[] sizes) {
        HalfTensor a = Data.signed(device, 1, sizes[0], sizes[2]).toHalf();
        HalfTensor b = Data.signed(device, 2, sizes[2], sizes[1]).toHalf();
        return Job.call(device, Gemm.of(a, b, HalfTensor.zeros(device, sizes[0], sizes[1])));
    }

    static Job bfloat16Gemm(Device device, int[] sizes) {
        BFloat16Tensor a = Data.signed(device, 1, sizes[0], sizes[2]).toBFloat16();
        BFloat16Tensor b = Data.signed(device, 2, sizes[2], sizes[1]).toBFloat16();
        return Job.call(device, Gemm.of(a, b, BFloat16Tensor.zeros(device, sizes[0], sizes[1])));
    }

    static Job bytesNn(Device device, int[] sizes) {
        int depth = sizes[2];
        ByteTensor a = bytes(Data.signed(device, 1, sizes[0], depth));
        ByteTensor b = bytes(Data.signed(device, 2, depth, sizes[1]));
        IntTensor out = IntTensor.zeros(device, sizes[0], sizes[1]);
        return Job.loop(
                out,
                0,
                () -> device.forEach(sizes[0], sizes[1], (r, c) -> {
                    int sum = 0;
                    for (int k = 0; k < depth; k++) {
                        sum += a.get(r, k) * b.get(k, c);
                    }
                    out.set(r, c, sum);
                }));
    }

    static Job bytesNt(Device device, int[] sizes) {
        int depth = sizes[2];
        ByteTensor a = bytes(Data.signed(device, 1, sizes[0], depth));
        ByteTensor b = bytes(Data.signed(device, 2, sizes[1], depth));
        IntTensor out = IntTensor.zeros(device, sizes[0], sizes[1]);
        return Job.loop(
                out,
                0,
                () -> device.forEach(sizes[0], sizes[1], (r, c) -> {
                    int sum = 0;
                    for (int k = 0; k < depth; k++) {
                        sum += a.get(r, k) * b.get(c, k);
                    }
                    out.set(r, c, sum);
                }));
    }

    static Job attention(Device device, int[] sizes) {
        return attention(device, sizes, call -> call);
    }

    static Job causalAttention(Device device, int[] sizes) {
        return attention(device, sizes, Attention::causal);
    }

    private static Job attention(Device device, int[] sizes, UnaryOperator<Attention> kind) {
        HalfTensor q = Data.signed(device, 1, sizes).toHalf();
        HalfTensor k = Data.signed(device, 2, sizes).toHalf();
        HalfTensor v = Data.signed(device, 3, sizes).toHalf();
        return Job.call(device, kind.apply(Attention.of(q, k, v, HalfTensor.zeros(device, sizes))));
    }

    private static ByteTensor bytes(FloatTensor signed) {
        return signed.mul(128f).floor().toByte();
    }
}
