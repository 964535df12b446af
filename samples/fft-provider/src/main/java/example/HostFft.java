package example;

import com.sun.jna.Pointer;
import dev.zonda.Device;
import dev.zonda.LibraryCall;
import dev.zonda.LibraryProvider;
import dev.zonda.NativeQueue;
import org.jtransforms.fft.FloatFFT_1D;

/** JTransforms, on the CPU engine. There a tensor is ordinary memory, and a provider does its work at once. */
public final class HostFft implements LibraryProvider {
    @Override
    public String name() {
        return "jtransforms";
    }

    @Override
    public boolean supports(Device device, LibraryCall call) {
        return call instanceof Fft && device.id().startsWith("cpu");
    }

    @Override
    public void enqueue(NativeQueue queue, LibraryCall call) {
        Fft fft = (Fft) call;
        Pointer memory = new Pointer(queue.address(fft.data()));
        float[] values = memory.getFloatArray(0, 2 * fft.points());
        new FloatFFT_1D(fft.points()).complexForward(values);
        memory.write(0, values, 0, values.length);
    }
}
