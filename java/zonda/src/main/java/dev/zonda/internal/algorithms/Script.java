package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.GroupKernel;
import dev.zonda.Kernel1D;
import dev.zonda.Kernel2D;
import dev.zonda.Kernel3D;
import dev.zonda.Tensor;
import dev.zonda.internal.Access;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Schema.Routine;
import dev.zonda.internal.bridge.Launch;
import dev.zonda.internal.bridge.Step;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Layout;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The steps of a built-in routine that takes many launches, and the scratch memory that they share. They are written
 * down first, so that a plan can record them. Kernels run with no index checks, and without the caller's FAST_MATH.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Script implements AutoCloseable {
    private final Device device;
    private final Function<VendorCall, Optional<List<Step>>> vendors;
    private final List<Step> steps = new ArrayList<>();
    private final List<Tensor> scratch = new ArrayList<>();

    /** @param vendors gives the steps of the best library that takes some work */
    public Script(Device device, Function<VendorCall, Optional<List<Step>>> vendors) {
        this.device = Access.get().withOptions(device, new Schema.Options(false, true));
        this.vendors = vendors;
    }

    /** Lets a routine write its steps, and frees the scratch memory if that fails. */
    public Script write(Consumer<Script> routine) {
        try {
            routine.accept(this);
            return this;
        } catch (RuntimeException | Error failure) {
            close();
            throw failure;
        }
    }

    public List<Step> steps() {
        return List.copyOf(steps);
    }

    /** Runs the steps that have been written since the last call. */
    public void flush() {
        takeSteps().run();
    }

    @Override
    public void close() {
        scratch.forEach(Tensor::close);
    }

    /** Removes the steps so far, and gives what runs them. */
    Runnable takeSteps() {
        List<Step> taken = steps();
        steps.clear();
        return () -> taken.forEach(step -> step.run(device));
    }

    Device device() {
        return device;
    }

    /** It holds anything, and lasts as long as the script, whichever scope is open. */
    Tensor scratch(ElementType type, long... shape) {
        Tensor tensor = Tensors.allocate(device, type, shape);
        Access.get().disown(tensor);
        scratch.add(tensor);
        return tensor;
    }

    void forEach(int count, Kernel1D kernel) {
        add(Launch.of(count, kernel));
    }

    void forEach(int rows, int columns, Kernel2D kernel) {
        add(Launch.of(rows, columns, kernel));
    }

    void forEach(int planes, int rows, int columns, Kernel3D kernel) {
        add(Launch.of(planes, rows, columns, kernel));
    }

    void launch(Grid grid, GroupKernel kernel) {
        add(Launch.of(grid, kernel));
    }

    void add(Launch launch) {
        add(launch, Access.get().options(device));
    }

    void add(Launch launch, Schema.Options options) {
        if (launch.range().x() > 0 && launch.range().y() > 0 && launch.range().z() > 0) {
            steps.add(Step.kernel(Access.get().withOptions(device, options), launch));
        }
    }

    /** {@code c = alpha·a·b + beta·c}, for batches of matrices that have three axes and do not overlap c. */
    void multiply(double alpha, Tensor a, Tensor b, double beta, Tensor c) {
        if (c.size() > 0) {
            Product product = new Product(Routine.GEMM, Matrix.of(a), Matrix.of(b), Matrix.of(c), alpha, beta, false);
            steps.addAll(vendors.apply(product).orElseGet(() -> product.builtIn(device)));
        }
    }

    /** Adds a routine of a vendor's library, and says whether there was one. */
    boolean offer(Routine routine, Tensor input, Tensor... outputs) {
        Optional<List<Step>> taken = vendors.apply(() -> {
            List<Schema.Operand> operands = new ArrayList<>(List.of(VendorCall.operand(input, false)));
            Arrays.stream(outputs).forEach(output -> operands.add(VendorCall.operand(output, true)));
            return new Schema.Call(routine, operands, List.of());
        });
        taken.ifPresent(steps::addAll);
        return taken.isPresent();
    }

    /** Copies in row-major order, between tensors of one type and size that do not overlap. */
    void copy(Tensor to, Tensor from) {
        Elements out = Elements.of(to);
        Elements in = Elements.of(from);
        Layout target = to.rank() == 2 ? Views.unsqueeze(layout(to), 0) : layout(to);
        Layout source = from.rank() == 2 ? Views.unsqueeze(layout(from), 0) : layout(from);
        // Rows and columns spare the kernel its divisions.
        if (target.rank == 3 && Arrays.equals(target.shape, source.shape) && target.narrow && target.shape[2] >= 16) {
            forEach(
                    (int) target.shape[0],
                    (int) target.shape[1],
                    (int) target.shape[2],
                    (p, r, c) -> out.store(target.position(p, r, c), in.load(source.position(p, r, c))));
        } else {
            add(Launch.ofLong(to.size(), index -> out.set(index, in.get(index))));
        }
    }
}
