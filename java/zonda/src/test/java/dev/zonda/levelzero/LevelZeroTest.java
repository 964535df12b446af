package dev.zonda.levelzero;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Device;
import dev.zonda.DeviceException;
import dev.zonda.EachDevice;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.IntTensor;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LevelZeroTest {
    private static final int COUNT = 64;
    private static final int BYTES = COUNT * Integer.BYTES;
    private static final int[] RAMP = IntStream.range(0, COUNT).toArray();

    private static byte[] spirv() {
        try (InputStream bytes = LevelZeroTest.class.getResourceAsStream("kernels.spv")) {
            return bytes.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int[] ints(ZeMemory memory) {
        int[] values = new int[(int) memory.size() / Integer.BYTES];
        memory.copyTo(values);
        return values;
    }

    private static int[] scaled(int factor, int amount) {
        return IntStream.of(RAMP).map(i -> i * factor + amount).toArray();
    }

    /** What most tests need, on a context of their own. */
    private static final class Bench implements AutoCloseable {
        final ZeDevice device;
        final ZeContext context;
        final ZeModule module;
        final ZeKernel scale;
        final ZeMemory ramp;
        final ZeImmediateList list;

        Bench(Device device) {
            this.device = ZeDevice.of(device);
            context = this.device.createContext();
            module = context.createModule(this.device, spirv());
            ramp = context.allocateHost(BYTES);
            ramp.copyFrom(RAMP);
            scale = module.createKernel("scale").setMemory(0, ramp).setInt(1, 1).setGroupSize(COUNT, 1, 1);
            list = context.createImmediateList(this.device);
        }

        @Override
        public void close() {
            List.of(context, module, ramp, scale, list).forEach(ZeResource::close);
        }
    }

    @EachDevice
    void propertiesAgreeWithTheDevice(Device device) {
        ZeDevice it = ZeDevice.of(device);
        assertEquals(device.name(), it.properties().name());
        assertEquals(device.isCpu(), it.properties().type() == ZeProperties.Type.CPU);
        assertEquals(device.maxGroupSize(), it.computeProperties().maxTotalGroupSize());
        assertEquals(device.localMemoryBytes(), it.computeProperties().localMemoryBytes());
        assertEquals(device.supportsDouble(), it.moduleProperties().features().contains(ZeProperties.Feature.FP64));
        assertEquals(
                device.memoryBytes(),
                it.memoryProperties().stream()
                        .mapToLong(ZeProperties.Memory::bytes)
                        .sum());
        assertTrue(it.queueGroups().stream().anyMatch(group -> group.work().contains(ZeProperties.Work.COMPUTE)));
        assertTrue(it.memoryAccessProperties().device().contains(ZeProperties.Access.READ_WRITE));
        assertTrue(it.peerAccess(it).contains(ZeProperties.PeerAccess.ACCESS));
        assertTrue(it.cacheProperties().stream().allMatch(cache -> cache.bytes() > 0));
        assertTrue(it.subDevices().stream()
                .allMatch(part -> part.properties().traits().contains(ZeProperties.Trait.SUB_DEVICE)));
        assertEquals(1, it.driver().apiVersion().major());
        assertTrue(it.driver().devices().contains(it));
        assertTrue(ZeDriver.all().contains(it.driver()));
        it.checkStatus();
    }

    @Test
    void theBuiltInDriverSaysWhatItHas() {
        ZeDevice cpu = ZeDevice.of(Device.byId("cpu"));
        assertEquals(Optional.of("cpu"), cpu.driver().engine());
        assertEquals(new ZeProperties.Version(1, 0), cpu.driver().extensions().get("ZE_zonda_engine"));
        assertEquals(Set.of(), cpu.driver().properties().ipc());
        assertEquals(
                Set.of(ZeProperties.FloatAtomic.GLOBAL_ADD, ZeProperties.FloatAtomic.LOCAL_ADD),
                cpu.floatAtomicProperties().fp32());
        assertEquals(0, cpu.imageProperties().maxSide2d());
        assertEquals(Set.of(), cpu.externalMemoryProperties().memoryImport());
        assertNotEquals(0, cpu.driver().extensionFunction("zeZondaModuleGetText"));
        assertThrows(IllegalArgumentException.class, () -> cpu.driver().extensionFunction("zeNothing"));
    }

    @EachDevice
    void aKernelRunsOnEachKindOfMemory(Device device) {
        for (ZeMemory.Kind kind : ZeMemory.Kind.values()) {
            try (Bench it = new Bench(device);
                    ZeMemory memory = it.context.allocate(kind, it.device, BYTES, 64)) {
                memory.makeResident(it.device);
                it.list.copy(it.ramp, memory);
                if (kind == ZeMemory.Kind.SHARED) {
                    it.list.advise(memory, ZeMemory.Advice.SET_PREFERRED_LOCATION);
                    it.list.prefetch(memory);
                }
                it.list.launch(it.scale.setMemory(0, memory), 1, 1, 1);
                it.list.copy(memory, it.ramp);
                it.list.synchronize();
                memory.evict(it.device);
                assertArrayEquals(scaled(2, 1), ints(it.ramp));
                assertEquals(0, memory.nativeHandle() % 64);
            }
        }
    }

    @EachDevice
    void aSpecialisedModuleSurvivesItsNativeBinary(Device device) {
        try (Bench it = new Bench(device);
                ZeModule built = it.context.createModule(it.device, spirv(), "", Map.of(7, -5));
                ZeModule loaded = it.context.createNativeModule(it.device, built.nativeBinary());
                ZeKernel kernel = loaded.createKernel("scale")) {
            assertEquals(Set.of("scale", "reverse"), Set.copyOf(loaded.kernelNames()));
            assertEquals(2, kernel.properties().arguments());
            int size = kernel.suggestGroupSize(COUNT, 1, 1)[0];
            it.list.launch(kernel.setMemory(0, it.ramp).setInt(1, 3).setGroupSize(size, 1, 1), COUNT / size, 1, 1);
            it.list.synchronize();
            assertArrayEquals(scaled(-5, 3), ints(it.ramp));
        }
    }

    @EachDevice
    void localMemoryIsAnArgument(Device device) {
        try (Bench it = new Bench(device);
                ZeKernel reverse = it.module.createKernel("reverse")) {
            it.list.launch(reverse.setMemory(0, it.ramp).setLocalBytes(1, BYTES).setGroupSize(COUNT, 1, 1), 1, 1, 1);
            it.list.synchronize();
            assertArrayEquals(scaled(-1, COUNT - 1), ints(it.ramp));
        }
    }

    @EachDevice
    void regionsAreCopiedAndSlicesFilled(Device device) {
        try (Bench it = new Bench(device);
                ZeMemory out = it.context.allocateHost(12 * Integer.BYTES)) {
            it.list.fill(out, new byte[] {-1});
            it.list.fill(out.slice(40, 8), new byte[] {9, 0, 0, 0});
            // The ramp is a cube of side 4, and this is the cube of side 2 in its far corner.
            it.list.copyRegion(
                    new ZeMemory.Region(it.ramp, 8, 2, 2, 16, 64), new ZeMemory.Region(out, 0, 0, 0, 8, 16), 8, 2, 2);
            it.list.synchronize();
            assertArrayEquals(new int[] {42, 43, 46, 47, 58, 59, 62, 63, -1, -1, 9, 9}, ints(out));
        }
    }

    @EachDevice
    void aRecordedListRunsManyTimes(Device device) {
        try (Bench it = new Bench(device);
                ZeCommandList recorded = it.context.createCommandList(it.device);
                ZeCommandQueue queue = it.context.createQueue(it.device);
                ZeFence fence = queue.createFence()) {
            recorded.launch(it.scale, 1, 1, 1);
            assertThrows(IllegalArgumentException.class, () -> queue.execute(recorded));
            recorded.finish();
            assertFalse(fence.isSignalled());
            queue.execute(fence, recorded, recorded);
            fence.synchronize();
            assertArrayEquals(scaled(4, 3), ints(it.ramp));
            fence.reset();
            assertFalse(fence.synchronize(Duration.ofMillis(1)));

            queue.execute(recorded);
            recorded.reset();
            assertArrayEquals(scaled(8, 7), ints(it.ramp));
            recorded.fill(it.ramp, new byte[1]);
            recorded.finish();
            queue.execute(recorded);
            queue.synchronize();
            assertArrayEquals(new int[COUNT], ints(it.ramp));
        }
    }

    @EachDevice
    void eventsOrderTwoListsAndTheHost(Device device) {
        try (Bench it = new Bench(device);
                ZeEventPool pool = it.context.createEventPool(2);
                ZeEvent go = pool.createEvent();
                ZeEvent first = pool.createEvent();
                ZeImmediateList second = it.context.createImmediateList(it.device)) {
            assertThrows(IllegalArgumentException.class, pool::createEvent);
            try {
                it.list.after(go).signalling(first).launch(it.scale, 1, 1, 1);
                second.after(first).launch(it.scale.setInt(1, 0), 1, 1, 1);
                second.resetEvent(go);
                assertFalse(second.synchronize(Duration.ofMillis(5)));
                assertArrayEquals(RAMP, ints(it.ramp));
            } finally {
                go.signal();
            }
            second.synchronize();
            assertArrayEquals(scaled(4, 2), ints(it.ramp));
            assertTrue(first.isSignalled());
            assertFalse(go.isSignalled());
        }
    }

    @EachDevice
    void timestampsComeInOrder(Device device) {
        try (Bench it = new Bench(device);
                ZeEventPool pool = it.context.createTimestampPool(1);
                ZeEvent event = pool.createEvent();
                ZeMemory clock = it.context.allocateHost(Long.BYTES)) {
            assertThrows(IllegalArgumentException.class, event::timestamps);
            long before = it.device.clocks().deviceTicks();
            it.list.signalling(event).launch(it.scale, 1, 1, 1);
            it.list.writeTimestamp(clock);
            it.list.synchronize();
            long[] after = new long[1];
            clock.copyTo(after);
            ZeEvent.Timestamps times = event.timestamps();
            assertTrue(
                    before < after[0] && times.start() <= times.end() && it.device.nanosPerTick() > 0,
                    before + " " + times + " " + after[0]);
        }
    }

    @EachDevice
    void workKeepsWhatItUsesAfterItIsClosed(Device device) {
        try (Bench it = new Bench(device);
                ZeEventPool pool = it.context.createEventPool(1);
                ZeEvent go = pool.createEvent()) {
            ZeMemory scratch = it.context.allocateDevice(it.device, 64 << 20);
            it.list.after(go).copy(it.ramp, scratch);
            it.list.launch(it.scale.setMemory(0, scratch), 1, 1, 1);
            it.list.copy(scratch.slice(0, BYTES), it.ramp);
            List.of(scratch, it.scale, it.module, it.context).forEach(ZeResource::close);
            go.signal();
            it.list.synchronize();
            assertArrayEquals(scaled(2, 1), ints(it.ramp));
            assertThrows(IllegalStateException.class, () -> it.list.fill(scratch.slice(0, 4), new byte[1]));
            assertThrows(IllegalStateException.class, it.module::nativeHandle);
        }
    }

    @Test
    void aByteBufferOutlivesItsMemory() {
        ByteBuffer buffer;
        try (ZeContext context = ZeContext.of(Device.byId("cpu"));
                ZeMemory memory = context.allocateHost(64 << 20)) {
            memory.copyFrom(RAMP);
            buffer = memory.slice(8, 8).asByteBuffer();
        }
        assertEquals(List.of(2, 3), List.of(buffer.getInt(), buffer.getInt()));
    }

    @EachDevice
    void mistakesAreExceptions(Device device) {
        try (Bench it = new Bench(device);
                Bench other = new Bench(device);
                ZeMemory hidden = it.context.allocateDevice(it.device, BYTES);
                ZeKernel unset = it.module.createKernel("scale").setGroupSize(1, 1, 1)) {
            ZeMemory.Region tall = new ZeMemory.Region(hidden, 0, 0, 0, Integer.MAX_VALUE, 0);
            List<Runnable> refused = List.of(
                    () -> it.context.allocateHost(0),
                    () -> it.context.allocateHost(-1),
                    () -> it.module.createKernel("absent"),
                    () -> it.scale.setInt(2, 0),
                    () -> it.scale.setInt(-1, 0),
                    () -> it.scale.setMemory(0, other.ramp),
                    () -> it.list.launch(unset, 1, 1, 1),
                    () -> it.list.launch(it.scale, -1, 1, 1),
                    () -> it.list.launch(other.scale, 1, 1, 1),
                    () -> it.list.copy(it.ramp, hidden.slice(0, 4)),
                    () -> it.list.copy(it.ramp.slice(0, 8), it.ramp.slice(4, 8)),
                    () -> it.list.copyRegion(new ZeMemory.Region(it.ramp, 0, 0, 0, 4, 0), tall, 4, 3, 1),
                    () -> it.list.fill(it.ramp, new byte[3]),
                    () -> it.list.fill(it.ramp, new byte[0]),
                    () -> it.ramp.copyFrom(new long[COUNT]),
                    () -> hidden.copyTo(new int[1]),
                    hidden::asByteBuffer,
                    () -> it.context.createModule(it.device, spirv(), "", Map.of(7, "five")),
                    () -> it.context.createQueue(it.device, ZeQueueOptions.DEFAULT.withQueue(99, 0)));
            for (int i = 0; i < refused.size(); i++) {
                assertThrows(IllegalArgumentException.class, refused.get(i)::run, "mistake " + i);
            }
            assertThrows(IndexOutOfBoundsException.class, () -> it.ramp.slice(1, BYTES));
            assertThrows(NullPointerException.class, () -> it.list.copy(null, it.ramp));
            assertThrows(
                    NullPointerException.class,
                    () -> it.list.after((ZeEvent) null).barrier());
            String log = assertThrows(DeviceException.class, () -> it.context.createModule(it.device, new byte[64]))
                    .getMessage();
            assertTrue(log.contains("SPIR-V"), log);
        }
    }

    @EachDevice
    void tensorsAndMemoryAreTheSameBytes(Device device) {
        ZeDevice raw = ZeDevice.of(device);
        try (ZeContext context = ZeContext.of(device);
                ZeImmediateList list = context.createImmediateList(raw, ZeQueueOptions.DEFAULT.withSynchronous(true));
                IntTensor ramp = IntTensor.of(device, RAMP, 2, COUNT / 2);
                IntTensor doubled = ramp.mul(2);
                ZeMemory ofRamp = ZeMemory.of(ramp);
                ZeMemory own = context.allocateDevice(raw, BYTES);
                IntTensor borrowed = own.asTensor(IntTensor.class, device, COUNT)) {
            list.copy(ofRamp, own);
            list.fill(ofRamp, new byte[1]);
            device.forEach(COUNT, i -> borrowed.set(i, borrowed.get(i) + 1));
            assertArrayEquals(scaled(1, 1), borrowed.toArray());
            assertArrayEquals(new int[COUNT], ramp.toArray());
            assertArrayEquals(scaled(2, 0), doubled.toArray());

            try (IntTensor snapshot = borrowed.mul(3)) {
                list.fill(own, new byte[1]);
                assertArrayEquals(scaled(3, 3), snapshot.toArray());
            }
            assertThrows(IllegalArgumentException.class, () -> ZeMemory.of(ramp.transpose()));
            assertThrows(IllegalArgumentException.class, () -> own.asTensor(IntTensor.class, device, COUNT + 1));
            assertThrows(IllegalArgumentException.class, () -> own.slice(4, 16).asTensor(IntTensor.class, device, 1));
        }
    }

    @EachDevice
    void aKernelFindsHostAndSharedMemoryThroughAnArrayOfTensors(Device device) {
        try (ZeContext context = ZeContext.of(device);
                ZeMemory host = context.allocateHost(BYTES);
                ZeMemory shared = context.allocateShared(ZeDevice.of(device), BYTES);
                IntTensor first = host.asTensor(IntTensor.class, device, COUNT);
                IntTensor second = shared.asTensor(IntTensor.class, device, COUNT)) {
            IntTensor[] both = {first, second};
            device.forEach(2, COUNT, (which, i) -> both[which].set(i, RAMP[i] + which));
            assertArrayEquals(RAMP, first.toArray());
            assertArrayEquals(scaled(1, 1), second.toArray());
        }
    }

    @EachDevice
    void aKernelSeesItsWritesThroughAnotherTensorOverTheSameBytes(Device device) {
        try (IntTensor own = IntTensor.of(device, RAMP, COUNT);
                ZeMemory memory = ZeMemory.of(own);
                IntTensor alias = memory.asTensor(IntTensor.class, device, COUNT)) {
            int[] seen = new int[COUNT];
            device.forEach(COUNT, i -> {
                int before = alias.get(i);
                own.set(i, before + 1);
                seen[i] = alias.get(i) + before;
            });
            assertArrayEquals(scaled(2, 1), seen);
        }
    }

    @EachDevice
    void anOverlapIsSeenThroughBorrowedMemory(Device device) {
        try (FloatTensor whole = FloatTensor.full(device, 1, 8, 4);
                ZeMemory memory = ZeMemory.of(whole);
                FloatTensor second = memory.slice(64, 64).asTensor(FloatTensor.class, device, 4, 4)) {
            FloatTensor first = whole.slice(0, 0, 4);
            device.call(Gemm.of(first, first, second));
            assertEquals(4, whole.get(7, 3));
            assertThrows(IllegalArgumentException.class, () -> Gemm.of(first, whole.slice(0, 1, 5), second));
        }
    }
}
