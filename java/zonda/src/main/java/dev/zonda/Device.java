package dev.zonda;

import dev.zonda.internal.Access;
import dev.zonda.internal.Native;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Wire;
import dev.zonda.internal.algorithms.RecordReduction;
import dev.zonda.internal.bridge.Interruption;
import dev.zonda.internal.bridge.Launch;
import dev.zonda.internal.bridge.Step;
import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.library.Providers;
import java.util.List;
import java.util.Objects;

/**
 * A GPU, or the CPU's vector units, that runs Java lambdas in parallel.
 *
 * <pre>{@code
 * Device.current().forEach(n, i -> y[i] = a * x[i] + y[i]);
 * }</pre>
 *
 * <p>Each call returns when its work is done. Captured arrays then hold the results, and elements that the kernel did
 * not write are untouched. What a kernel throws is thrown here. A kernel that cannot be compiled gives a {@link
 * KernelCompileException}; none is ever run as plain Java. A device may be used from any thread.
 *
 * <p>A call that is still running 20 ms after its thread is interrupted ends with a {@link
 * java.util.concurrent.CancellationException}. The thread stays interrupted. A GPU stops only between the slices of a
 * long launch, and not within one iteration.
 *
 * <p>A device that is lost, as after a reset by the system, throws {@link DeviceException} from then on, and so do its
 * tensors. {@link #current}, {@link #byId} and {@link #all} give a new one in its place once the driver has recovered.
 */
public final class Device {
    static {
        Access.set(new ApiAccess());
    }

    private final int handle;
    private final Schema.Options options;
    /** Null unless one has been forced. */
    private final String provider;

    /** Whether a launch may return before it is done. Only the operations of tensors use such a device. */
    private final boolean queues;

    private final Schema.DeviceFacts facts;

    Device(int handle) {
        this.handle = handle;
        options = new Schema.Options(false, false);
        provider = null;
        queues = false;
        facts = Schema.DeviceFacts.read(new Wire(Native.deviceFacts(handle)));
    }

    private Device(Device plain, Schema.Options options, String provider, boolean queues) {
        handle = plain.handle;
        this.options = options;
        this.provider = provider;
        this.queues = queues;
        facts = plain.facts;
    }

    /**
     * This thread's device: the one that {@link #use} chose, else the one that the system property {@code
     * zonda.device} or the variable {@code ZONDA_DEVICE} names, else the fastest.
     */
    public static Device current() {
        return Devices.current();
    }

    /** Every device of this machine, the default one first. There is always {@code cpu:0}. */
    public static List<Device> all() {
        return Devices.all();
    }

    /**
     * The device with an id such as {@code cpu:0}, {@code level-zero:0}, {@code cuda:1}, {@code vulkan:0} or
     * {@code opencl:0}. No index means 0, and {@code gpu} means the best GPU.
     *
     * @throws IllegalArgumentException if there is none
     */
    public static Device byId(String id) {
        return Devices.byId(Objects.requireNonNull(id, "id"));
    }

    /** The id that {@link #byId} takes, with its index. */
    public String id() {
        return facts.id();
    }

    /** The name that the hardware gives itself. */
    public String name() {
        return facts.name();
    }

    /**
     * Whether the hardware computes with {@code double}. If not, kernels do so in software, with the same results and
     * far more slowly.
     */
    public boolean supportsDouble() {
        return facts.fp64();
    }

    /** The most work-items in one group of a {@link Grid}. */
    public int maxGroupSize() {
        return facts.maxGroupSize();
    }

    /** The most local memory that one group may have. */
    public int localMemoryBytes() {
        return facts.localMemoryBytes();
    }

    /** How much memory the device has in all. */
    public long memoryBytes() {
        return facts.memoryBytes();
    }

    /** Whether the device is the machine's own processor, under whichever driver. */
    public boolean isCpu() {
        return facts.cpu();
    }

    /** The same device and memory, with these options added for the kernels that are run through the result. */
    public Device with(KernelOption... added) {
        List<KernelOption> all = List.of(added);
        boolean fastMath = options.fastMath() || all.contains(KernelOption.FAST_MATH);
        boolean unchecked = options.unchecked() || all.contains(KernelOption.UNCHECKED);
        return new Device(this, new Schema.Options(fastMath, unchecked), provider, queues);
    }

    /** The same device and memory, with this provider for the library calls that are made through the result. */
    public Device withProvider(String name) {
        return new Device(this, options, Objects.requireNonNull(name, "name"), queues);
    }

