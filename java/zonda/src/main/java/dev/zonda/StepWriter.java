package dev.zonda;

import dev.zonda.internal.Native;
import dev.zonda.internal.Storage;
import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Packs steps as numbers and objects, for one call into the native library. */
final class StepWriter {
    /** What a library that a user has added is called through. */
    interface Callback {
        void enqueue(long queue, long context, long device);
    }

    private static final Map<Class<?>, Integer> ELEMENT_BYTES = Map.of(
            boolean[].class, 1,
            byte[].class, 1,
            char[].class, 2,
            short[].class, 2,
            int[].class, 4,
            float[].class, 4,
            long[].class, 8,
            double[].class, 8);

    private final List<Object> objects = new ArrayList<>();
    private long[] words = new long[64];
    private int length;

    static void run(Device device, Step step) {
        StepWriter out = of(List.of(step));
        Interruption interruption = Interruption.watch(device);
        try {
            Native.runStep(interruption.caller, device.handle(), out.words(), out.objects());
        } finally {
            interruption.finish();
            Reference.reachabilityFence(step);
        }
    }

    /** The caller keeps the steps reachable until the native call is over. */
    static StepWriter of(List<Step> steps) {
        StepWriter out = new StepWriter();
        for (Step step : steps) {
            step.write(out);
        }
        return out;
    }

    /** 0 for anything but an array of primitives. */
    static int elementBytes(Object array) {
        return ELEMENT_BYTES.getOrDefault(array.getClass(), 0);
    }

    long[] words() {
        return Arrays.copyOf(words, length);
    }

    Object[] objects() {
        return objects.toArray();
    }

    void kernel(Launch it, int options, Storage result, long resultOffset) {
        add(0, options, it.shape(), it.x(), it.y(), it.z(), it.identity(), resultOffset);
        objects.add(it.kernel());
        if (it.combiner() != null) {
            storage(result, true);
            objects.add(it.combiner());
        }
    }

    /** Each argument follows. */
    void foreign(long module, int kernel, Grid grid, int arguments) {
        add(1, module, kernel, arguments);
        add(grid.groupCount(0), grid.groupCount(1), grid.groupCount(2));
        add(grid.groupSize(0), grid.groupSize(1), grid.groupSize(2));
    }

    void numberArgument(long bits, int bytes) {
        add(0, bytes, bits);
    }

    void bytesArgument(byte[] bytes) {
        add(0, bytes.length);
        long[] packed = new long[(bytes.length + 7) / 8];
        byte[] padded = Arrays.copyOf(bytes, 8 * packed.length);
        ByteBuffer.wrap(padded).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(packed);
        add(packed);
    }

    void tensorArgument(Tensor tensor, boolean writes) {
        add(1, tensor.byteOffset());
        storage(tensor.open(), writes);
    }

    void arrayArgument(Object array, boolean writes) {
        add(2, 0);
        array(array, writes);
    }

    void localArgument(int bytes) {
        add(3, bytes);
    }

    void nullArgument() {
        add(4, 0);
    }

    void library(int provider, Product product) {
        add(2, provider);
        add(product.pack());
        storage(product.a().storage(), false);
        storage(product.b().storage(), false);
        storage(product.c().storage(), true);
    }

    void callback(List<Tensor> inputs, List<Tensor> outputs, Callback callback) {
        add(3, inputs.size() + outputs.size());
        inputs.forEach(tensor -> storage(tensor.open(), false));
        outputs.forEach(tensor -> storage(tensor.open(), true));
        objects.add(callback);
    }

    /** Marks come after all steps. */
    void mark(Object array, boolean once, boolean kept) {
        add(4, once ? 1 : 0, kept ? 1 : 0);
        array(array, false);
    }

    private void storage(Storage storage, boolean writes) {
        add(storage.handle(), writes ? 1 : 0);
    }

    private void array(Object array, boolean writes) {
        add(Array.getLength(array), elementBytes(array), writes ? 1 : 0);
        objects.add(array);
    }

    private void add(long... more) {
        if (length + more.length > words.length) {
            words = Arrays.copyOf(words, 2 * (length + more.length));
        }
        System.arraycopy(more, 0, words, length, more.length);
        length += more.length;
    }
}
