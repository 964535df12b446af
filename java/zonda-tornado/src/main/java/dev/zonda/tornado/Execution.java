package dev.zonda.tornado;

import dev.zonda.Device;
import java.util.ArrayList;
import java.util.Arrays;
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
    /** Null until the graph runs. */
    private Totals totals;

    private boolean hasUploaded;
    private boolean hasRun;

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

    /** Makes the next execution's transfers to the device now. */
    void uploadInputs(Declaration graph, Options options) {
        upload(due(graph.inputs, hasUploaded), graph, options);
        hasUploaded = true;
    }

    /** Makes the host's data the device's. Batches read the host's, so for them any other copy is dropped. */
    void upload(List<Object> objects, Declaration graph, Options options) {
        memory.times = new Times();
        if (options.batchBytes != null) {
            objects.forEach(object -> memory.evict(object, false));
            return;
        }
        requireRoom(graph, options);
        Device device = firstDevice(graph, options);
        for (Object object : objects) {
            memory.toDevice(object, device);
            memory.mappings.writeBackWithin(object, device);
        }
    }

    private static Device firstDevice(Declaration graph, Options options) {
        return options.deviceOf(graph.tasks.isEmpty() ? "" : graph.nameOf(graph.tasks.get(0)));
    }

    void run(Declaration graph, Options options, GridScheduler grids, Times times, boolean profiled) {
        memory.times = times;
        if (options.batchBytes != null) {
            runInBatches(graph, options, times);
            return;
        }
        requireRoom(graph, options);
        Device first = firstDevice(graph, options);
        List<Mapping> mapped = memory.mappings.usedBy(graph);
        mapped.forEach(mapping -> memory.mappings.refresh(mapping, first));
        due(graph.inputs, hasUploaded).forEach(input -> memory.toDevice(input, first));
        totals = totals == null ? new Totals(graph) : totals;
        totals.restart(memory);
        memory.totalListener = totals::note;
        queue.start(times, profiled);
        for (Task task : graph.tasks) {
            String name = graph.nameOf(task);
            WorkerGrid grid = grids == null ? null : grids.get(name);
            Device device = options.deviceOf(name);
            if (options.printsThreads) {
                System.out.println("Task " + name + " on " + device
                        + (grid == null ? "" : ", over " + Arrays.toString(grid.getGlobalWork())));
            }
            queue.use(device);
            bind(task, name, device).enqueue(queue, grid);
        }
        queue.flush();
        mapped.forEach(mapping -> memory.mappings.writeBack(mapping, first));
        due(graph.outputs, hasRun).forEach(memory::toHost);
        hasUploaded = true;
        hasRun = true;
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
        fresh.addAll(due(graph.inputs, hasUploaded));
        objects.forEach(object -> memory.evict(object, !fresh.contains(object)));
        queue.start(times, false);
        for (Task task : graph.tasks) {
            String name = graph.nameOf(task);
            Device device = options.deviceOf(name);
            queue.use(device);
            bind(task, name, device).runInBatches(queue, options.batchBytes);
        }
        hasUploaded = true;
        hasRun = true;
    }

    private static List<Object> due(List<Declaration.Transfer> transfers, boolean madeBefore) {
        List<Object> objects = new ArrayList<>();
        for (Declaration.Transfer transfer : transfers) {
            if (transfer.mode() == Declaration.EVERY_EXECUTION
                    || transfer.mode() == Declaration.FIRST_EXECUTION && !madeBefore) {
                objects.add(transfer.object());
            }
        }
        return objects;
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
        totals = null;
        hasUploaded = false;
        hasRun = false;
    }
}
