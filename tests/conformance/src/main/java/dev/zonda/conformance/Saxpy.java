package dev.zonda.conformance;

import dev.zonda.Device;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Runs one kernel on the current device, and says whether the result is right. */
public final class Saxpy {
    private Saxpy() {}

    public static void main(String[] arguments) {
        Device device = Device.current();
        float[] x = new float[1000];
        float[] y = new float[x.length];
        Arrays.fill(x, 3);
        Arrays.fill(y, 1);
        device.forEach(x.length, i -> y[i] = 2 * x[i] + y[i]);
        boolean right = IntStream.range(0, y.length).allMatch(i -> y[i] == 7);
        System.out.println("saxpy on " + device.id() + " is " + (right ? "right" : "wrong") + ", on "
                + System.getProperty("os.name") + " " + System.getProperty("os.arch"));
    }
}
