package example;

import static example.Blocks.AREA;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;

/** Compresses a picture and restores it. Between the pixels that go in and those that come out, all stays on the device. */
final class DeviceCodec {
    private DeviceCodec() {}

    /** Gives the share of the coefficients that are not 0. */
    static double run(Device device, Blocks blocks, int[] pixels, int[] restored) {
        int rows = blocks.rows();
        try (FloatTensor basis = FloatTensor.of(device, Blocks.basis(), AREA, AREA);
                FloatTensor samples = FloatTensor.zeros(device, rows, AREA);
                FloatTensor waves = FloatTensor.zeros(device, rows, AREA)) {
            device.forEach(rows, AREA, (r, c) -> samples.set(r, c, blocks.sample(pixels, r, c)));
            device.call(Gemm.of(samples, basis, waves));
            device.forEach(rows, AREA, (r, c) -> waves.set(r, c, Blocks.quantize(waves.get(r, c), r, c)));
            int kept = device.reduceInt(waves.length(), 0, i -> waves.get(i) != 0 ? 1 : 0, Integer::sum);

            device.call(Gemm.of(waves, basis.transpose(), samples));
            device.forEach(blocks.height(), blocks.width(), (y, x) -> {
                int at = blocks.indexOf(y, x);
                int own = y * blocks.width() + x;
                restored[own] =
                        Blocks.pixel(pixels[own], samples.get(at), samples.get(at + AREA), samples.get(at + 2 * AREA));
            });
            return (double) kept / waves.length();
        }
    }
}
