package dev.zonda.internal.algorithms;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Grid;
import dev.zonda.GroupKernel;
import dev.zonda.IntTensor;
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

/**
 * The steps of a built-in routine that takes many launches, and the scratch memory that they share. They are written
 * down first, so that a plan can record them. Kernels run with no index checks, and without the caller's FAST_MATH.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Script implements AutoCloseable {
    private final Device device;
    private final Vendors forRoutines;
    private final Vendors forProducts;
    private final List<Step> steps = new ArrayList<>();
    private final List<Tensor> scratch = new ArrayList<>();
    private String provider;

    public Script(Device device, Vendors forRoutines, Vendors forProducts) {
        this.device = Access.get().withOptions(device, new Schema.Options(false, true));
        this.forRoutines = forRoutines;
        this.forProducts = forProducts;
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

    /** The library that has been given a routine, if any has. */
    public Optional<String> provider() {
        return Optional.ofNullable(provider);
    }

    /** Whether a library has the work, and there is no scratch memory. */
    public boolean isOnlyVendors() {
        return provider != null && scratch.isEmpty();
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
        return () -> Step.runAll(taken, device);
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
            steps.addAll(forProducts
                    .choose(List.of(product))
                    .map(vendor -> List.of(product.byVendor(vendor.number())))
                    .orElseGet(() -> product.builtIn(device)));
        }
    }

    boolean hasVendorFor(List<VendorCall> parts) {
        return forRoutines.choose(parts).isPresent();
    }

    /** Adds the parts as calls of a vendor's library, and says whether one takes them all. */
    boolean offer(List<VendorCall> parts) {
        Optional<Vendors.Choice> choice = forRoutines.choose(parts);
        choice.ifPresent(vendor -> {
            provider = vendor.name();
            Tensor workspace = vendor.workspace() == 0 ? null : scratch(ElementType.BYTE, vendor.workspace());
            for (VendorCall part : parts) {
                steps.add((workspace == null ? part : part.withWorkspace(workspace)).byVendor(vendor.number()));
            }
        });
        return choice.isPresent();
    }

    /** The same for one of LAPACK's routines. The statuses get its {@code info}, for each matrix. */
    boolean offer(Routine routine, Tensor statuses, Tensor... operands) {
        Tensor[] all = Arrays.copyOf(operands, operands.length + 1);
        all[operands.length] = statuses;
        return Arrays.stream(all).allMatch(it -> it.size() > 0)
                && offer(List.of(VendorCall.of(routine, List.of(), 0, all)));
    }

    /** Ints that are 0 at each run. */
    IntTensor statuses(int count) {
        IntTensor statuses = (IntTensor) scratch(ElementType.INT, count);
        forEach(count, matrix -> statuses.set(matrix, 0));
        return statuses;
    }

    void requireConverged(IntTensor statuses) {
        forEach(statuses.length(), matrix -> {
            if (statuses.get(matrix) != 0) {
                throw new ArithmeticException("The vendor's library did not converge; try the provider built-in");
            }
        });
    }

    /** Copies in row-major order, between tensors of one type and size that do not overlap. */
    void copy(Tensor to, Tensor from) {
        Elements out = Elements.of(to);
        Elements in = Elements.of(from);
        Layout target = to.rank() == 2 ? Views.unsqueeze(layout(to), 0) : layout(to);
        Layout source = from.rank() == 2 ? Views.unsqueeze(layout(from), 0) : layout(from);
        // Rows and columns spare the kernel its divisions.
        if (target.rank == 3 && Arrays.equals(target.shape, source.shape) && target.narrow && target.shape[2] >= 16) {
            int planes = (int) target.shape[0];
            int rows = (int) target.shape[1];
            int columns = (int) target.shape[2];
            if (target.strides[1] == 1) {
                // The compiler turns blocks round only where it sees which neighbours lie side by side.
                Layout turned = Views.transpose(target);
                forEach(
                        planes,
                        rows,
                        columns,
                        (p, r, c) -> out.store(turned.position(p, c, r), in.load(source.position(p, r, c))));
            } else {
                forEach(
                        planes,
                        rows,
                        columns,
                        (p, r, c) -> out.store(target.position(p, r, c), in.load(source.position(p, r, c))));
            }
        } else {
            add(Launch.ofLong(to.size(), index -> out.set(index, in.get(index))));
        }
    }
}
