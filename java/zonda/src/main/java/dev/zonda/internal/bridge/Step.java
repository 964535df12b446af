package dev.zonda.internal.bridge;

import dev.zonda.Device;
import dev.zonda.internal.Access;
import dev.zonda.internal.Native;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Storage;
import dev.zonda.internal.Wire;
import java.lang.ref.Reference;
import java.util.List;

/** One piece of work for a device. A plan describes its steps afresh for each run. */
@FunctionalInterface
public interface Step {
    /** The step keeps the tensors that its description names by their handles. */
    Schema.Step describe();

    static Step kernel(Device device, Launch launch) {
        return new Kernel(device, launch);
    }

    /** Outside a plan, it is a plain launch. */
    record Kernel(Device device, Launch launch) implements Step {
        @Override
        public Schema.Step describe() {
            return reduction(device, launch, null, 0).describe();
        }

        @Override
        public void run(Device on) {
            Access.get().run(device, launch.range(), launch.kernel());
        }

        @Override
        public void start(Device on) {
            Access.get().run(Access.get().queueing(device), launch.range(), launch.kernel());
        }
    }

    /** Its result goes to this byte offset. */
    static Step reduction(Device device, Launch launch, Storage result, long offset) {
        Schema.Options options = Access.get().options(device);
        return () -> new Schema.Step.Kernel(
                launch.range(),
                options,
                launch.kernel(),
                launch.combiner(),
                result == null ? null : Uses.of(result, offset, true));
    }

    /** The caller keeps the steps reachable until the native call is over. */
    static Wire write(List<Step> steps) {
        Wire out = new Wire();
        out.writeList(steps, step -> step.describe().write(out));
        return out;
    }

    /** Runs the steps in order, and waits only for the last, which waits for the rest. */
    static void runAll(List<Step> steps, Device device) {
        for (int index = 0; index < steps.size() - 1; index++) {
            steps.get(index).start(device);
        }
        if (!steps.isEmpty()) {
            steps.get(steps.size() - 1).run(device);
        }
    }

    /** As {@link #run}, but it may leave the work on the device's queue. */
    default void start(Device device) {
        run(device);
    }

    default void run(Device device) {
        Wire out = new Wire();
        describe().write(out);
        Interruption interruption = Interruption.watch(device);
        try {
            Native.runStep(interruption.caller, Access.get().handle(device), out.words(), out.objects());
        } finally {
            interruption.finish();
            Reference.reachabilityFence(this);
        }
    }

    /** What a library that a user has added is called through. */
    interface Callback {
        void enqueue(long queue, long context, long device);
    }
}