    /**
     * The providers of {@link Gemm} and its kin that Zonda has found for this device, best first. The last is {@code
     * built-in}, which every device has.
     */
    public List<String> providers() {
        return Providers.names(this);
    }

    /** The name of the provider that {@link #call} would give this call to. */
    public String providerOf(LibraryCall call) {
        Task task = task(call);
        task.release().run();
        return task.provider();
    }

    /** Runs a block with this device as {@link #current()} on this thread. */
    public void use(Runnable block) {
        Device outer = Devices.CHOSEN.get();
        Devices.CHOSEN.set(this);
        try {
            block.run();
        } finally {
            if (outer == null) {
                Devices.CHOSEN.remove();
            } else {
                Devices.CHOSEN.set(outer);
            }
        }
    }

    /** Runs the kernel for each index from 0 up to {@code count}, in any order. */
    public void forEach(int count, Kernel1D kernel) {
        run(Launch.of(count, kernel));
    }

    /** Runs the kernel for each row and column, in any order. */
    public void forEach(int rows, int columns, Kernel2D kernel) {
        run(Launch.of(rows, columns, kernel));
    }

    /** Runs the kernel for each plane, row and column, in any order. */
    public void forEach(int planes, int rows, int columns, Kernel3D kernel) {
        run(Launch.of(planes, rows, columns, kernel));
    }

    /** As {@link #forEach(int, Kernel1D)}, for a count that may exceed an {@code int}. */
    public void forEachLong(long count, KernelLong kernel) {
        run(Launch.ofLong(count, kernel));
    }

    /** Runs the kernel for each work-item of the grid. */
    public void launch(Grid grid, GroupKernel kernel) {
        run(Launch.of(grid, kernel));
    }

    /** As {@link #reduceFloat}, for ints. */
    public int reduceInt(int count, int identity, IntElement element, IntCombiner combiner) {
        return (int) run(Launch.reduceInt(count, identity, element, combiner));
    }

    /** As {@link #reduceFloat}, for longs. */
    public long reduceLong(int count, long identity, LongElement element, LongCombiner combiner) {
        return run(Launch.reduceLong(count, identity, element, combiner));
    }

    /**
     * Combines the elements at each index from 0 up to {@code count}. They are regrouped and reordered, in the same way
     * each time on one device.
     *
     * @param identity what leaves any value unchanged when combined with it; the result for a count of 0
     */
    public float reduceFloat(int count, float identity, FloatElement element, FloatCombiner combiner) {
        return Float.intBitsToFloat((int) run(Launch.reduceFloat(count, identity, element, combiner)));
    }

    /** As {@link #reduceFloat}, for doubles. */
    public double reduceDouble(int count, double identity, DoubleElement element, DoubleCombiner combiner) {
        return Double.longBitsToDouble(run(Launch.reduceDouble(count, identity, element, combiner)));
    }

    /**
     * As {@link #reduceFloat}, for a record of up to 16 primitives, so that several results take one pass.
     *
     * <pre>{@code
     * record Best(float value, int index) {}
     * Best least = device.reduce(
     *         n, new Best(Float.MAX_VALUE, -1), i -> new Best(x[i], i), (p, q) -> q.value() < p.value() ? q : p);
     * }</pre>
     */
    public <T extends Record> T reduce(int count, T identity, RecordElement<T> element, RecordCombiner<T> combiner) {
        RecordReduction<T> reduction = new RecordReduction<>(this, lanes(), count, identity, element, combiner);
        reduction.launches().forEach(this::run);
        return reduction.result();
    }

    /**
     * Carries out a library call, with the best provider that supports it.
     *
     * @throws IllegalArgumentException if its tensors are on another device, or a forced provider cannot do it
     */
    public void call(LibraryCall call) {
        Task task = task(call);
        try {
            Step.runAll(task.steps(), this);
        } finally {
            task.release().run();
        }
    }

    /**
     * Builds a module of SPIR-V kernels from any compiler: the Kernel flavour, with 64-bit addresses.
     *
     * @throws IllegalArgumentException if the bytes are not such a module
     * @throws DeviceException with the driver's log, if the device cannot build it
     */
    public SpirvModule load(byte[] spirv) {
        return new SpirvModule(this, Objects.requireNonNull(spirv, "spirv"));
    }

    /** Compiles a kernel without running it, and shows the code. */
    public Inspection inspect(Kernel1D kernel) {
        return inspect(Launch.of(1, kernel));
    }

    /** Compiles a kernel without running it, and shows the code. */
    public Inspection inspect(Kernel2D kernel) {
        return inspect(Launch.of(1, 1, kernel));
    }

