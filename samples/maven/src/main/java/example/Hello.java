package example;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import java.util.Arrays;

/** A kernel and a Gemm. Run it with {@code mvn compile exec:java}. */
public final class Hello {
    private Hello() {}

    public static void main(String[] arguments) {
        Device device = Device.current();
        try (FloatTensor a = FloatTensor.zeros(device, 2, 2);
                FloatTensor square = FloatTensor.zeros(device, 2, 2)) {
            device.forEach(2, 2, (row, column) -> a.set(row, column, 2 * row + column + 1));
            device.call(Gemm.of(a, a, square));
            System.out.println("On " + device + " and Java " + Runtime.version().feature() + ", the square of "
                    + Arrays.toString(a.toArray()) + " is " + Arrays.toString(square.toArray()));
        }
    }
}
