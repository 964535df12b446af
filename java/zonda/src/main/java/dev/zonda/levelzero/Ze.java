package dev.zonda.levelzero;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;

/** The native side of this package. */
final class Ze {
    static final long FOR_EVER = -1;

    private Ze() {}

    static <T> List<T> wrap(long[] ids, LongFunction<T> wrapper) {
        return Arrays.stream(ids).mapToObj(wrapper).toList();
    }

    static long nanos(Duration timeout) {
        return Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
    }

    static byte[] littleEndian(long bits, int bytes) {
        return Arrays.copyOf(
                ByteBuffer.allocate(Long.BYTES)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putLong(bits)
                        .array(),
                bytes);
    }

    static native void close(long id);

    static native long handle(ZeObject object);

    static native long[] drivers();

    static native int driverVersion(ZeDriver driver);

    static native String driverEngine(ZeDriver driver);

    /** A line for each: the version, a space and the name. */
    static native String driverExtensions(ZeDriver driver);

    static native byte[] driverProperties(ZeDriver driver);

    static native long extensionFunction(ZeDriver driver, String name);

    static native long[] devices(ZeDriver driver);

    static native long[] subDevices(ZeDevice device);

    static native long driverOf(ZeDevice device);

    static native long deviceBehind(int device);

    static native long contextBehind(int device);

    static native byte[] deviceProperties(ZeDevice device, String group);

    static native int peerAccess(ZeDevice device, ZeDevice peer);

    static native void checkDevice(ZeDevice device);

    static native double nanosPerTick(ZeDevice device);

    static native long[] clocks(ZeDevice device);

    static native long driverContext(ZeDriver driver);

    static native long deviceContext(ZeDevice device);

    static native void checkContext(ZeContext context);

    static native long allocate(ZeContext context, int kind, ZeDevice device, long size, long alignment);

    static native long memoryOfStorage(long storage);

    static native long storageOfMemory(ZeMemory memory, int device);

    /** Another id for the same bytes, which keeps them until it is closed too. */
    static native long share(ZeMemory memory);

    static native ByteBuffer buffer(ZeMemory memory);

    static native void transfer(ZeMemory memory, Object array, int length, int elementBytes, boolean toMemory);

    static native void setResident(ZeMemory memory, ZeDevice device, boolean resident);

    static native long spirvModule(
            ZeContext context, ZeDevice device, byte[] spirv, String options, int[] ids, long[] values);

    static native long nativeModule(ZeContext context, ZeDevice device, byte[] binary);

    static native String buildLog(ZeModule module);

    /** With zeros between. */
    static native String kernelNames(ZeModule module);

    static native byte[] nativeBinary(ZeModule module);

    static native long kernel(ZeModule module, String name);

    static native byte[] kernelProperties(ZeKernel kernel);

    static native void setBytes(ZeKernel kernel, int index, byte[] value);

    static native void setMemory(ZeKernel kernel, int index, ZeMemory memory);

    static native void setLocal(ZeKernel kernel, int index, int bytes);

    static native void setGroupSize(ZeKernel kernel, int x, int y, int z);

    static native int[] suggestGroupSize(ZeKernel kernel, int x, int y, int z);

    static native void setIndirectAccess(ZeKernel kernel, int flags);

    static native long eventPool(ZeContext context, int capacity, boolean timestamps);

    static native long event(ZeEventPool pool);

    static native void setEvent(ZeEvent event, boolean signalled);

    static native boolean awaitEvent(ZeEvent event, long nanos);

    static native long[] timestamps(ZeEvent event);

    static native boolean awaitFence(ZeFence fence, long nanos);

    static native void resetFence(ZeFence fence);

    static native long immediateList(
            ZeContext context,
            ZeDevice device,
            boolean synchronous,
            int group,
            int index,
            int priority,
            boolean inOrder);

    static native long regularList(ZeContext context, ZeDevice device, int group, boolean inOrder);

    static native void finishList(ZeCommandList list);

    static native void resetList(ZeCommandList list);

    static native boolean awaitList(ZeImmediateList list, long nanos);

    static native long queue(
            ZeContext context, ZeDevice device, boolean synchronous, int group, int index, int priority);

    static native long fence(ZeCommandQueue queue);

    static native void execute(ZeCommandQueue queue, ZeCommandList[] lists, ZeFence fence);

    static native boolean awaitQueue(ZeCommandQueue queue, long nanos);

    // An order is the list, the event to signal or null, and then the events to wait for.

    static native void launch(ZeObject[] order, ZeKernel kernel, int x, int y, int z);

    static native void copy(ZeObject[] order, ZeMemory from, ZeMemory to);

    /** The numbers are each side's origin and pitches, and then the extent. */
    static native void copyRegion(ZeObject[] order, ZeMemory from, ZeMemory to, int[] numbers);

    static native void fill(ZeObject[] order, ZeMemory memory, byte[] pattern);

    static native void barrier(ZeObject[] order);

    static native void resetEvent(ZeObject[] order, ZeEvent event);

    static native void writeTimestamp(ZeObject[] order, ZeMemory memory);

    static native void prefetch(ZeObject[] order, ZeMemory memory);

    static native void advise(ZeObject[] order, ZeMemory memory, int advice);
}
