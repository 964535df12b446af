package dev.zonda.benchmarks.gpu;

import dev.zonda.Device;
import dev.zonda.KernelOption;
import dev.zonda.TensorScope;
import dev.zonda.benchmarks.Measurement;
import java.util.Locale;
import java.util.Set;

/**
 * Checks and times the loops of {@link GpuReport} on one device beside another, such as one card through Vulkan and
 * through CUDA. The arguments are the ids of the device and of its peer.
 */
public final class DevicesReport {
    private DevicesReport() {}

    public static void main(String[] arguments) {
        if (arguments.length != 2) {
            throw new IllegalArgumentException("Give the ids of a device and of its peer, such as: vulkan cuda");
        }
        Device device = Device.byId(arguments[0]);
        Device peer = Device.byId(arguments[1]);
        print(
                "| Workload | %s, ms | %s, ms | Ratio | Fast math: %1$s | %2$s | Ratio |%n|---|--:|--:|--:|--:|--:|--:|",
                device.id(), peer.id());
        Set<String> names = new Workloads(device).all().keySet();
        double exactMean = 1;
        double fastMean = 1;
        for (String name : names) {
            Pair exact = Pair.of(name, device, peer, GpuReport.EXACT_TOLERANCE);
            Pair fast = Pair.of(
                    name,
                    device.with(KernelOption.FAST_MATH),
                    peer.with(KernelOption.FAST_MATH),
                    GpuReport.FAST_TOLERANCE);
            print("| %s | %s | %s |", name, exact.cells(), fast.cells());
            exactMean *= Math.pow(exact.ratio, 1.0 / names.size());
            fastMean *= Math.pow(fast.ratio, 1.0 / names.size());
        }
        print("| geometric mean | | | **%.2f** | | | **%.2f** |", exactMean, fastMean);
    }

    private record Pair(double own, double peer, double ratio) {
        static Pair of(String name, Device device, Device peer, double tolerance) {
            Measurement own = measure(name, device);
            Measurement other = measure(name, peer);
            return new Pair(own.milliseconds(), other.milliseconds(), own.against(other, name, tolerance));
        }

        String cells() {
            return String.format(Locale.ROOT, "%.3f | %.3f | **%.2f**", own, peer, ratio);
        }
    }

    private static Measurement measure(String name, Device device) {
        TensorScope scope = TensorScope.open();
        try (scope) {
            return new Workloads(device).all().get(name).get().measure();
        }
    }

    private static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }
}
