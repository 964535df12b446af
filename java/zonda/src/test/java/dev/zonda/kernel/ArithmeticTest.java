package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static dev.zonda.kernel.Jvm.bits;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.FloatMath;

/** Every pair of awkward values, through each operation. */
class ArithmeticTest {
    interface OnInts {
        long apply(int a, int b);
    }

    interface OnLongs {
        long apply(long a, long b);
    }

    interface OnFloats {
        long apply(float a, float b);
    }

    interface OnDoubles {
        long apply(double a, double b);
    }

    static void ints(Device device, OnInts f) {
        int n = Jvm.INTS.length;
        agrees(device, n * n, i -> f.apply(Jvm.INTS[i / n], Jvm.INTS[i % n]));
    }

    static void longs(Device device, OnLongs f) {
        int n = Jvm.LONGS.length;
        agrees(device, n * n, i -> f.apply(Jvm.LONGS[i / n], Jvm.LONGS[i % n]));
    }

    static void floats(Device device, OnFloats f) {
        int n = Jvm.FLOATS.length;
        agrees(device, n * n, i -> f.apply(Jvm.FLOATS[i / n], Jvm.FLOATS[i % n]));
    }

    static void doubles(Device device, OnDoubles f) {
        int n = Jvm.DOUBLES.length;
        agrees(device, n * n, i -> f.apply(Jvm.DOUBLES[i / n], Jvm.DOUBLES[i % n]));
    }

    static long mix(long... values) {
        long hash = 0;
        for (long value : values) {
            hash = (hash ^ value ^ hash >>> 29) * 0x9E3779B97F4A7C15L;
        }
        return hash;
    }

    @EachDevice
    void integersWrapShiftAndDivide(Device device) {
        ints(device, (a, b) -> mix(a + b, a - b, a * b, -a, ~a, a & b, a | b, a ^ b, a << b, a >> b, a >>> b));
        ints(
                device,
                (a, b) -> b == 0 ? 0 : mix(a / b, a % b, a / -1, a % -1, a / 8, a % 8, a / 7, a / Integer.MIN_VALUE));
        longs(device, (a, b) -> mix(a + b, a - b, a * b, -a, ~a, a & b, a | b, a ^ b, a << b, a >> b, a >>> b));
        longs(device, (a, b) -> b == 0 ? 0 : mix(a / b, a % b, a / -1, a / 8, a % 8, a / 1000003));
        longs(device, (a, b) -> bits(a < b, a <= b, a == b, a != b, a > b, a >= b));
    }

    @EachDevice
    void longsOfEveryLengthDivide(Device device) {
        agrees(device, 64 * 64 * 4, i -> {
            long b = mix(i, 2) >> i / 64;
            long multiple = (mix(i, 1) >> i) * b;
            long a = i < 64 * 64 ? mix(i, 1) >> i : multiple + i / (64 * 64) - 2;
            return b == 0 ? 0 : mix(a / b, a % b, Long.divideUnsigned(a, b), Long.remainderUnsigned(a, b));
        });
    }

    @EachDevice
    void manyConditionsWaitTogether(Device device) {
        agrees(device, 256, i -> {
            long total = 0;
            for (int round = 0; round < i % 3; round++) {
                long bits = mix(i, round + 1);
                for (int turn = 0; turn < i % 5; turn++) {
                    for (int line = 0; line < 5; line++) {
                        for (int bit = 0; bit < 8; bit++) {
                            total = (bits >> 8 * line + bit & 1) == 0 ? 3 * total : total + turn + 1;
                        }
                    }
                }
            }
            return total;
        });
    }

    @EachDevice
    void castsNarrowRoundAndSaturate(Device device) {
        ints(device, (a, b) -> mix((byte) a, (short) a, (char) a, bits((float) a), (char) (byte) b, (byte) (a + b)));
        longs(device, (a, b) -> mix((int) a, (char) a, bits((float) a), bits((float) (a + b))));
        floats(device, (a, b) -> mix((int) a, (long) a, (byte) a, (char) a, (short) (a * b), (long) (a * b)));
    }

    @EachDevice
    void floatsAreRoundedExactly(Device device) {
        floats(device, (a, b) -> mix(bits(a + b), bits(a - b), bits(a * b), bits(a / b), bits(a % b), bits(-a)));
        floats(
                device,
                (a, b) -> mix(
                        bits(a * b + a),
                        bits(Math.fma(a, b, a)),
                        bits((float) Math.sqrt(a)),
                        bits(a / 3),
                        bits(a + 0f)));
        floats(
                device,
                (a, b) -> bits(a < b, a <= b, a == b, a != b, a > b, a >= b, !(a < b), !(a >= b), a < 0.1, a >= 0.1));
    }

    @EachDevice
    void doublesAreRoundedExactly(Device device) {
        doubles(
                device,
                (a, b) -> mix(bits(a + b), bits(a - b), bits(a * b + a), bits(a / b), bits(a % b), bits(Math.sqrt(a))));
        doubles(device, (a, b) -> mix((int) a, (long) a, bits((float) a), bits(a < b, a <= b, a == b, !(a > b))));
        longs(device, (a, b) -> mix(bits((double) a), bits((double) (int) b)));
    }

