package dev.zonda.tornado;

import dev.zonda.ByteTensor;
import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.LongTensor;
import dev.zonda.SpirvModule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import uk.ac.manchester.tornado.api.KernelContext;
import uk.ac.manchester.tornado.api.WorkerGrid;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;
import uk.ac.manchester.tornado.api.types.arrays.TornadoNativeArray;

/** A kernel from a SPIR-V file. As in TornadoVM it takes a context first, and then each array with its header. */
record PrebuiltTask(String id, String entryPoint, String file, List<Object> arguments) implements Task {
    private static final long HEADER = TornadoNativeArray.ARRAY_HEADER;

    @Override
    public Bound bind(String name, Device device, Memory memory) {
        SpirvModule module = device.load(read());
        LongTensor context = LongTensor.zeros(device, 3);
        Map<Object, ByteTensor> padded = new IdentityHashMap<>();
        Grids grids = new Grids(name, device);
        return new Bound() {
            @Override
            public void enqueue(Queue queue, WorkerGrid workers) {
                Grid grid = grids.of(workers);
                context.copyFrom(workers == null ? new long[] {1, 1, 1} : workers.getGlobalWork());
                List<Object> values = new ArrayList<>(List.of(context));
                for (Object argument : arguments) {
                    values.add(valueOf(argument, queue));
                }
                queue.add(
                        List.of(values, grid),
                        graph -> graph.launch(name, module.kernel(entryPoint), grid, values.toArray()));
                padded.forEach((array, copy) -> copy(queue, copy, HEADER, bytesOf(array), 0));
            }

            private Object valueOf(Object argument, Queue queue) {
                if (argument instanceof Number || argument instanceof KernelContext) {
                    return argument instanceof Number ? argument : context;
                }
                if (argument instanceof TornadoNativeArray) {
                    return memory.present(Buffer.of(argument), device).tensor();
                }
                // A Java array's copy has no header, so the kernel is given another that has.
                ByteTensor bytes = bytesOf(argument);
                ByteTensor copy =
                        padded.computeIfAbsent(argument, key -> ByteTensor.zeros(device, HEADER + bytes.size()));
                copy(queue, bytes, 0, copy, HEADER);
                return copy;
            }

            private ByteTensor bytesOf(Object array) {
                return (ByteTensor) memory.present(Buffer.of(array), device).tensor();
            }

            private void copy(Queue queue, ByteTensor from, long start, ByteTensor to, long place) {
                long count = from.size() - start;
                queue.add(
                        List.of(from, to),
                        graph -> graph.forEachLong(name, count, i -> to.set(place + i, from.get(start + i))));
            }

            @Override
            public void close() {
                module.close();
                context.close();
                padded.values().forEach(ByteTensor::close);
            }
        };
    }

    private byte[] read() {
        if (!file.endsWith(".spv")) {
            throw Unsupported.feature("The prebuilt kernel " + file + ", which is not SPIR-V,");
        }
        try {
            return Files.readAllBytes(Path.of(file));
        } catch (IOException e) {
            throw new TornadoRuntimeException("Cannot read the prebuilt kernel: " + e);
        }
    }
}
