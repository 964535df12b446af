package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.Storage;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * What a tensor should hold, in plain Java: row-major doubles, which hold every value that the tests use exactly.
 * Integer elements are small, and so never wrap.
 */
record Model(int[] shape, double[] values) {
    private static final int[] EXTENTS = {0, 1, 1, 2, 2, 3, 3, 5, 7, 13};

    /** A tensor, and what it holds. */
    record Sample(Tensor tensor, Model model) {}

    static Model of(int[] shape, ToDoubleFunction<int[]> element) {
        double[] values = new double[Arrays.stream(shape).reduce(1, (a, b) -> a * b)];
        Arrays.setAll(values, flat -> {
            int[] index = new int[shape.length];
            for (int axis = shape.length - 1, rest = flat; axis >= 0; rest /= shape[axis--]) {
                index[axis] = rest % shape[axis];
            }
            return element.applyAsDouble(index);
        });
        return new Model(shape, values);
    }

    static int[] randomShape(Random random, int leastRank) {
        return random.ints(leastRank + random.nextInt(5 - leastRank), 0, EXTENTS.length)
                .map(i -> EXTENTS[i])
                .toArray();
    }

    /** Whole numbers from -9 to 9, behind a random view of a larger tensor with its axes in another order. */
    static Sample sample(Device device, ElementType type, Random random, int... shape) {
        Model model = of(shape, index -> random.nextInt(19) - 9);
        if (random.nextInt(3) == 0) {
            return new Sample(model.toTensor(device, type), model);
        }
        int[] order = IntStream.range(0, shape.length).toArray();
        for (int axis = 1; axis < order.length; axis++) {
            int other = random.nextInt(axis + 1);
            order[axis] = order[other];
            order[other] = axis;
        }
        int[] steps = random.ints(shape.length, 0, 4)
                .map(i -> new int[] {1, 1, 2, -1}[i])
                .toArray();
        int[] outer = new int[shape.length];
        for (int axis = 0; axis < shape.length; axis++) {
            outer[order[axis]] = 1 + shape[axis] * Math.abs(steps[axis]);
        }
        Tensor whole = of(outer, index -> {
                    int[] inner = new int[shape.length];
                    for (int axis = 0; axis < shape.length; axis++) {
                        int along = steps[axis] > 0 ? index[order[axis]] - 1 : shape[axis] - index[order[axis]];
                        if (along < 0 || along % steps[axis] != 0 || along / Math.abs(steps[axis]) >= shape[axis]) {
                            return 99;
                        }
                        inner[axis] = along / Math.abs(steps[axis]);
                    }
                    return model.at(inner);
                })
                .toTensor(device, type);
        Layout layout = Views.permute(whole.layout, order);
        for (int axis = 0; axis < shape.length; axis++) {
            long end = layout.shape[axis];
            layout = steps[axis] > 0
                    ? Views.slice(layout, axis, 1, end, steps[axis])
                    : Views.slice(layout, axis, end - 1, 0, -1);
        }
        return new Sample(Tensors.view(whole, layout), model);
    }

    /** Copies bytes, so that it does not depend on the kernels under test. */
    Tensor toTensor(Device device, ElementType type) {
        Tensor tensor = Tensors.allocate(device, type, Tensor.widen(shape));
        ByteBuffer bytes = ByteBuffer.allocate(values.length * type.bytes() + 8).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < values.length; i++) {
            bytes.putLong(
                    i * type.bytes(),
                    switch (type) {
                        case HALF -> halfBits((float) values[i]);
                        case BFLOAT16 -> Float.floatToRawIntBits((float) values[i]) >>> 16;
                        case FLOAT -> Float.floatToRawIntBits((float) values[i]);
                        case DOUBLE -> Double.doubleToRawLongBits(values[i]);
                        default -> (long) values[i];
                    });
        }
        tensor.storage.transferBytes(0, bytes.array(), values.length * type.bytes(), true);
        return tensor;
    }

    /** Of 0, or of a normal half. */
    private static int halfBits(float value) {
        int bits = Float.floatToRawIntBits(value);
        return value == 0 ? 0 : bits >>> 16 & 0x8000 | ((bits & 0x7fffffff) >>> 13) - (112 << 10);
    }

    /** Leading indices beyond the rank are ignored, and an axis of extent 1 takes any index. */
    double at(int... index) {
        int flat = 0;
        for (int axis = 0; axis < shape.length; axis++) {
            flat = flat * shape[axis] + (shape[axis] == 1 ? 0 : index[index.length - shape.length + axis]);
        }
        return values[flat];
    }

    /** The elements along an axis, through an index that lacks that axis. */
    double[] line(int axis, int[] index) {
        return IntStream.range(0, shape[axis])
                .mapToDouble(step -> at(insert(index, axis, step)))
                .toArray();
    }

    Model reduce(int axis, ToDoubleFunction<double[]> reduction) {
        return of(remove(shape, axis), index -> reduction.applyAsDouble(line(axis, index)));
    }

    Model mapLines(int axis, Function<double[], double[]> transform) {
        double[][] lines = new double[values.length / Math.max(1, shape[axis])][];
        int[] next = {0};
        Model numbers = of(remove(shape, axis), index -> next[0]++);
        return of(shape, index -> {
            int[] others = remove(index, axis);
            int line = (int) numbers.at(others);
            lines[line] = lines[line] != null ? lines[line] : transform.apply(line(axis, others));
            return lines[line][index[axis]];
        });
    }

    static int[] insert(int[] index, int axis, int... values) {
        return IntStream.concat(
                        IntStream.concat(Arrays.stream(index, 0, axis), Arrays.stream(values)),
                        Arrays.stream(index, axis, index.length))
                .toArray();
    }

    static int[] remove(int[] index, int axis) {
        return IntStream.range(0, index.length)
                .filter(other -> other != axis)
                .map(other -> index[other])
                .toArray();
    }

    /** Zeros of either sign are alike. */
    void check(Tensor tensor) {
        assertArrayEquals(Tensor.widen(shape), tensor.shape());
        double[] rounded = Arrays.stream(values)
                .map(value -> tensor instanceof HalfTensor ? Storage.roundToHalf((float) value) : value)
                .map(value -> tensor instanceof BFloat16Tensor ? Storage.roundToBFloat16((float) value) : value)
                .toArray();
        double[] actual = new double[values.length];
        Object array = call(tensor, "toArray");
        Arrays.setAll(actual, i -> Array.getDouble(array, i));
        assertArrayEquals(rounded, actual, 0.0, () -> Tensors.describe(tensor));
    }

    /** Calls the public method that each type of tensor has by this name. */
    static Object call(Tensor tensor, String name, Object... arguments) {
        for (Method method : tensor.getClass().getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                try {
                    return method.invoke(tensor, arguments);
                } catch (InvocationTargetException thrown) {
                    throw (RuntimeException) thrown.getCause();
                } catch (IllegalArgumentException | IllegalAccessException otherOverload) {
                    continue;
                }
            }
        }
        throw new AssertionError(Tensors.describe(tensor) + " has no " + name + Arrays.toString(arguments));
    }
}