    @EachDevice
    void exactFunctionsOfFloats(Device device) {
        floats(
                device,
                (a, b) -> mix(
                        bits(Math.min(a, b)),
                        bits(Math.max(a, b)),
                        bits(Math.abs(a)),
                        bits(Math.signum(a)),
                        bits(Math.max(a, 0f)),
                        bits(Math.min(a, 0f)),
                        bits(Math.max(-0f, a)),
                        bits(Math.min(a, -0f))));
        floats(
                device,
                (a, b) -> mix(
                        Math.round(a),
                        bits(FloatMath.floor(a)),
                        bits(FloatMath.ceil(a)),
                        bits(FloatMath.rint(a)),
                        (int) Math.floor(a),
                        bits(Math.ulp(a)),
                        Math.getExponent(a),
                        bits(Math.nextUp(a)),
                        bits(Math.nextDown(a))));
        floats(
                device,
                (a, b) -> mix(
                        bits(Math.scalb(a, (int) b)),
                        bits(Math.copySign(a, b)),
                        Float.compare(a, b),
                        Float.hashCode(a),
                        bits(Float.isNaN(a), Float.isFinite(a), Float.isInfinite(a)),
                        bits((float) Math.IEEEremainder(a, b))));
    }

    @EachDevice
    void exactFunctionsOfDoubles(Device device) {
        doubles(
                device,
                (a, b) -> mix(
                        bits(Math.min(a, b)),
                        bits(Math.max(a, b)),
                        bits(Math.abs(a)),
                        bits(Math.signum(a)),
                        Math.round(a),
                        bits(Math.floor(a)),
                        bits(Math.ceil(a)),
                        bits(Math.rint(a)),
                        bits(Math.fma(a, b, a))));
        doubles(
                device,
                (a, b) -> mix(
                        bits(Math.ulp(a)),
                        Math.getExponent(a),
                        bits(Math.nextAfter(a, b)),
                        bits(Math.scalb(a, (int) b)),
                        bits(Math.copySign(a, b)),
                        Double.compare(a, b),
                        Double.hashCode(a),
                        bits(Math.toRadians(a)),
                        bits(Math.toDegrees(a)),
                        bits(Math.IEEEremainder(a, b)),
                        bits(Math.nextAfter((float) a, b))));
    }

    /** NVIDIA's compilers have been known to forget that, once they have merged the negation into another operation. */
    @EachDevice
    void theLeastNumberIsItsOwnNegation(Device device) {
        ints(device, (a, b) -> mix(Math.max(b, Math.abs(a)), (byte) -(a + b), (short) -(a ^ b), Math.abs(b) >> 31));
        longs(device, (a, b) -> mix(Math.multiplyHigh(b, Math.abs(a)), (byte) Math.floorDiv(a + b, -1), (short) -b));
    }

    @EachDevice
    void functionsOfIntegers(Device device) {
        ints(
                device,
                (a, b) -> mix(
                        Math.min(a, b),
                        Math.max(a, b),
                        Math.abs(a),
                        Integer.bitCount(a),
                        Integer.numberOfLeadingZeros(a),
                        Integer.numberOfTrailingZeros(a),
                        Integer.highestOneBit(a),
                        Integer.lowestOneBit(a),
                        Integer.reverse(a),
                        Integer.reverseBytes(a),
                        Integer.rotateLeft(a, b),
                        Integer.rotateRight(a, b),
                        Integer.signum(a),
                        Integer.compareUnsigned(a, b),
                        Integer.toUnsignedLong(a),
                        Math.multiplyFull(a, b)));
        ints(
                device,
                (a, b) -> b == 0
                        ? 0
                        : mix(
                                Math.floorDiv(a, b),
                                Math.floorMod(a, b),
                                Integer.divideUnsigned(a, b),
                                Integer.remainderUnsigned(a, b)));
        longs(
                device,
                (a, b) -> mix(
                        Math.min(a, b),
                        Math.abs(a),
                        Long.bitCount(a),
                        Long.numberOfLeadingZeros(a),
                        Long.numberOfTrailingZeros(a),
                        Long.highestOneBit(a),
                        Long.reverse(a),
                        Long.reverseBytes(a),
                        Long.rotateLeft(a, (int) b),
                        Long.compareUnsigned(a, b),
                        Math.multiplyHigh(a, b),
                        Long.hashCode(a)));
        longs(
                device,
                (a, b) -> b == 0
                        ? 0
                        : mix(
                                Math.floorDiv(a, b),
                                Math.floorMod(a, b),
                                Long.divideUnsigned(a, b),
                                Long.remainderUnsigned(a, b)));
    }

    @EachDevice
    void exactOperationsThrowOnOverflow(Device device) {
        agrees(
                device,
                i -> mix(
                        Math.addExact(i, 5),
                        Math.multiplyExact(i, 1000),
                        Math.multiplyExact((long) i << 40, 77L),
                        Math.toIntExact(i),
                        Math.absExact(-i)));
        assertEquals(
                "integer overflow",
                agreesOnFault(device, i -> Math.addExact(i, Integer.MAX_VALUE - 99))
                        .getMessage());
        agreesOnFault(device, i -> Math.multiplyExact((long) i << 50, 9999L));
        agreesOnFault(device, i -> Math.subtractExact(Long.MIN_VALUE + 5, i));
        agreesOnFault(device, i -> Math.negateExact(i << 31));
        agreesOnFault(device, i -> Math.toIntExact((long) i << 30));
    }
}