    /** Compiles a kernel without running it, and shows the code. */
    public Inspection inspect(Kernel3D kernel) {
        return inspect(Launch.of(1, 1, 1, kernel));
    }

    /** As {@link #inspect(Kernel1D)}, with the checks and the schedule that a launch of this size would have. */
    public Inspection inspect(int count, Kernel1D kernel) {
        return inspect(Launch.of(count, kernel));
    }

    /** As {@link #inspect(Kernel2D)}, with the checks and the schedule that a launch of this size would have. */
    public Inspection inspect(int rows, int columns, Kernel2D kernel) {
        return inspect(Launch.of(rows, columns, kernel));
    }

    /** As {@link #inspect(Kernel3D)}, with the checks and the schedule that a launch of this size would have. */
    public Inspection inspect(int planes, int rows, int columns, Kernel3D kernel) {
        return inspect(Launch.of(planes, rows, columns, kernel));
    }

    /** Compiles a kernel for {@link #forEachLong} without running it, and shows the code. */
    public Inspection inspectLong(KernelLong kernel) {
        return inspect(Launch.ofLong(1, kernel));
    }

    /** Compiles a kernel for this grid without running it, and shows the code. */
    public Inspection inspect(Grid grid, GroupKernel kernel) {
        return inspect(Launch.of(grid, kernel));
    }

    /** Compiles a reduction for {@link #reduceInt} without running it, and shows the code. */
    public Inspection inspectReduceInt(int count, IntElement element, IntCombiner combiner) {
        return inspect(Launch.reduceInt(count, 0, element, combiner));
    }

    /** Compiles a reduction for {@link #reduceLong} without running it, and shows the code. */
    public Inspection inspectReduceLong(int count, LongElement element, LongCombiner combiner) {
        return inspect(Launch.reduceLong(count, 0, element, combiner));
    }

    /** Compiles a reduction for {@link #reduceFloat} without running it, and shows the code. */
    public Inspection inspectReduceFloat(int count, FloatElement element, FloatCombiner combiner) {
        return inspect(Launch.reduceFloat(count, 0, element, combiner));
    }

    /** Compiles a reduction for {@link #reduceDouble} without running it, and shows the code. */
    public Inspection inspectReduceDouble(int count, DoubleElement element, DoubleCombiner combiner) {
        return inspect(Launch.reduceDouble(count, 0, element, combiner));
    }

    /** Equal to the same device with the same options and provider. */
    @Override
    public boolean equals(Object other) {
        return other instanceof Device device
                && handle == device.handle
                && options.equals(device.options)
                && Objects.equals(provider, device.provider);
    }

    @Override
    public int hashCode() {
        return Objects.hash(handle, options, provider);
    }

    @Override
    public String toString() {
        return id() + " (" + name() + ")";
    }

    int handle() {
        return handle;
    }

    Schema.Options options() {
        return options;
    }

    Device queueing() {
        return new Device(this, options, provider, true);
    }

    Device withOptions(Schema.Options replacement) {
        return new Device(this, replacement, provider, queues);
    }

    String provider() {
        return provider;
    }

    /** How many work-items it takes to keep the device busy. */
    int lanes() {
        // A CPU's threads need several groups each, to even out their loads.
        return facts.lanes() * (isCpu() ? 64 : 1);
    }

    int subGroupSize() {
        return facts.subGroupSize();
    }

    /** Whether a work-item can keep a hundred values in registers. */
    boolean hasWideRegisterFile() {
        return facts.registers() >= 128;
    }

    Schema.MatrixFactors matrixFactors() {
        return facts.matrixFactors();
    }

    Task task(LibraryCall call) {
        return call instanceof OwnCall own ? own.task(this) : Providers.ofForeign(this, provider, call);
    }

    /** Gives the bits of a reduction's result. */
    long run(Launch it) {
        Interruption interruption = Interruption.watch(this);
        try {
            Schema.Loop range = it.range();
            return Native.launch(
                    interruption.caller,
                    handle,
                    options.fastMath(),
                    options.unchecked(),
                    queues,
                    it.kernel(),
                    it.combiner(),
                    range.form().ordinal(),
                    range.x(),
                    range.y(),
                    range.z(),
                    range.groupX(),
                    range.groupY(),
                    range.groupZ(),
                    range.identity());
        } finally {
            interruption.finish();
        }
    }

    private Inspection inspect(Launch it) {
        long[] range = Wire.wordsOf(it.range()::write);
        long[] stages =
                Native.inspect(handle, options.fastMath(), options.unchecked(), it.kernel(), it.combiner(), range);
        return new Inspection(Schema.Stages.read(new Wire(stages)));
    }
}
