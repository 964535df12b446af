package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.WorkItem;
import dev.zonda.ZondaException;
import dev.zonda.internal.Access;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Storage;
import java.io.Serializable;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A value for each row of a matrix, such as its sum. It has its memory from the start, so formulas can read it; but it is
 * computed only by the first kernel that needs it, row by row with that kernel's own work.
 */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
public final class RowValues {
    /** Gives all the work-items of a team the value of their row. */
    @FunctionalInterface
    public interface Total extends Serializable {
        long of(WorkItem item, int row);
    }

    /** Runs {@code after} in the branch that stores the total, so that it need not load the total again. */
    private record Totalling(Total total, Elements out, RowKernel after) implements RowKernel {
        @Override
        public void run(WorkItem item, int row) {
            long bits = total.of(item, row);
            if (item.localX() == 0) {
                out.set(row, bits);
                after.run(item, row);
            }
        }

        @Override
        public RowKernel then(RowKernel next) {
            return new Totalling(total, out, after.then(next));
        }
    }

    /** Values that wait keep their input's memory. So only a thread's last few do, and only for a part of the device's. */
    private static final int MAX_WAITING = 4;

    private static final int MEMORY_SHARE = 64;
    private static final ThreadLocal<Deque<WeakReference<RowValues>>> RECENT = ThreadLocal.withInitial(ArrayDeque::new);

    final int rows;
    final int length;
    private final Storage storage;
    /** Both are null once the values are there. */
    private RowStep step;

    private Expression input;
    private int holders = 1;

    /** Takes over the input. */
    private RowValues(Device device, ElementType type, int rows, int length, Expression input) {
        this.rows = rows;
        this.length = length;
        this.input = input;
        try {
            storage = new Storage(Access.get().handle(device), type, rows);
        } catch (RuntimeException | Error failure) {
            input.close();
            throw failure;
        }
    }

    /** Whether a reduction of this tensor may wait. */
    public static boolean mayWaitOn(Tensor tensor) {
        long most = tensor.device().memoryBytes()
                / MEMORY_SHARE
                / Tensors.type(tensor).bytes();
        return Access.get().capacity(tensor) <= Math.min(most, Integer.MAX_VALUE)
                && tensor.size() <= Integer.MAX_VALUE
                && !Tensors.storage(tensor).isBorrowed();
    }

    /** A tensor of this shape, with a total for each row. It takes over the input, which is all that the totals read. */
    public static Tensor reduction(
            Device device, ElementType type, long[] shape, int length, Expression input, Total total) {
        Layout layout = Layout.rowMajor(shape);
        RowValues values = new RowValues(device, type, (int) layout.size, length, input);
        Elements out = values.elements();
        RowKernel kernel = new Totalling(total, out, (item, row) -> {});
        values.step = new RowStep(new RowStep.Matrix(device, values.rows, length), kernel, false, input.weight());
        Expression reading = new Expression((index, row, column) -> out.get(index), 0, 1, List.of(), List.of(values));
        Tensor result = Access.get()
                .over(device, new Storage(type, new Fusion(device, type, layout.size, reading)), layout, null);
        values.becomeRecent();
        return result;
    }

    /** Repeats each element of an expression along a row. */
    static Expression spread(Fusion source, int length) {
        Expression input = source.take();
        RowValues values = new RowValues(source.device, source.type, (int) source.size, length, input);
        Elements out = values.elements();
        values.step = RowStep.ofRows(new RowStep.Matrix(source.device, values.rows, length), out, input);
        return new Expression((index, row, column) -> out.get(row), length, 1, List.of(), List.of(values));
    }

    /** Computes those that wait, and then runs {@code last}, unless that is null. */
    static void compute(List<RowValues> wanted, RowStep last) {
        Map<RowValues, RowStep> steps = new LinkedHashMap<>();
        List<Expression> inputs = new ArrayList<>();
        try {
            wanted.forEach(values -> values.list(steps, inputs));
            List<RowStep> all = new ArrayList<>(steps.values());
            if (last != null) {
                all.add(last);
            }
            RowStep.run(all);
            steps.keySet().forEach(RowValues::dropInput);
        } finally {
            inputs.forEach(Expression::close);
        }
    }

    /** Adds its step after those that it reads. Its input is held, since another thread may be done with it first. */
    private void list(Map<RowValues, RowStep> steps, List<Expression> inputs) {
        RowStep own;
        Expression read;
        synchronized (this) {
            if (step == null || steps.containsKey(this)) {
                return;
            }
            own = step;
            read = input.retain();
        }
        inputs.add(read);
        read.awaited().forEach(earlier -> earlier.list(steps, inputs));
        steps.put(this, own);
    }

    private Elements elements() {
        return new Elements(storage, Layout.rowMajor(new long[] {rows}));
    }

    private void becomeRecent() {
        Deque<WeakReference<RowValues>> recent = RECENT.get();
        recent.addLast(new WeakReference<>(this));
        RowValues oldest = recent.size() > MAX_WAITING ? recent.removeFirst().get() : null;
        if (oldest != null && oldest.retainIfWaiting()) {
            try {
                compute(List.of(oldest), null);
            } catch (ZondaException ignored) {
                // They go on waiting, and whoever needs them meets the failure.
            } finally {
                oldest.release();
            }
        }
    }

    synchronized boolean isWaiting() {
        return step != null;
    }

    private synchronized boolean retainIfWaiting() {
        holders += isWaiting() ? 1 : 0;
        return isWaiting();
    }

    synchronized void retain() {
        holders++;
    }

    synchronized void release() {
        if (--holders == 0) {
            dropInput();
            storage.close();
        }
    }

    private synchronized void dropInput() {
        if (input != null) {
            input.close();
        }
        step = null;
        input = null;
    }
}
