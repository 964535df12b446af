package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.zonda.Model.Sample;
import dev.zonda.internal.ElementType;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Against the sums that define the transform. The conformance suites compare longer ones with SciPy. */
class FftTest {
    private final TensorScope scope = TensorScope.open();
    private final Random random = new Random(1);

    @AfterEach
    void closeTensors() {
        scope.close();
    }

    private static Model transform(Model x, int axis, int sign) {
        int n = x.shape()[axis];
        int last = x.shape().length - 1;
        return Model.of(x.shape(), at -> {
            double sum = 0;
            int[] from = at.clone();
            for (int j = 0; j < n; j++) {
                double angle = sign * 2 * Math.PI * (j * at[axis] % n) / n;
                from[axis] = j;
                from[last] = 0;
                double re = x.at(from);
                from[last] = 1;
                double im = x.at(from);
                sum += at[last] == 0
                        ? re * Math.cos(angle) - im * Math.sin(angle)
                        : re * Math.sin(angle) + im * Math.cos(angle);
            }
            return sum;
        });
    }

    private Sample numbers(Device device, ElementType type, int... shape) {
        Model model = Model.of(shape, at -> random.nextInt(19) - 9);
        return new Sample(model.toTensor(device, type), model);
    }

    @EachProvider
    void anyLengthGoesThereAndBack(Device device) {
        for (int n : new int[] {1, 2, 7, 32, 240, 101}) {
            Sample x = numbers(device, ElementType.FLOAT, 2, n, 2);
            Tensor spectrum = Fft.forward(x.tensor());
            Expect.near(transform(x.model(), 1, -1), spectrum, 8);
            Expect.near(x.model(), Fft.inverse(spectrum), 16);
        }
        assertArrayEquals(
                new long[] {0, 4, 2},
                Fft.forward(FloatTensor.zeros(device, 0, 4, 2)).shape());
    }

    /** A GPU takes these through local memory, in one pass or in several. Each has a few waves, and so a known spectrum. */
    @EachProvider
    void largeTransformsFindTheirWaves(Device device) {
        for (int[] shape : new int[][] {{35, 1024, 1}, {1, 6 * 7 * 25 * 32, 1}, {3, 120, 99}}) {
            int n = shape[1];
            int inner = shape[2];
            float[] signal = new float[2 * shape[0] * n * inner];
            float[] expected = new float[signal.length];
            for (int line = 0; line < shape[0] * inner; line++) {
                int start = 2 * (line / inner * n * inner + line % inner);
                for (int wave : random.ints(5, 0, n).toArray()) {
                    expected[start + 2 * wave * inner] += n;
                    for (int j = 0; j < n; j++) {
                        double angle = 2 * Math.PI * ((long) j * wave % n) / n;
                        signal[start + 2 * j * inner] += (float) Math.cos(angle);
                        signal[start + 2 * j * inner + 1] += (float) Math.sin(angle);
                    }
                }
            }
            FloatTensor spectrum = Fft.forward(FloatTensor.of(device, signal).reshape(shape[0], n, inner, 2), 1);
            assertArrayEquals(expected, spectrum.toArray(), n * 2e-6f);
            assertArrayEquals(signal, Fft.inverse(spectrum, 1).toArray(), 1e-5f);
        }
    }

    /** On a GPU, the first two take one pass, of which the second's halves have an odd length. */
    @EachProvider
    void largeRowsOfRealsHaveTheSpectraOfComplexOnes(Device device) {
        for (int[] shape : new int[][] {{67, 1024}, {331, 210}, {2, 40_000}}) {
            int n = shape[1];
            float[] signal = new float[shape[0] * n];
            float[] complex = new float[2 * signal.length];
            for (int i = 0; i < signal.length; i++) {
                signal[i] = random.nextFloat(-1, 1);
                complex[2 * i] = signal[i];
            }
            FloatTensor whole = Fft.forward(FloatTensor.of(device, complex).reshape(shape[0], n, 2), 1);
            FloatTensor half = Fft.forwardReal(FloatTensor.of(device, signal).reshape(shape[0], n), 1);
            assertArrayEquals(whole.slice(1, 0, n / 2 + 1).toArray(), half.toArray(), (float) Math.sqrt(n) * 2e-6f);
            assertArrayEquals(signal, Fft.inverseReal(half, n, 1).toArray(), 1e-5f);
        }
    }

