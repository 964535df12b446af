package example;

import static example.Blocks.AREA;

/** The steps of {@link DeviceCodec} in plain Java, on one thread. */
final class PlainCodec {
    private PlainCodec() {}

    static void run(Blocks blocks, int[] pixels, int[] restored) {
        float[] basis = Blocks.basis();
        float[] inverse = new float[basis.length];
        for (int i = 0; i < basis.length; i++) {
            inverse[i] = basis[i % AREA * AREA + i / AREA];
        }
        float[] samples = new float[blocks.rows() * AREA];
        for (int i = 0; i < samples.length; i++) {
            samples[i] = blocks.sample(pixels, i / AREA, i % AREA);
        }
        float[] waves = multiply(samples, basis);
        for (int i = 0; i < waves.length; i++) {
            waves[i] = Blocks.quantize(waves[i], i / AREA, i % AREA);
        }
        samples = multiply(waves, inverse);
        for (int i = 0; i < restored.length; i++) {
            int at = blocks.indexOf(i / blocks.width(), i % blocks.width());
            restored[i] = Blocks.pixel(pixels[i], samples[at], samples[at + AREA], samples[at + 2 * AREA]);
        }
    }

    private static float[] multiply(float[] rows, float[] square) {
        float[] product = new float[rows.length];
        for (int start = 0; start < rows.length; start += AREA) {
            for (int k = 0; k < AREA; k++) {
                float factor = rows[start + k];
                for (int c = 0; c < AREA; c++) {
                    product[start + c] += factor * square[k * AREA + c];
                }
            }
        }
        return product;
    }
}
