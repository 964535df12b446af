package dev.zonda;

import dev.zonda.internal.Schema;
import dev.zonda.internal.algorithms.RecordReduction;
import dev.zonda.internal.bridge.Launch;
import dev.zonda.internal.bridge.Step;
import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.bridge.Uses;
import dev.zonda.internal.kernel.Marks;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Kernels and library calls that run in order, with nothing copied between them.
 *
 * <pre>{@code
 * TaskGraph graph = new TaskGraph()
 *         .forEach("load", n, i -> a.set(i, pixels[i] / 255f))
 *         .call("project", Gemm.of(a, b, c))
 *         .forEach("store", m, i -> out[i] = c.get(i));
 * try (Plan plan = graph.compile(device)) {
 *     plan.run();
 * }
 * }</pre>
 *
 * <p>It has the verbs of {@link Device}, each with a name first, which a {@link Profile} shows. Each adds to this graph
 * and returns it. A graph can be compiled many times; a plan does not see tasks that are added later.
 */
public final class TaskGraph {
    /** Kernels use these as they are, and not through copies of their fields. */
    private static final List<String> UNMARKABLE = List.of("jdk.internal.foreign.", "java.util.concurrent.atomic.");

    private final List<String> names = new ArrayList<>();
    private final List<Function<Device, Task>> tasks = new ArrayList<>();
    private final List<Object> marked = new ArrayList<>();
    private final Set<Object> copiedOnce = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<Object> keptOnDevice = Collections.newSetFromMap(new IdentityHashMap<>());

    /** A graph with no tasks. */
    public TaskGraph() {}

    /** As {@link Device#forEach(int, Kernel1D)}. */
    public TaskGraph forEach(String name, int count, Kernel1D kernel) {
        return add(name, Launch.of(count, kernel));
    }

    /** As {@link Device#forEach(int, int, Kernel2D)}. */
    public TaskGraph forEach(String name, int rows, int columns, Kernel2D kernel) {
        return add(name, Launch.of(rows, columns, kernel));
    }

    /** As {@link Device#forEach(int, int, int, Kernel3D)}. */
    public TaskGraph forEach(String name, int planes, int rows, int columns, Kernel3D kernel) {
        return add(name, Launch.of(planes, rows, columns, kernel));
    }

    /** As {@link Device#forEachLong}. */
    public TaskGraph forEachLong(String name, long count, KernelLong kernel) {
        return add(name, Launch.ofLong(count, kernel));
    }

    /** As {@link Device#launch}. */
    public TaskGraph launch(String name, Grid grid, GroupKernel kernel) {
        return add(name, Launch.of(grid, kernel));
    }

    /** As {@link SpirvKernel#launch}. A number may also be given as an {@link IntParam} or the like. */
    public TaskGraph launch(String name, SpirvKernel kernel, Grid grid, Object... arguments) {
        Step step = kernel.step(grid, arguments);
        return add(name, device -> new Task("spir-v", List.of(step)));
    }

    /** As {@link Device#reduceInt}, into a tensor of one element. */
    public TaskGraph reduceInt(
            String name, int count, int identity, IntElement element, IntCombiner combiner, IntTensor result) {
        return add(name, Launch.reduceInt(count, identity, element, combiner), result);
    }

    /** As {@link Device#reduceLong}, into a tensor of one element. */
    public TaskGraph reduceLong(
            String name, int count, long identity, LongElement element, LongCombiner combiner, LongTensor result) {
        return add(name, Launch.reduceLong(count, identity, element, combiner), result);
    }

    /** As {@link Device#reduceFloat}, into a tensor of one element. */
    public TaskGraph reduceFloat(
            String name, int count, float identity, FloatElement element, FloatCombiner combiner, FloatTensor result) {
        return add(name, Launch.reduceFloat(count, identity, element, combiner), result);
    }

