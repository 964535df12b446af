package dev.zonda.stress;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.zonda.Device;
import dev.zonda.Kernel1D;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs kernels that no device has seen before, from classes that can be unloaded afterwards. */
final class FreshKernels {
    private static final AtomicInteger NEXT = new AtomicInteger(1);

    private FreshKernels() {}

    static void runHidden(Device device) throws ReflectiveOperationException {
        int value = NEXT.getAndIncrement();
        run(device, MethodHandles.lookup().defineHiddenClass(bytes(value), true).lookupClass(), value);
    }

    /** Gives the loader. Its parent offers another class file under the same name. */
    static ClassLoader runInNewLoader(Device device) throws ReflectiveOperationException {
        int value = NEXT.getAndIncrement();
        Loader loader = new Loader();
        run(device, loader.define(bytes(value)), value);
        return loader;
    }

    private static void run(Device device, Class<?> kernel, int value) throws ReflectiveOperationException {
        int[] out = new int[2];
        device.forEach(out.length, (Kernel1D) kernel.getConstructor(int[].class).newInstance(out));
        assertArrayEquals(new int[] {value, value + 1}, out);
    }

    private static byte[] bytes(int value) {
        try (InputStream file = Marked.class.getResourceAsStream("Marked.class")) {
            ByteBuffer bytes = ByteBuffer.wrap(file.readAllBytes());
            int at = 0;
            while (bytes.getInt(at) != Marked.MARK) {
                at++;
            }
            return bytes.putInt(at, value).array();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static final class Loader extends ClassLoader {
        Loader() {
            super(Marked.class.getClassLoader());
        }

        Class<?> define(byte[] bytes) {
            return defineClass(Marked.class.getName(), bytes, 0, bytes.length);
        }
    }
}