    @EachProvider
    void doublesOverSeveralAxesOfAView(Device device) {
        Sample x = Model.sample(device, ElementType.DOUBLE, random, 4, 3, 2, 2);
        Model expected = transform(transform(x.model(), 0, -1), 2, -1);
        Expect.near(expected, Fft.forward(x.tensor(), -1, 0), 8);
        Expect.near(expected, Fft.forward(((DoubleTensor) x.tensor()).copy(), -1, 0), 8);
    }

    @EachProvider
    void realsHaveHalfASpectrum(Device device) {
        for (int n : new int[] {1, 2, 7, 16}) {
            Sample x = numbers(device, ElementType.FLOAT, n, 2);
            Model complex =
                    Model.of(new int[] {n, 2, 2}, at -> at[2] == 0 ? x.model().at(at[0], at[1]) : 0);
            Model whole = transform(transform(complex, 0, -1), 1, -1);
            Tensor spectrum = Fft.forwardReal(x.tensor(), 1, 0);
            Expect.near(Model.of(new int[] {n / 2 + 1, 2, 2}, whole::at), spectrum, 8);
            Expect.near(x.model(), Fft.inverseReal(spectrum, n, 1, 0), 8);
        }
    }

    @EachDevice
    void aPlanKeepsItsScratchMemoryBeyondAScope(Device device) {
        FloatTensor signal = FloatTensor.zeros(device, 64);
        FloatTensor spectrum = FloatTensor.zeros(device, 33, 2);
        IntParam tone = new IntParam(0);
        TaskGraph graph = new TaskGraph()
                .forEach("tone", 64, i -> signal.set(i, FloatMath.cos(FloatMath.PI * i * tone.get() / 32)))
                .call("transform", Fft.of(Fft.Kind.FORWARD_REAL, signal, spectrum));
        TensorScope inner = TensorScope.open();
        try (Plan plan = graph.compile(device)) {
            inner.close();
            for (int hidden : new int[] {5, 20, 31}) {
                tone.set(hidden);
                plan.run();
                assertEquals(32, spectrum.get(hidden, 0), 1e-3);
            }
            assertEquals(2, plan.profile().tasks().size());
        }
    }

    @EachDevice
    void aCallThatIsRunAgainSeesItsOperandsAsTheyAreThen(Device device) {
        FloatTensor signal = FloatTensor.full(device, 1, 64);
        FloatTensor spectrum = FloatTensor.zeros(device, 33, 2);
        Fft transform = Fft.of(Fft.Kind.FORWARD_REAL, signal, spectrum);
        device.call(transform);
        FloatTensor waiting = spectrum.add(signal.get(0)).add(signal.slice(0, 0, 2));
        signal.fill(2);
        device.call(transform);
        assertEquals(List.of(66f, 128f), List.of(waiting.get(0, 0), spectrum.get(0, 0)));
        assertEquals("built-in", device.withProvider("built-in").providerOf(transform));
        device.call(transform);
        signal.close();
        assertThrows(IllegalStateException.class, () -> device.call(transform));
    }

    @Test
    void mistakesAreNamed() {
        Device device = Device.byId("cpu");
        FloatTensor x = FloatTensor.zeros(device, 4, 2);
        assertEquals("rustfft", device.providerOf(Fft.of(Fft.Kind.FORWARD, x, x.copy())));
        FloatTensor reals = FloatTensor.zeros(device, 6);
        assertEquals("rustfft", device.providerOf(Fft.of(Fft.Kind.FORWARD_REAL, reals, x)));
        assertEquals("rustfft", device.providerOf(Fft.of(Fft.Kind.INVERSE_REAL, x, reals)));
        Expect.refusal("forwardReal", () -> Fft.forward(x.reshape(8)));
        Expect.refusal("no axis 1", () -> Fft.forward(x, 1));
        Expect.refusal("twice", () -> Fft.forward(x, 0, -1));
        Expect.refusal("no points", () -> Fft.forward(x.slice(0, 0, 0)));
        Expect.refusal("floats or doubles", () -> Fft.forward(x.toHalf()));
        Expect.refusal("spectrum of 8 reals", () -> Fft.inverseReal(x, 8));
        Expect.refusal("overlaps", () -> Fft.of(Fft.Kind.FORWARD, x, x));
        Expect.refusal("shape [4, 2, 2]", () -> Fft.of(Fft.Kind.FORWARD_REAL, x, x.copy()));
        Expect.refusal("built-in", () -> device.withProvider("nobody").call(Fft.of(Fft.Kind.INVERSE, x, x.copy())));
    }
}
