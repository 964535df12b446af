package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.zonda.Model.Sample;
import dev.zonda.internal.ElementType;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Against the formula, with all its scores written out. */
class AttentionTest {
    private final TensorScope scope = TensorScope.open();
    private final Random random = new Random(1);

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    private static Model attention(Model q, Model k, Model v, Attention call, int keys) {
        int[] shape = {q.shape()[0], q.shape()[1], q.shape()[2], v.shape()[3]};
        Model scores = Model.of(
                new int[] {shape[0], shape[1], shape[2], keys},
                at -> call.scale()
                        * IntStream.range(0, q.shape()[3])
                                .mapToDouble(i -> q.at(at[0], at[1], at[2], i)
                                        * k.at(at[0], at[1] * k.shape()[1] / shape[1], at[3], i))
                                .sum());
        return Model.of(shape, at -> {
            double sum = 0;
            double total = 0;
            for (int key = 0; key < (call.isCausal() ? keys - shape[2] + at[2] + 1 : keys); key++) {
                double weight = Math.exp(scores.at(at[0], at[1], at[2], key));
                sum += weight * v.at(at[0], at[1] * k.shape()[1] / shape[1], key, at[3]);
                total += weight;
            }
            return total == 0 ? 0 : sum / total;
        });
    }

    @EachDevice
    void headsShareTheirKeysInRaggedTiles(Device device) {
        Sample q = Model.sample(device, ElementType.FLOAT, random, 2, 4, 71, 5);
        Sample k = Model.sample(device, ElementType.HALF, random, 2, 2, 69, 5);
        Sample v = Model.sample(device, ElementType.BFLOAT16, random, 2, 2, 69, 3);
        FloatTensor out = FloatTensor.zeros(device, 2, 71, 4, 3).permute(0, 2, 1, 3);
        Attention all = Attention.of(q.tensor(), k.tensor(), v.tensor(), out);
        for (Attention call : List.of(all, all.causal().scale(0.05f))) {
            device.call(call);
            Expect.near(attention(q.model(), k.model(), v.model(), call, 69), out, 128);
        }
    }

    @EachDevice
    void narrowHeadsAreRight(Device device) {
        NarrowHeads.check(device);
    }

    @Test
    @Tag("heavy")
    void narrowHeadsAreRightOnNvidiasFragments() throws Exception {
        ChildJvm.run(List.of(), "-Dzonda.driver.profile=small", "-Dzonda.matrices=nvidia", NarrowHeads.class.getName());
    }

    static final class NarrowHeads {
        private NarrowHeads() {}

        public static void main(String[] arguments) {
            check(Device.byId("cpu"));
        }

        /** The first queries of the second see no key. */
        static void check(Device device) {
            check(device, ElementType.HALF, 64, 70, 150, 0x1p-9);
            check(device, ElementType.BFLOAT16, 72, 45, 40, 0x1p-6);
        }

        private static void check(Device device, ElementType type, int size, int queries, int keys, double tolerance) {
            Random random = new Random(size);
            int[][] shapes = {{2, 2, queries, size}, {2, 1, keys, size}, {2, 1, keys, size}, {2, 2, queries, size}};
            Model[] models = new Model[shapes.length];
            Tensor[] tensors = new Tensor[shapes.length];
            for (int i = 0; i < shapes.length; i++) {
                int[] shape = shapes[i];
                float[] numbers = new float[shape[0] * shape[1] * shape[2] * size];
                IntStream.range(0, numbers.length).forEach(at -> numbers[at] = random.nextInt(-64, 65) / 32f);
                models[i] =
                        Model.of(shape, at -> numbers[((at[0] * shape[1] + at[1]) * shape[2] + at[2]) * size + at[3]]);
                FloatTensor floats = FloatTensor.of(device, numbers).reshape(shape);
                tensors[i] = type == ElementType.HALF ? floats.toHalf() : floats.toBFloat16();
            }
            Attention all = Attention.of(tensors[0], tensors[1], tensors[2], tensors[3]);
            for (Attention call : List.of(all, all.causal())) {
                device.call(call);
                double[] expected =
                        attention(models[0], models[1], models[2], call, keys).values();
                assertArrayEquals(expected, tensors[3].toDouble().toArray(), tolerance);
            }
        }
    }

    @EachDevice
    void onePlanServesACacheAsItFills(Device device) {
        Sample q = Model.sample(device, ElementType.FLOAT, random, 1, 3, 1, 70);
        Sample k = Model.sample(device, ElementType.FLOAT, random, 1, 1, 600, 70);
        Sample v = Model.sample(device, ElementType.FLOAT, random, 1, 1, 600, 70);
        ((FloatTensor) v.tensor()).select(2, 599).fill(Float.NaN);
        FloatTensor out = FloatTensor.zeros(device, 1, 3, 1, 70);
        IntParam keys = new IntParam(0);
        Attention call = Attention.of(q.tensor(), k.tensor(), v.tensor(), out)
                .scale(0.01f)
                .keyCount(keys);
        try (Plan plan = new TaskGraph().call("attend", call).compile(device)) {
            for (int count : new int[] {1, 0, 65, 599}) {
                keys.set(count);
                plan.run();
                Expect.near(attention(q.model(), k.model(), v.model(), call, count), out, 128);
            }
            keys.set(601);
            Expect.refusal(IndexOutOfBoundsException.class, "601 keys of 600", plan::run);
        }
    }

    @Test
    void mistakesAreNamed() {
        FloatTensor x = FloatTensor.zeros(Device.byId("cpu"), 3, 4, 8);
        FloatTensor two = x.slice(0, 0, 2);
        Expect.refusal("must divide", () -> Attention.of(x, two, two, x.copy()));
        Expect.refusal("v must match k", () -> Attention.of(x, x, two, x.copy()));
        Expect.refusal("bfloat16s", () -> Attention.of(x, x, x, x.toDouble()));
        Expect.refusal("overlaps", () -> Attention.of(x, x, x, x));
    }
}