    /** As {@link Device#reduceDouble}, into a tensor of one element. */
    public TaskGraph reduceDouble(
            String name,
            int count,
            double identity,
            DoubleElement element,
            DoubleCombiner combiner,
            DoubleTensor result) {
        return add(name, Launch.reduceDouble(count, identity, element, combiner), result);
    }

    /** As {@link Device#reduce}. Each run that succeeds gives its record to {@code result}, after the last task. */
    public <T extends Record> TaskGraph reduce(
            String name,
            int count,
            T identity,
            RecordElement<T> element,
            RecordCombiner<T> combiner,
            Consumer<? super T> result) {
        Launch.requireCount(count);
        RecordReduction.require(identity);
        Objects.requireNonNull(result, "result");
        return add(name, device -> {
            var reduction = new RecordReduction<>(device, device.lanes(), count, identity, element, combiner);
            List<Step> steps = reduction.launches().stream()
                    .map(launch -> Step.kernel(device, launch))
                    .toList();
            return new Task("java", steps, () -> result.accept(reduction.result()));
        });
    }

    /** As {@link Device#call}. */
    public TaskGraph call(String name, LibraryCall call) {
        Objects.requireNonNull(call, "call");
        return add(name, device -> device.task(call));
    }

    /**
     * Has only a plan's first run copy this array or object to the device, with all that the tasks reach through it. From
     * then on the device's copy is the true one: the plan does not see changes to the data, and copies back what its
     * tasks write. They may change the numbers in marked objects, but not the references.
     */
    public synchronized TaskGraph copyOnce(Object data) {
        mark(copiedOnce, data);
        return this;
    }

    /**
     * Has a plan never copy back this array or object, or what the tasks reach through it. So what they write there only
     * they see. They may change the numbers in marked objects, but not the references.
     */
    public synchronized TaskGraph keepOnDevice(Object data) {
        mark(keptOnDevice, data);
        return this;
    }

    /**
     * Compiles every kernel, and chooses a provider for every call, with the device's options.
     *
     * @throws KernelCompileException if a kernel cannot run on the device
     * @throws IllegalArgumentException if a tensor is on another device
     */
    public synchronized Plan compile(Device device) {
        Objects.requireNonNull(device, "device");
        List<Step> arrayMarks = new ArrayList<>();
        for (Object data : marked) {
            boolean once = copiedOnce.contains(data);
            boolean kept = keptOnDevice.contains(data);
            if (Uses.elementBytes(data) > 0) {
                arrayMarks.add(() -> new Schema.Step.Mark(Uses.ofArray(data, false), once, kept));
            }
        }
        return new Plan(
                device,
                List.copyOf(names),
                tasks.stream().map(task -> task.apply(device)).toList(),
                arrayMarks,
                marked.isEmpty() ? null : new Marks(device.handle(), inOrder(copiedOnce), inOrder(keptOnDevice)));
    }

    private List<Object> inOrder(Set<Object> some) {
        return marked.stream().filter(some::contains).toList();
    }

    private void mark(Set<Object> kind, Object data) {
        String name = Objects.requireNonNull(data, "data").getClass().getName();
        if (data instanceof Tensor
                || data instanceof Buffer
                || UNMARKABLE.stream().anyMatch(name::startsWith)) {
            throw new IllegalArgumentException("Only arrays and plain objects can be marked, not a " + name);
        }
        if (!copiedOnce.contains(data) && !keptOnDevice.contains(data)) {
            marked.add(data);
        }
        kind.add(data);
    }

    private TaskGraph add(String name, Launch launch) {
        return add(name, device -> Task.java(Step.kernel(device, launch)));
    }

    private TaskGraph add(String name, Launch launch, Tensor result) {
        result.requireSingle("A reduction's result");
        return add(
                name,
                device -> Task.java(() -> Step.reduction(device, launch, result.open(), result.byteOffset())
                        .describe()));
    }

    private synchronized TaskGraph add(String name, Function<Device, Task> task) {
        names.add(Objects.requireNonNull(name, "name"));
        tasks.add(task);
        return this;
    }
}
