package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.Plan;
import dev.zonda.TaskGraph;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Gathers a graph's launches into Zonda plans. A plan ends where the host needs a result, or the device changes; and
 * it is kept for the next execution that asks for the same launches at that point.
 */
final class Queue implements AutoCloseable {
    private final List<Kept> plans = new ArrayList<>();
    private final List<Object> keys = new ArrayList<>();
    private final List<Consumer<TaskGraph>> steps = new ArrayList<>();
    private Device device;
    private int next;
    private Times times;
    private boolean profiled;

    private record Kept(List<Object> keys, Plan plan) {}

    void start(Times times, boolean profiled) {
        this.times = times;
        this.profiled = profiled;
        next = 0;
        keys.clear();
        steps.clear();
    }

    /** What follows runs on this device. */
    void use(Device device) {
        if (!device.equals(this.device)) {
            flush();
            this.device = device;
        }
    }

    /** Steps with equal keys do the same. */
    void add(Object key, Consumer<TaskGraph> step) {
        keys.add(key);
        steps.add(step);
    }

    void flush() {
        if (steps.isEmpty()) {
            return;
        }
        Plan plan = plan();
        keys.clear();
        steps.clear();
        if (profiled) {
            plan.profile().tasks().forEach(task -> times.kernels += task.run().toNanos());
        } else {
            plan.run();
        }
    }

    private Plan plan() {
        if (next == plans.size()
                || !plans.get(next).keys().equals(keys)
                || !plans.get(next).plan().device().equals(device)) {
            long start = System.nanoTime() - times.copyIn;
            TaskGraph graph = new TaskGraph();
            steps.forEach(step -> step.accept(graph));
            Kept kept = new Kept(List.copyOf(keys), graph.compile(device));
            times.compile += System.nanoTime() - times.copyIn - start;
            if (next == plans.size()) {
                plans.add(kept);
            } else {
                plans.set(next, kept).plan().close();
            }
        }
        return plans.get(next++).plan();
    }

    @Override
    public void close() {
        plans.forEach(kept -> kept.plan().close());
        plans.clear();
    }
}
