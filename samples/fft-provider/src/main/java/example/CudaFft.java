package example;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.ptr.IntByReference;
import dev.zonda.Device;
import dev.zonda.LibraryCall;
import dev.zonda.LibraryProvider;
import dev.zonda.NativeQueue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** cuFFT, on the stream that Zonda's kernels use. Nothing is copied, and nothing waits. */
public final class CudaFft implements LibraryProvider {
    private static final int COMPLEX_TO_COMPLEX = 0x29;
    private static final int FORWARD = -1;

    /** By stream and size, since a plan has working memory of its own. */
    private final Map<List<Long>, Integer> plans = new HashMap<>();

    @Override
    public String name() {
        return "cufft";
    }

    @Override
    public boolean supports(Device device, LibraryCall call) {
        return call instanceof Fft && device.id().startsWith("cuda");
    }

    @Override
    public synchronized void enqueue(NativeQueue queue, LibraryCall call) {
        Fft fft = (Fft) call;
        int plan = plans.computeIfAbsent(List.of(queue.queueHandle(), (long) fft.points()), key -> {
            IntByReference made = new IntByReference();
            call("cufftPlan1d", made, fft.points(), COMPLEX_TO_COMPLEX, 1);
            return made.getValue();
        });
        long address = queue.address(fft.data());
        call("cufftSetStream", plan, queue.queueHandle());
        call("cufftExecC2C", plan, address, address, FORWARD);
    }

    private static void call(String function, Object... arguments) {
        NativeLibrary library =
                NativeLibrary.getInstance(System.getProperty("cufft", Platform.isWindows() ? "cufft64_12" : "cufft"));
        int status = library.getFunction(function).invokeInt(arguments);
        if (status != 0) {
            throw new IllegalStateException(function + " gave the status " + status);
        }
    }
}
