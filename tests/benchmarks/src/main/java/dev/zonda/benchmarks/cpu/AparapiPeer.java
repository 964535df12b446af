package dev.zonda.benchmarks.cpu;

import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.device.Device;
import com.aparapi.device.OpenCLDevice;

/** Aparapi on the OpenCL CPU device, with explicit transfers, so that no copy is timed. */
final class AparapiPeer implements Peer {
    private final Workload workload;
    private final Kernel kernel;
    private final Range range;

    AparapiPeer(String name, Workload workload) {
        this.workload = workload;
        Device device = OpenCLDevice.listDevices(Device.TYPE.CPU).get(0);
        long[] extent = workload.range();
        int columns = (int) extent[0];
        range = extent.length == 2
                ? device.createRange2D(columns, (int) extent[1], 64, 4)
                : device.createRange(columns, workload.isSum() ? Workload.LANES : 256);
        kernel = AparapiKernels.named(name, workload);
        kernel.setExplicit(true);
        for (Object argument : workload.arguments()) {
            if (argument instanceof float[] floats) {
                kernel.put(floats);
            } else if (argument instanceof int[] ints) {
                kernel.put(ints);
            }
        }
    }

    @Override
    public void run() {
        kernel.execute(range);
    }

    @Override
    public void fetch() {
        if (!kernel.isRunningCL()) {
            throw new IllegalStateException("Aparapi fell back to Java");
        }
        for (Object result : workload.arguments().subList(0, workload.results())) {
            if (result instanceof float[] floats) {
                kernel.get(floats);
            } else {
                kernel.get((int[]) result);
            }
        }
    }
}
