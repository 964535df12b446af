package dev.zonda;

import dev.zonda.internal.Native;
import dev.zonda.internal.Resource;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Wire;
import dev.zonda.internal.bridge.Interruption;
import dev.zonda.internal.bridge.Step;
import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.kernel.Marks;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A {@link TaskGraph}, compiled for one device.
 *
 * <p>Each run sees arrays' contents, params and fields as they are then. Before the first task it copies what the tasks
 * read of Java arrays, and after the last what they wrote. Runs of one plan take turns; different plans run at once.
 */
public final class Plan implements AutoCloseable {
    private final Device device;
    private final List<String> names;
    private final List<Task> tasks;
    private final List<Step> steps = new ArrayList<>();
    private final long handle;
    private final Cleaner.Cleanable freeing;
    /** Null if nothing is marked. */
    private final Marks marks;
    /** A run may be several native calls, with Java's copying of objects between them. */
    private final Lock turn = new ReentrantLock();

    private long[] compileNanos;
    private volatile boolean closed;
    private volatile CompletableFuture<Void> latest = CompletableFuture.completedFuture(null);

    Plan(Device device, List<String> names, List<Task> tasks, List<Step> arrayMarks, Marks marks) {
        this.device = device;
        this.names = names;
        this.tasks = tasks;
        this.marks = marks;
        tasks.forEach(task -> steps.addAll(task.steps()));
        steps.addAll(arrayMarks);
        handle = Native.newPlan(device.handle());
        freeing = Resource.register(this, handle, Native::closePlan);
        if (marks == null) {
            build();
        } else {
            try (marks) {
                marks.settle(this::build);
            }
        }
    }

    private void build() {
        Wire out = Step.write(steps);
        long[] nanos = Native.buildPlan(handle, out.words(), out.objects(), marks);
        for (int step = 0; compileNanos != null && step < nanos.length; step++) {
            nanos[step] += compileNanos[step];
        }
        compileNanos = nanos;
    }

    /** The device that the plan runs on. */
    public Device device() {
        return device;
    }

    /** Runs the tasks, and returns when they are done. What a kernel throws is thrown here; no later task runs. */
    public void run() {
        run(false);
    }

    /**
     * Runs the tasks on another thread, after any earlier run that was started in this way. Leave the arrays and params
     * alone until the future is complete. Cancelling it drops a run that has not begun, and interrupts one that has.
     */
    public synchronized CompletableFuture<Void> runAsync() {
        Native.requirePlan(handle);
        FutureTask<Void> run = new FutureTask<>(this::run, null);
        // The next run waits for this one itself, and not for the caller's future, which may be completed early.
        latest = latest.thenRunAsync(run, Runners.POOL);
        CompletableFuture<Void> result = latest.thenRun(() -> rethrow(run));
        result.whenComplete((nothing, failure) -> {
            if (result.isCancelled()) {
                run.cancel(true);
            }
        });
        return result;
    }

    /** Runs the tasks once, and says where the time went. They are issued one by one, between timestamps. */
    public Profile profile() {
        List<Schema.Span> spans = Wire.listOf(run(true), Schema.Span::read);
        return new Profile(device, names, tasks, compileNanos, spans);
    }

    /**
     * Waits for the runs that {@link #runAsync} has accepted, unless this thread is interrupted. The plan's memory is
     * freed once no run is using it. A second call does nothing.
     */
    @Override
    public void close() {
        try {
            latest.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException e) {
            throw new CompletionException(e.getCause());
        } finally {
            freeing.clean();
            tasks.forEach(task -> task.release().run());
            closed = true;
            freeMarksIfClosed();
        }
    }

    /** A run that is still going on does this when it ends. */
    private void freeMarksIfClosed() {
        if (closed && marks != null && turn.tryLock()) {
            try {
                marks.close();
            } finally {
                turn.unlock();
            }
        }
    }

    private long[] run(boolean profiled) {
        Wire out = Step.write(steps);
        Interruption interruption = Interruption.watch(device);
        try {
            long[] spans;
            turn.lock();
            try {
                if (marks != null) {
                    marks.begin(this::build);
                }
                spans = Native.runPlan(interruption.caller, handle, out.words(), out.objects(), marks, profiled);
            } finally {
                turn.unlock();
                freeMarksIfClosed();
            }
            tasks.forEach(task -> task.afterRun().run());
            return spans;
        } finally {
            interruption.finish();
            Reference.reachabilityFence(this);
        }
    }

    private static void rethrow(Future<?> done) {
        try {
            done.get();
        } catch (ExecutionException e) {
            throw new CompletionException(e.getCause());
        } catch (InterruptedException e) {
            throw new AssertionError("A task that is done is not waited for", e);
        }
    }

    /** A run blocks its thread, so it gets none of the common pool's. */
    private static final class Runners {
        static final Executor POOL = Executors.newCachedThreadPool(runs -> {
            Thread thread = new Thread(null, runs, "zonda-plan", 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(null);
            return thread;
        });
    }
}
