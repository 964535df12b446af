package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.DeviceException;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Mirror;
import dev.zonda.internal.kernel.Mirrored;
import dev.zonda.internal.kernel.tornado.Counter;
import java.lang.ref.WeakReference;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import uk.ac.manchester.tornado.api.exceptions.TornadoOutOfMemoryException;
import uk.ac.manchester.tornado.api.runtime.ExecutorFrame;

/** What one execution plan keeps on devices, for all of its graphs. Callers hold its monitor. */
final class Memory {
    /** The graphs keep their memory alive. This map would do so until it is next used, long after the plan has gone. */
    private static final Map<ExecutorFrame, WeakReference<Memory>> BY_PLAN = new WeakHashMap<>();

    private final Map<Object, Mirror> mirrors = new IdentityHashMap<>();
    private final Map<AtomicInteger, Counter> counters = new IdentityHashMap<>();
    final Mappings mappings = new Mappings(this);
    /** Where transfers are counted. */
    Times times = new Times();

    /** Is told of each array that a reduction's total goes to. */
    BiConsumer<Buffer, Device> totalListener = (buffer, device) -> {};

    static synchronized Memory of(ExecutorFrame plan) {
        WeakReference<Memory> known = BY_PLAN.get(plan);
        Memory memory = known == null ? null : known.get();
        if (memory == null) {
            memory = new Memory();
            BY_PLAN.put(plan, new WeakReference<>(memory));
        }
        return memory;
    }

    /** What a kernel is given for an argument. */
    Object standIn(Object argument) {
        return argument instanceof AtomicInteger number ? counters.computeIfAbsent(number, Memory::counter) : argument;
    }

    private static Counter counter(AtomicInteger number) {
        Counter counter = new Counter();
        counter.cell()[0] = number.get();
        return counter;
    }

    private List<Buffer> buffers(Object object) {
        return standIn(object) instanceof Counter counter ? List.of(Buffer.of(counter.cell())) : Buffer.within(object);
    }

    Mirrored on(Device device) {
        return (host, bytes) -> Mirror.storageOf(present(new Buffer(host, bytes, ElementType.BYTE), device)
                        .tensor())
                .handle();
    }

    Mirrored totalsOn(Device device) {
        Mirrored copies = on(device);
        return (host, bytes) -> {
            totalListener.accept(new Buffer(host, bytes, ElementType.BYTE), device);
            return copies.mirror(host, bytes);
        };
    }

    /** The copy on this device. A new one starts as the host's data, and one on another device comes by way of the host. */
    Mirror present(Buffer buffer, Device device) {
        Mirror mirror = mirrors.get(buffer.host());
        if (mirror != null && fits(mirror, buffer, device)) {
            return mirror;
        }
        if (mirror != null) {
            times.transfer(mirror, false);
        }
        return upload(buffer, device);
    }

    private static boolean fits(Mirror mirror, Buffer buffer, Device device) {
        return mirror.tensor().device().id().equals(device.id())
                && (buffer.type() == ElementType.BYTE
                        || Mirror.storageOf(mirror.tensor()).type() == buffer.type());
    }

    private Mirror upload(Buffer buffer, Device device) {
        long start = System.nanoTime();
        Mirror mirror = mirrors.get(buffer.host());
        if (mirror == null || !fits(mirror, buffer, device)) {
            if (mirror != null) {
                mirrors.remove(buffer.host()).close();
            }
            mirror = allocate(buffer, device);
            mirrors.put(buffer.host(), mirror);
        }
        long taken = System.nanoTime() - start;
        times.dispatch += taken;
        times.copyIn += taken;
        times.transfer(mirror, true);
        return mirror;
    }

    private static Mirror allocate(Buffer buffer, Device device) {
        try {
            return new Mirror(device, buffer.host(), buffer.bytes(), buffer.type());
        } catch (DeviceException e) {
            RuntimeException shortage = new TornadoOutOfMemoryException(e.getMessage());
            shortage.addSuppressed(e);
            throw shortage;
        }
    }

    void toDevice(Object object, Device device) {
        if (standIn(object) instanceof Counter counter) {
            counter.cell()[0] = ((AtomicInteger) object).get();
        }
        buffers(object).forEach(buffer -> upload(buffer, device));
    }

    void toHost(Object object) {
        buffers(object).stream()
                .map(buffer -> mirrors.get(buffer.host()))
                .filter(Objects::nonNull)
                .forEach(mirror -> times.transfer(mirror, false));
        if (standIn(object) instanceof Counter counter) {
            ((AtomicInteger) object).set(counter.cell()[0]);
        }
    }

    /** The offset counts the array's header. */
    void toHost(Object array, long offset, long bytes) {
        Mirror mirror = mirrors.get(Buffer.of(array).host());
        if (mirror != null) {
            mirror.transfer(offset, Math.min(bytes, mirror.bytes() - offset), false);
        }
    }

    /** Leaves the object only on the host: with the device's data if that is to be kept. */
    void evict(Object object, boolean keep) {
        if (keep) {
            toHost(object);
        }
        buffers(object).stream()
                .map(buffer -> mirrors.remove(buffer.host()))
                .filter(Objects::nonNull)
                .forEach(Mirror::close);
    }

    long bytes() {
        return mirrors.values().stream().mapToLong(Mirror::bytes).sum();
    }

    void free() {
        mirrors.values().forEach(Mirror::close);
        mirrors.clear();
        mappings.clear();
    }
}
