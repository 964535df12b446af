package dev.zonda.internal.tensor;

import static dev.zonda.internal.tensor.Tensors.layout;

import dev.zonda.Device;
import dev.zonda.Kernel1D;
import dev.zonda.Tensor;
import dev.zonda.internal.Access;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Native;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** An element-wise result that has not been computed. Further operations take its expression into their own. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class Fusion implements Storage.Pending {
    /** Keeps kernels small, and within the compiler's depth of inlining. */
    private static final int MAX_WEIGHT = 16;

    /** An operation weighs one more for so many arguments, of which a device takes only 2 KiB. */
    private static final int ARGUMENTS_PER_WEIGHT = 6;

    /** For this few elements, it costs the host more to describe a long chain again than to launch it once. */
    private static final int FEW = 1 << 16;

    final Device device;
    final ElementType type;
    final long size;
    final Expression expression;
    /** Whether another expression or a kernel has taken this one. Its storage's monitor guards it. */
    private boolean taken;

    Fusion(Device device, ElementType type, long size, Expression expression) {
        this.device = device;
        this.type = type;
        this.size = size;
        this.expression = expression;
    }

    public static Tensor map(Tensor input, ElementType type, Term.Unary op) {
        return map(input, type, op, 1);
    }

    public static Tensor zip(Tensor left, Tensor right, ElementType type, Term.Binary op) {
        return zip(left, right, type, op, 1);
    }

    public static Tensor where(Tensor mask, Tensor then, Tensor otherwise) {
        return combine(
                Tensors.type(then),
                1,
                terms -> {
                    Formula test = terms[0];
                    Formula a = terms[1];
                    Formula b = terms[2];
                    return (index, row, column) ->
                            choose(test.at(index, row, column), a.at(index, row, column), b.at(index, row, column));
                },
                mask,
                then,
                otherwise);
    }

    /** As {@link #map}, for code that may throw, or read what may change. */
    public static Tensor mapForeign(Tensor input, ElementType type, Term.Unary op) {
        Frozen frozen = freeze(input.device(), (left, right) -> op.apply(left));
        if (frozen == null) {
            return settled(map(input, type, op));
        }
        Term.Binary copy = frozen.op();
        return map(input, type, bits -> copy.apply(bits, 0), frozen.weight());
    }

    /** As {@link #zip}, for such code. */
    public static Tensor zipForeign(Tensor left, Tensor right, ElementType type, Term.Binary op) {
        Frozen frozen = freeze(left.device(), op);
        return frozen == null
                ? settled(zip(left, right, type, op))
                : zip(left, right, type, frozen.op(), frozen.weight());
    }

    /** Writes the elements of {@code source}, broadcast, to {@code destination}. */
    public static void assign(Tensor destination, Tensor source) {
        try (Expression values = Expression.writingInto(source, layout(destination).shape, destination)) {
            Tensors.open(destination).detach();
            values.writeTo(destination.device(), Tensors.open(destination), layout(destination));
        }
    }

    /** A contiguous copy, made now. */
    public static Tensor copy(Tensor source) {
        Tensors.requireOpen(source);
        return Tensors.create(
                source.device(), Tensors.type(source), layout(source).shape, copy -> assign(copy, source));
    }

    public static Tensor generate(Device device, ElementType type, long[] shape, Term term) {
        return Tensors.create(device, type, shape, tensor -> Elements.of(tensor).fill(device, term));
    }

    /** As {@link #generate}, for a term with a loop that reads nothing but the input. It waits, and takes the input over. */
    public static Tensor looping(Device device, ElementType type, long[] shape, Expression input, Term term) {
        Layout layout = Layout.rowMajor(shape);
        int weight = Math.max(input.weight() + 1, MAX_WEIGHT / 2);
        Expression expression = new Expression(
                (index, row, column) -> term.at(index), 0, weight, input.snapshots(), input.awaited(), true);
        return Access.get()
                .over(device, new Storage(type, new Fusion(device, type, layout.size, expression)), layout, null);
    }

    /** Storage that belongs to no scope. */
    static Storage evaluate(Device device, ElementType type, long size, Expression values) {
        Storage storage = new Storage(Access.get().handle(device), type, size);
        try {
            values.writeTo(device, storage, Layout.rowMajor(new long[] {size}));
            return storage;
        } catch (RuntimeException | Error failure) {
            storage.close();
            throw failure;
        }
    }

    @Override
    public Storage evaluate() {
        return evaluate(device, type, size, expression);
    }

    @Override
    public void close() {
        expression.close();
    }

    boolean canGrow() {
        return expression.weight() < MAX_WEIGHT && !(taken && isCostlyToRepeat());
    }

    /** The caller closes it. */
    Expression take() {
        taken = true;
        return expression.retain();
    }

    private boolean isCostlyToRepeat() {
        return size <= FEW && expression.weight() >= MAX_WEIGHT / 2;
    }

    private static long choose(long test, long then, long otherwise) {
        return test != 0 ? then : otherwise;
    }

    private static Tensor map(Tensor input, ElementType type, Term.Unary op, int weight) {
        return combine(type, weight, terms -> terms[0].then(op), input);
    }

    private static Tensor zip(Tensor left, Tensor right, ElementType type, Term.Binary op, int weight) {
        if (left == right) {
            Storage storage = Tensors.open(left);
            if (storage.pending() instanceof Fusion fusion && fusion.isCostlyToRepeat()) {
                storage.evaluate();
            }
            return map(left, type, bits -> op.apply(bits, bits), weight);
        }
        return combine(
                type,
                weight,
                terms -> {
                    Formula a = terms[0];
                    Formula b = terms[1];
                    return (index, row, column) -> op.apply(a.at(index, row, column), b.at(index, row, column));
                },
                left,
                right);
    }

    private static Tensor combine(
            ElementType type, int ownWeight, Function<Formula[], Formula> build, Tensor... inputs) {
        Device device = inputs[0].device();
        Layout layout = layout(inputs[0]);
        for (Tensor input : inputs) {
            Tensors.requireOn(input, device);
            layout = Views.common(layout, layout(input));
        }
        long[] shape = layout.shape;
        Formula[] terms = new Formula[inputs.length];
        long length = shape.length == 0 ? 1 : shape[shape.length - 1];
        int columns = 0;
        List<Storage> snapshots = new ArrayList<>();
        List<RowValues> awaited = new ArrayList<>();
        int weight = ownWeight;
        boolean loops = false;
        for (int index = 0; index < inputs.length; index++) {
            if (ownWeight >= MAX_WEIGHT) {
                Tensors.open(inputs[index]).evaluate();
            }
            Expression operand = Expression.lasting(inputs[index], shape, Expression.Taker.ELEMENT_WISE);
            terms[index] = operand.inRowsOf(length);
            columns = operand.columns() == length ? operand.columns() : columns;
            snapshots.addAll(operand.snapshots());
            awaited.addAll(operand.awaited());
            weight += operand.weight();
            loops |= operand.loops();
        }
        Fusion fusion = new Fusion(
                device,
                type,
                layout.size,
                new Expression(build.apply(terms), columns, weight, snapshots, awaited, loops));
        return Access.get().over(device, new Storage(type, fusion), layout, null);
    }

    /** Computes a result now, for code that may throw, or read what may change. */
    public static Tensor settled(Tensor result) {
        try {
            // As a plain loop, such code is also searched for races.
            if (Tensors.storage(result).pending() instanceof Fusion fusion) {
                fusion.expression.computeAwaited();
            }
            Tensors.storage(result).evaluate();
            return result;
        } catch (RuntimeException | Error failure) {
            result.close();
            throw failure;
        }
    }

    /** A form of {@code op} that gives later, in a kernel, what it gives now; or null if it cannot wait. */
    private static Frozen freeze(Device device, Term.Binary op) {
        try (Storage storage = new Storage(ElementType.LONG, null)) {
            int[] arguments = {0};
            Schema.Options options = Access.get().options(device);
            Probe frozen = (Probe) Native.freeze(
                    Access.get().handle(device),
                    options.fastMath(),
                    options.unchecked(),
                    new Probe(storage, op),
                    arguments);
            return frozen == null ? null : new Frozen(frozen.op(), Math.max(1, arguments[0] / ARGUMENTS_PER_WEIGHT));
        }
    }

    private record Frozen(Term.Binary op, int weight) {}

    /** Shows the compiler all that an operation can do. It is never run. */
    private record Probe(Storage storage, Term.Binary op) implements Kernel1D {
        @Override
        public void run(int index) {
            storage.setLong(0, op.apply(storage.getLong(0), storage.getLong(1)));
        }
    }
}
