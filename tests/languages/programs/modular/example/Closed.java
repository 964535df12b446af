package example;

import dev.zonda.Device;
import java.util.Arrays;

/** Its module opens and exports nothing. */
public class Closed {
    private final int[] out = new int[3];
    private int step = 7;

    private void store(int i) {
        out[i] = i * step;
    }

    public static void main(String[] arguments) {
        Closed closed = new Closed();
        Device.current().forEach(3, closed::store);
        System.out.println(Arrays.toString(closed.out));
    }
}
