package dev.zonda.tornado;

import dev.zonda.Device;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.WorkerGrid;
import uk.ac.manchester.tornado.api.exceptions.TornadoMemoryException;

/** One graph's part in one execution plan. */
final class Execution {
    private final Memory memory;
    private final Queue queue = new Queue();
    private final Map<String, Task.Bound> bound = new HashMap<>();
    private final Map<String, Device> boundTo = new HashMap<>();
    private boolean started;

    Execution(Memory memory) {
        this.memory = memory;
    }

    Memory memory() {
        return memory;
    }

    private Task.Bound bind(Task task, String name, Device device) {
        if (!device.equals(boundTo.put(name, device)) && bound.containsKey(name)) {
            bound.remove(name).close();
        }
        return bound.computeIfAbsent(name, key -> task.bind(name, device, memory));
    }

    String compile(Declaration graph, Options options, GridScheduler grids, Times times) {
        long start = System.nanoTime() - times.copyIn;
        memory.times = times;
        StringBuilder code = new StringBuilder();
        for (Task task : graph.tasks) {
            String name = graph.nameOf(task);
            code.append(bind(task, name, options.deviceOf(name)).compile(grids == null ? null : grids.get(name)));
        }
        times.compile += System.nanoTime() - times.copyIn - start;
        return code.toString();
    }

    void run(Declaration graph, Options options, GridScheduler grids, Times times, boolean profiled) {
        memory.times = times;
        if (options.batchBytes != null) {
            runInBatches(graph, options, times);
            return;
        }
        requireRoom(graph, options);
        Device first = options.deviceOf(graph.tasks.isEmpty() ? "" : graph.nameOf(graph.tasks.get(0)));
        List<Mapping> mapped = memory.mappings.usedBy(graph);
        mapped.forEach(mapping -> memory.mappings.refresh(mapping, first));
        for (Declaration.Transfer input : graph.inputs) {
            if (isDue(input)) {
                memory.toDevice(input.object(), first);
            }
        }
        queue.start(times, profiled);
        for (Task task : graph.tasks) {
            String name = graph.nameOf(task);
            WorkerGrid grid = grids == null ? null : grids.get(name);
            Device device = options.deviceOf(name);
            if (options.printsThreads) {
                System.out.println(
                        "Task " + name + " on " + device + (grid == null ? "" : ", " + Grids.of(grid, device)));
            }
            queue.use(device);
            bind(task, name, device).enqueue(queue, grid);
        }
        queue.flush();
        mapped.forEach(mapping -> memory.mappings.writeBack(mapping, first));
        for (Declaration.Transfer output : graph.outputs) {
            if (isDue(output)) {
                memory.toHost(output.object());
            }
        }
        started = true;
    }

    private void runInBatches(Declaration graph, Options options, Times times) {
        Set<Object> objects = graph.objects();
        if (objects.stream().anyMatch(AtomicInteger.class::isInstance)) {
            throw Unsupported.feature("An AtomicInteger in batches");
        }
        if (!memory.mappings.usedBy(graph).isEmpty()) {
            throw Unsupported.feature("A mapped array in batches");
        }
        Set<Object> fresh = Collections.newSetFromMap(new IdentityHashMap<>());
        graph.inputs.stream()
                .filter(this::isDue)
                .map(Declaration.Transfer::object)
                .forEach(fresh::add);
        objects.forEach(object -> memory.evict(object, !fresh.contains(object)));
        queue.start(times, false);
        for (Task task : graph.tasks) {
            String name = graph.nameOf(task);
            Device device = options.deviceOf(name);
            queue.use(device);
            bind(task, name, device).runInBatches(queue, options.batchBytes);
        }
        started = true;
    }

    private boolean isDue(Declaration.Transfer transfer) {
        return transfer.mode() == Declaration.EVERY_EXECUTION
                || transfer.mode() == Declaration.FIRST_EXECUTION && !started;
    }

    private static void requireRoom(Declaration graph, Options options) {
        if (options.memoryLimit == Long.MAX_VALUE) {
            return;
        }
        long needed = Buffer.within(graph.objects().toArray()).stream()
                .mapToLong(Buffer::bytes)
                .sum();
        if (needed > options.memoryLimit) {
            throw new TornadoMemoryException(
                    "The graph needs " + needed + " bytes, and its limit is " + options.memoryLimit);
        }
    }

    void free() {
        queue.close();
        bound.values().forEach(Task.Bound::close);
        bound.clear();
        memory.free();
        started = false;
    }
}
