package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.zonda.Model.Sample;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.tensor.Fusion;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;

/** Products of narrow types, and products and elements of tensors with many axes. */
class AnyRankTest {
    private final TensorScope scope = TensorScope.open();
    private final Random random = new Random(1);

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    private static Model product(Model a, Model b, Model c, int alpha, int beta) {
        int last = c.shape().length - 1;
        return Model.of(c.shape(), at -> {
            double sum = 0;
            for (int k = 0; k < a.shape()[a.shape().length - 1]; k++) {
                int[] left = at.clone();
                int[] right = at.clone();
                left[last] = k;
                right[last - 1] = k;
                sum += a.at(left) * b.at(right);
            }
            return alpha * sum + beta * c.at(at);
        });
    }

    private void check(Device device, ElementType in, ElementType out, int[] left, int[] right, int... result) {
        Sample a = Model.sample(device, in, random, left);
        Sample b = Model.sample(device, in, random, right);
        Sample c = Model.sample(device, out, random, result);
        Model expected = product(a.model(), b.model(), c.model(), 2, -1);
        // A contiguous copy suits more providers.
        Tensor copy = Fusion.copy(c.tensor());
        device.call(Gemm.of(Fusion.copy(a.tensor()), Fusion.copy(b.tensor()), copy)
                .alpha(2)
                .beta(-1));
        expected.check(copy);
        device.withProvider("built-in")
                .call(Gemm.of(a.tensor(), b.tensor(), c.tensor()).alpha(2).beta(-1));
        expected.check(c.tensor());
    }

    @EachDevice
    void narrowTypesAreSummedInWideOnes(Device device) {
        check(device, ElementType.BYTE, ElementType.INT, new int[] {67, 131}, new int[] {131, 35}, 67, 35);
        check(device, ElementType.BYTE, ElementType.INT, new int[] {2, 3, 0}, new int[] {0, 5}, 2, 3, 5);
        check(device, ElementType.BFLOAT16, ElementType.FLOAT, new int[] {67, 131}, new int[] {131, 35}, 67, 35);
        check(device, ElementType.BFLOAT16, ElementType.BFLOAT16, new int[] {1, 300}, new int[] {300, 9}, 1, 9);

        // This is the form that cuBLAS takes.
        ByteTensor rows = IntTensor.arange(device, 32 * 48).toByte().reshape(32, 48);
        IntTensor best = IntTensor.zeros(device, 32, 32);
        device.call(Gemm.of(rows, rows.transpose(), best));
        assertArrayEquals(rows.toInt().matmul(rows.toInt().transpose()).toArray(), best.toArray());

        ByteTensor least = ByteTensor.full(device, -128, 1, (1 << 17) + 1);
        IntTensor sum = IntTensor.zeros(device, 1, 1);
        device.call(Gemm.of(least, least.transpose(), sum));
        assertEquals(Integer.MIN_VALUE + 128 * 128, sum.get(0));
        Expect.refusal(
                "must be ints", () -> Gemm.of(least, least.transpose(), sum).alpha(0.5));
        Expect.refusal("IntTensor", () -> Gemm.of(least, least.transpose(), sum.toByte()));
        Expect.refusal("types differ", () -> Gemm.of(sum.toBFloat16(), sum.toBFloat16(), sum.toHalf()));
    }

    @EachDevice
    void aBatchMayHaveAnyAxes(Device device) {
        int[][][] shapes = {
            {{2, 3, 4, 5}, {2, 3, 5, 2}, {2, 3, 4, 2}},
            {{2, 1, 3, 2, 3}, {4, 1, 3, 2}, {2, 4, 3, 2, 2}},
            {{1, 1, 2, 3}, {3, 2}, {2, 2}},
            {{0, 2, 2, 3}, {3, 2}, {0, 2, 2, 2}},
        };
        for (int[][] shape : shapes) {
            check(device, ElementType.FLOAT, ElementType.FLOAT, shape[0], shape[1], shape[2]);
        }
        FloatTensor a = FloatTensor.zeros(device, 2, 3, 4, 4);
        Expect.refusal("as many as c", () -> Gemm.of(a, a, FloatTensor.zeros(device, 3, 3, 4, 4)));
        Expect.refusal("as many as c", () -> Gemm.of(a, a, FloatTensor.zeros(device, 3, 4, 4)));
    }

    @EachDevice
    void elementsTakeAnIndexForEachAxis(Device device) {
        Sample five = Model.sample(device, ElementType.BFLOAT16, random, 2, 3, 2, 4, 5);
        BFloat16Tensor from = (BFloat16Tensor) five.tensor();
        IntTensor four = IntTensor.zeros(device, 5, 4, 3, 2).permute(3, 2, 1, 0);
        device.forEach(2, 3, 20, (i, j, k) -> {
            four.set(i, j, k / 5, k % 5, (int) from.get(i, j, 1, k / 5, k % 5));
            from.set(new int[] {i, j, 0, k / 5, k % 5}, four.get(i, j, k / 5, k % 5));
        });
        Model.of(new int[] {2, 3, 2, 4, 5}, at -> five.model().at(at[0], at[1], 1, at[3], at[4]))
                .check(from);
        assertEquals(from.get(1, 2, 0, 3, 4), four.get(1, 2, 3, 4));
        assertThrows(IndexOutOfBoundsException.class, () -> four.get(2, 0, 0, 0));
        assertThrows(IndexOutOfBoundsException.class, () -> device.forEach(3, i -> from.get(0, 0, i, 0, 0)));
        Expect.refusal("four axes", () -> from.get(0, 0, 0, 0));
        Expect.refusal("5 indices", () -> four.get(0, 0, 0, 0, 0));
    }

    @EachDevice
    void iterationsMayUpdateOneBFloat16(Device device) {
        BFloat16Tensor counts = BFloat16Tensor.zeros(device, 3);
        int[] bins = IntStream.range(0, 600).map(i -> i % 3).toArray();
        device.forEach(bins.length, i -> counts.set(bins[i], counts.get(bins[i]) + 1));
        assertArrayEquals(new float[] {200, 200, 200}, counts.toArray());
    }
}
