package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.bits;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Kernel1D;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.commons.math3.special.Erf;
import org.apache.commons.math3.special.Gamma;
import org.apache.commons.math3.util.FastMath;
import org.joml.Matrix4f;
import org.joml.Quaternionf;
import org.joml.Vector3d;
import org.joml.Vector3f;
import org.junit.jupiter.api.Tag;

/**
 * Libraries that were not written for kernels run unchanged, and give the JVM's bits. The functions of commons-math
 * are heavy where doubles are computed in software.
 */
class OtherLibrariesTest {
    private static final int COUNT = 100;

    /** JOML's {@code equals} compares bits. */
    private static <T> void changesAlike(
            Device device, IntFunction<T[]> array, IntFunction<T> element, Function<T[], Kernel1D> kernel) {
        T[] expected = IntStream.range(0, COUNT).mapToObj(element).toArray(array);
        T[] actual = IntStream.range(0, COUNT).mapToObj(element).toArray(array);
        IntStream.range(0, COUNT).forEach(kernel.apply(expected)::run);
        device.forEach(COUNT, kernel.apply(actual));
        assertArrayEquals(expected, actual);
    }

    private static Vector3f vector(int i) {
        return new Vector3f(i + 1, 0.3f * i - 7, 1f / (i + 2));
    }

    private static Quaternionf turn(int i) {
        return new Quaternionf().rotationXYZ(0.1f * i, 1, -0.03f * i);
    }

    @EachDevice
    void jomlsVectorsChangeInPlace(Device device) {
        Vector3f up = new Vector3f(0, 1, 0.5f);
        Matrix4f view = new Matrix4f().perspective(1, 1.5f, 0.1f, 100).translate(1, 2, 3);
        changesAlike(device, Vector3f[]::new, OtherLibrariesTest::vector, all -> i -> all[i].normalize());
        changesAlike(
                device,
                Vector3f[]::new,
                OtherLibrariesTest::vector,
                all -> i -> view.transformProject(
                        all[i].cross(up).add(new Vector3f(up).mul(i)).reflect(up)));
        changesAlike(
                device,
                Vector3d[]::new,
                i -> new Vector3d(vector(i)),
                all -> i -> all[i].lerp(new Vector3d(1, 2, 3), 0.25).normalize(i));
    }

    @EachDevice
    void jomlsMatricesChangeInPlace(Device device) {
        Matrix4f parent = new Matrix4f().rotateY(0.4f).scale(2);
        changesAlike(
                device,
                Matrix4f[]::new,
                i -> new Matrix4f().rotate(turn(i)).translate(vector(i)),
                all -> i -> all[i].mul(parent).translate(i, 1, 2).invert().transpose());
    }

    @EachDevice
    void jomlsQuaternionsChangeInPlace(Device device) {
        Quaternionf target = turn(500);
        changesAlike(
                device,
                Quaternionf[]::new,
                OtherLibrariesTest::turn,
                all -> i -> all[i].mul(target).nlerp(target, 0.3f).conjugate());
        changesAlike(device, Vector3f[]::new, OtherLibrariesTest::vector, all -> i -> target.transform(all[i]));
    }

    @EachDevice
    @Tag("heavy")
    void fastMath(Device device) {
        agrees(device, i -> bits(FastMath.exp((i - 65) * 11.7)));
        agrees(device, i -> bits(FastMath.log(i * 0.37)));
        agrees(device, i -> bits(FastMath.sin((i - 20) * 0.37 * i * i * i)));
        agrees(device, i -> bits(FastMath.pow(i * 0.11, 3.3 - i * 0.07)));
        agrees(device, i -> bits(FastMath.atan2(i - 60, 7.5 - i % 16)));
    }

    @EachDevice
    @Tag("heavy")
    void erfAndGamma(Device device) {
        agrees(device, i -> bits(Erf.erf((i - 65) * 0.07)));
        agrees(device, i -> bits(Gamma.gamma(i * 0.31 - 9)));
        agrees(device, i -> bits(Gamma.logGamma(i * 0.31)));
    }
}
