package dev.zonda.conformance;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.Inspection;
import dev.zonda.IntTensor;
import dev.zonda.KernelOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Writes to a folder the SPIR-V of a loop for each kind of schedule, as large launches get it, and prints the schedules. */
public final class ScheduledLoops {
    private final Device device;
    private final int side;
    private final FloatTensor a;
    private final FloatTensor b;
    private final FloatTensor out;

    private ScheduledLoops(Device device, int side) {
        this.device = device;
        this.side = side;
        a = FloatTensor.zeros(device, side, side);
        b = FloatTensor.zeros(device, side, side);
        out = FloatTensor.zeros(device, side, side);
    }

    public static void main(String[] arguments) throws IOException {
        Device exact = Device.current();
        for (Device device : new Device[] {exact, exact.with(KernelOption.FAST_MATH)}) {
            for (Map.Entry<String, Inspection> loop :
                    new ScheduledLoops(device, 2048).all().entrySet()) {
                String name = loop.getKey() + (device == exact ? "" : "-fast");
                Files.write(
                        Path.of(arguments[0], name + ".spv"), loop.getValue().spirv());
                System.out.println(name + ": " + loop.getValue().schedule());
            }
        }
    }

    private Map<String, Inspection> all() {
        return Map.ofEntries(
                Map.entry("softmax", softmax(side)),
                Map.entry("softmax-short", softmax(side / 4)),
                Map.entry("softmax-long", softmax(side * 32 - 1)),
                Map.entry("matvec", sums((i, j, k) -> a.get(i, k) * b.get(0, k))),
                Map.entry("vecmat", sums((i, j, k) -> a.get(k, i) * b.get(0, k))),
                Map.entry("product", product((i, j, k) -> a.get(i, k) * b.get(k, j))),
                Map.entry("product-nt", product((i, j, k) -> a.get(i, k) * b.get(j, k))),
                Map.entry("sparse", sparse()),
                Map.entry("nearest", nearest()),
                Map.entry("convolution", convolution()),
                Map.entry("quotients", quotients(side + 1L, side - 1L)),
                Map.entry("transpose", device.inspect(side, side, (i, j) -> out.set(j, i, a.get(i, j)))));
    }

    private interface Summand {
        float at(int i, int j, int k);
    }

    private float sum(int i, int j, Summand summand) {
        float sum = 0;
        for (int k = 0; k < side; k++) {
            sum += summand.at(i, j, k);
        }
        return sum;
    }

    private Inspection sums(Summand summand) {
        return device.inspect(side, i -> out.set(0, i, sum(i, 0, summand)));
    }

    private Inspection product(Summand summand) {
        return device.inspect(side, side, (i, j) -> out.set(i, j, sum(i, j, summand)));
    }

    private Inspection softmax(int length) {
        FloatTensor in = FloatTensor.zeros(device, side / 4, length);
        FloatTensor shares = FloatTensor.zeros(device, side / 4, length);
        return device.inspect(side / 4, i -> {
            float largest = Float.NEGATIVE_INFINITY;
            for (int k = 0; k < length; k++) {
                largest = Math.max(largest, in.get(i, k));
            }
            float total = 0;
            for (int k = 0; k < length; k++) {
                total += (float) Math.exp(in.get(i, k) - largest);
            }
            for (int k = 0; k < length; k++) {
                shares.set(i, k, (float) Math.exp(in.get(i, k) - largest) / total);
            }
        });
    }

    private Inspection quotients(long first, long second) {
        return device.inspect(side * side, i -> out.set(i, i / first % second + i % first / second));
    }

    private Inspection sparse() {
        IntTensor numbers = IntTensor.zeros(device, side * side);
        return device.inspect(side * side - 1, row -> {
            float sum = 0;
            for (int k = numbers.get(row); k < numbers.get(row + 1); k++) {
                sum += a.get(k) * b.get(numbers.get(k));
            }
            out.set(row, sum);
        });
    }

    private Inspection nearest() {
        return device.inspect(side, i -> {
            float least = Float.POSITIVE_INFINITY;
            for (int j = 0; j < side; j++) {
                float distance = sum(i, j, (p, q, k) -> (a.get(p, k) - b.get(q, k)) * (a.get(p, k) - b.get(q, k)));
                if (distance < least) {
                    least = distance;
                }
            }
            out.set(i, least);
        });
    }

    private Inspection convolution() {
        int width = side / 8;
        int channels = side * side / (width * width);
        FloatTensor picture = a.reshape(channels, width, width);
        return device.inspect(width, width, (r, c) -> {
            float sum = 0;
            for (int channel = 0; channel < channels; channel++) {
                for (int tap = 0; tap < 9; tap++) {
                    int y = r + tap / 3 - 1;
                    int x = c + tap % 3 - 1;
                    if (y >= 0 && y < width && x >= 0 && x < width) {
                        sum += picture.get(channel, y, x) * b.get(channel, tap);
                    }
                }
            }
            out.set(r, c, sum);
        });
    }
}
