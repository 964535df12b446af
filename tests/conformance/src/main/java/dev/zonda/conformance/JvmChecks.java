package dev.zonda.conformance;

import dev.zonda.Device;

/** Sees whether the JVM's checks that rely on signals still work, once every device has run a kernel. */
public final class JvmChecks {
    private static int zero;
    private static int[] nothing;

    private JvmChecks() {}

    public static void main(String[] arguments) {
        for (Device device : Device.all()) {
            device.use(() -> Saxpy.main(arguments));
        }
        int caught = 0;
        // Often enough for the compiled code to be tried too.
        for (int i = 0; i < 20_000; i++) {
            try {
                System.out.println(1 / zero);
            } catch (ArithmeticException e) {
                caught++;
            }
            try {
                System.out.println(nothing.length);
            } catch (NullPointerException e) {
                caught++;
            }
        }
        System.out.println("caught " + caught);
    }
}
