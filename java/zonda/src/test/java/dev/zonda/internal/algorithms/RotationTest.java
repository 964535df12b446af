package dev.zonda.internal.algorithms;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.zonda.Device;
import dev.zonda.DoubleTensor;
import dev.zonda.EachDevice;
import dev.zonda.TensorScope;
import dev.zonda.internal.library.Providers;

class RotationTest {
    @EachDevice
    void columnsThatALibraryHasStretchedBecomeOrthonormal(Device device) {
        double[] right = {0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1};
        TensorScope scope = TensorScope.open();
        try (scope;
                Script script = Providers.script(device, null)) {
            for (double stretch : new double[] {1, 1 + 1e-6, 1.2, 0.8}) {
                DoubleTensor stretches = DoubleTensor.of(device, new double[] {stretch, stretch, 1});
                DoubleTensor vectors =
                        DoubleTensor.of(device, right).reshape(1, 3, 3).mul(stretches);
                assertArrayEquals(
                        right, DoubleRotation.straightened(script, vectors).toArray(), 1e-14);
            }
        }
    }
}
