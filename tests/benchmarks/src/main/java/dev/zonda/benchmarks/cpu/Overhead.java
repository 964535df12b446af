package dev.zonda.benchmarks.cpu;

import dev.zonda.Device;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** A launch that is nearly all overhead. */
@State(Scope.Benchmark)
public class Overhead {
    private static final int COUNT = 100;

    private final Device device = Device.byId("cpu");
    private final float[] in = new float[COUNT];
    private final float[] out = new float[COUNT];

    @Benchmark
    public void forEach() {
        float[] x = in;
        float[] y = out;
        device.forEach(COUNT, i -> y[i] = 2 * x[i] + y[i]);
    }

    @Benchmark
    public void loop() {
        for (int i = 0; i < COUNT; i++) {
            out[i] = 2 * in[i] + out[i];
        }
    }
}
