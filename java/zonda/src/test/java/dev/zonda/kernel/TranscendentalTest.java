package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.bits;
import static dev.zonda.kernel.Jvm.requireDoubles;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.FloatMath;
import dev.zonda.Kernel1D;
import dev.zonda.KernelOption;
import java.util.stream.IntStream;

/** That each function is wired to the right one, with Java's special cases. The math library has its own tests. */
class TranscendentalTest {
    /** OpenCL's bound for each of the functions below, in ulps, and one more for the JVM's own error. */
    private static final int[] ULPS = {3, 4, 4, 4, 4, 3, 5, 5, 6, 5, 5, 6, 5, 5, 6, 17, 7, 5};

    static float floatFunction(int which, float x, float y) {
        return switch (which) {
            case 0 -> FloatMath.cbrt(x);
            case 1 -> FloatMath.exp(x);
            case 2 -> FloatMath.expm1(x);
            case 3 -> FloatMath.log(x);
            case 4 -> FloatMath.log10(x);
            case 5 -> FloatMath.log1p(x);
            case 6 -> FloatMath.sin(x);
            case 7 -> FloatMath.cos(x);
            case 8 -> FloatMath.tan(x);
            case 9 -> FloatMath.asin(x);
            case 10 -> FloatMath.acos(x);
            case 11 -> FloatMath.atan(x);
            case 12 -> FloatMath.sinh(x);
            case 13 -> FloatMath.cosh(x);
            case 14 -> FloatMath.tanh(x);
            case 15 -> FloatMath.pow(x, y);
            case 16 -> FloatMath.atan2(x, y);
            default -> FloatMath.hypot(x, y);
        };
    }

    static double doubleFunction(int which, double x, double y) {
        return switch (which) {
            case 0 -> Math.cbrt(x);
            case 1 -> Math.exp(x);
            case 2 -> Math.expm1(x);
            case 3 -> Math.log(x);
            case 4 -> Math.log10(x);
            case 5 -> Math.log1p(x);
            case 6 -> Math.sin(x);
            case 7 -> Math.cos(x);
            case 8 -> Math.tan(x);
            case 9 -> Math.asin(x);
            case 10 -> Math.acos(x);
            case 11 -> Math.atan(x);
            case 12 -> Math.sinh(x);
            case 13 -> Math.cosh(x);
            case 14 -> Math.tanh(x);
            case 15 -> Math.pow(x, y);
            case 16 -> Math.atan2(x, y);
            default -> Math.hypot(x, y);
        };
    }

    private static void assertClose(double expected, double actual, double tolerance, String what) {
        boolean special = !Double.isFinite(expected) || expected == 0 && actual == 0;
        assertEquals(expected, actual, special ? 0 : tolerance, what);
        assertTrue(!special || bits(expected) == bits(actual), what);
    }

    @EachDevice
    void floatFunctionsKeepTheirBounds(Device device) {
        float[] v = Jvm.FLOATS;
        float[] out = new float[ULPS.length * v.length * v.length];
        device.forEach(
                ULPS.length,
                v.length,
                v.length,
                (f, a, b) -> out[(f * v.length + a) * v.length + b] = floatFunction(f, v[a], v[b]));
        for (int i = 0; i < out.length; i++) {
            int f = i / v.length / v.length;
            float x = v[i / v.length % v.length];
            float y = v[i % v.length];
            float expected = floatFunction(f, x, y);
            assertClose(expected, out[i], ULPS[f] * Math.ulp(expected), "function " + f + " of " + x + ", " + y);
        }
    }

    @EachDevice
    void doubleFunctionsKeepTheirBounds(Device device) {
        requireDoubles(device);
        double[] v = Jvm.DOUBLES;
        double[] out = new double[ULPS.length * v.length * v.length];
        device.forEach(
                ULPS.length,
                v.length,
                v.length,
                (f, a, b) -> out[(f * v.length + a) * v.length + b] = doubleFunction(f, v[a], v[b]));
        for (int i = 0; i < out.length; i++) {
            int f = i / v.length / v.length;
            double x = v[i / v.length % v.length];
            double y = v[i % v.length];
            double expected = doubleFunction(f, x, y);
            assertClose(expected, out[i], ULPS[f] * Math.ulp(expected), "function " + f + " of " + x + ", " + y);
        }
    }

    @EachDevice
    void aCallThatIsCastStraightBackNeedsNoDouble(Device device) {
        float[] x = {2};
        Kernel1D kernel = i -> x[i] =
                (float) Math.sqrt(x[i]) + (float) Math.exp(x[i]) + (float) (x[i] * 0.5) + (float) Math.pow(x[i], 1.5);
        assertFalse(device.inspect(kernel).ir().contains("f64"));
    }

    @EachDevice
    void fastMathStaysClose(Device device) {
        float[] out = new float[500];
        device.with(KernelOption.FAST_MATH).forEach(out.length, i -> out[i] = smooth(0.01f * (i + 1)));
        IntStream.range(0, out.length).forEach(i -> assertEquals(smooth(0.01f * (i + 1)), out[i], 1e-4));
    }

    private static float smooth(float x) {
        return FloatMath.exp(-x) * FloatMath.sin(x)
                + FloatMath.log(x) / 3
                + FloatMath.rsqrt(x)
                + FloatMath.cos(x) / (1 + x);
    }
}
