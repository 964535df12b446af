package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.internal.ElementType;
import java.lang.reflect.Array;
import java.util.Arrays;
import org.junit.jupiter.api.function.Executable;

/** Assertions on floats and doubles alike, and on messages. */
final class Expect {
    private Expect() {}

    static void refusal(Class<? extends Exception> type, String words, Executable mistake) {
        String message = assertThrows(type, mistake).getMessage();
        assertTrue(message.contains(words), message);
    }

    static void refusal(String words, Executable mistake) {
        refusal(IllegalArgumentException.class, words, mistake);
    }

    /** The error may be so many roundings of the tensor's type, of the largest element. */
    static void near(Model expected, Tensor actual, double roundings) {
        assertArrayEquals(Tensor.widen(expected.shape()), actual.shape());
        double largest = Arrays.stream(expected.values()).map(Math::abs).max().orElse(0);
        double unit = actual.type() == ElementType.DOUBLE ? 0x1p-52 : 0x1p-23;
        assertArrayEquals(expected.values(), modelOf(actual).values(), roundings * unit * largest);
    }

    static Model modelOf(Tensor tensor) {
        int[] shape = Arrays.stream(tensor.shape()).mapToInt(Math::toIntExact).toArray();
        Object array = Model.call(tensor, "toArray");
        double[] values = new double[tensor.length()];
        Arrays.setAll(values, i -> Array.getDouble(array, i));
        return new Model(shape, values);
    }
}
