package dev.zonda.conformance;

import dev.zonda.BFloat16Tensor;
import dev.zonda.ByteTensor;
import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.HalfTensor;
import dev.zonda.Inspection;
import dev.zonda.IntTensor;
import dev.zonda.Kernel2D;
import dev.zonda.KernelOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Writes to a folder the SPIR-V of a large product for each kind of narrow number, and prints the schedules. */
public final class NarrowProducts {
    private NarrowProducts() {}

    public static void main(String[] arguments) throws IOException {
        Device device = Device.current().with(KernelOption.FAST_MATH);
        int side = Integer.getInteger("side", 1024);
        FloatTensor floats = FloatTensor.zeros(device, side, side);
        IntTensor ints = IntTensor.zeros(device, side, side);
        HalfTensor halves = floats.toHalf();
        BFloat16Tensor shortFloats = floats.toBFloat16();
        ByteTensor bytes = ints.toByte();
        Map<String, Kernel2D> all = Map.of(
                "halves",
                (i, j) -> {
                    float sum = 0;
                    for (int k = 0; k < side; k++) {
                        sum += halves.get(i, k) * halves.get(k, j);
                    }
                    floats.set(i, j, sum);
                },
                "bfloat16s",
                (i, j) -> {
                    float sum = 0;
                    for (int k = 0; k < side; k++) {
                        sum += shortFloats.get(i, k) * shortFloats.get(j, k);
                    }
                    floats.set(i, j, sum);
                },
                "bytes",
                (i, j) -> {
                    int sum = 0;
                    for (int k = 0; k < side; k++) {
                        sum += bytes.get(i, k) * bytes.get(k, j);
                    }
                    ints.set(i, j, sum);
                },
                "unsigned-bytes",
                (i, j) -> {
                    int sum = 0;
                    for (int k = 0; k < side; k++) {
                        sum += (bytes.get(i, k) & 0xff) * bytes.get(j, k);
                    }
                    ints.set(i, j, sum);
                });
        for (Map.Entry<String, Kernel2D> product : all.entrySet()) {
            Inspection seen = device.inspect(side, side, product.getValue());
            Files.write(Path.of(arguments[0], product.getKey() + ".spv"), seen.spirv());
            System.out.println(product.getKey() + ": " + seen.schedule());
        }
    }
}
