package dev.zonda.conformance;

import dev.zonda.Device;
import dev.zonda.IntTensor;
import java.util.Arrays;
import java.util.Random;

/** Sorts a tensor on the current device, and says whether the result is right. */
public final class Sort {
    private Sort() {}

    public static void main(String[] arguments) {
        int[] values = new Random(1).ints(20_000).toArray();
        try (IntTensor tensor = IntTensor.of(Device.current(), values);
                IntTensor sorted = tensor.sort()) {
            Arrays.sort(values);
            System.out.println("sorted: " + Arrays.equals(values, sorted.toArray()));
        }
    }
}
