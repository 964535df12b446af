package dev.zonda.internal.kernel.tornado;

import dev.zonda.GroupKernel;
import dev.zonda.LongCombiner;
import dev.zonda.WorkItem;
import dev.zonda.internal.Specialized;
import dev.zonda.internal.Storage;
import dev.zonda.internal.kernel.Intrinsics;
import dev.zonda.internal.kernel.Mirrored;
import dev.zonda.internal.kernel.Phases;
import java.util.List;
import uk.ac.manchester.tornado.api.annotations.Parallel;

/** One phase of a task, in any form of launch. */
@SuppressWarnings("serial")
public final class PhaseKernel implements Iterations, GroupKernel, Mirrored {
    private final Object function;
    private final Arguments arguments;
    private final Storage record;
    private final Mirrored memory;

    @Specialized
    private final int count;

    @Specialized
    private final int mode;

    @Specialized
    private final int stage;

    @Specialized
    private final int reduction;

    /** A list, since the compiler follows fields at no cost, and would make a table of an array. */
    private record Arguments(Object first, Arguments rest) {
        void copyTo(Object[] array, int index) {
            array[index] = first;
            if (rest != null) {
                rest.copyTo(array, index + 1);
            }
        }
    }

    /** Combines the parts of one of a stage's reductions. */
    public static final class Combiner implements LongCombiner {
        @Specialized
        private final int code;

        public Combiner(int code) {
            this.code = code;
        }

        @Override
        public long combine(long a, long b) {
            return Phases.combine(code, a, b);
        }
    }

    public PhaseKernel(
            Object function, List<Object> values, Storage record, Mirrored memory, int mode, int stage, int reduction) {
        Arguments list = null;
        for (int index = values.size() - 1; index >= 0; index--) {
            list = new Arguments(values.get(index), list);
        }
        this.function = function;
        arguments = list;
        count = values.size();
        this.record = record;
        this.memory = memory;
        this.mode = mode;
        this.stage = stage;
        this.reduction = reduction;
    }

    /** The index {@code first} counts from the outer loop's turn {@code passed}. */
    long phase(long passed, int first, int second, int third) {
        Object[] values = new Object[count];
        if (arguments != null) {
            arguments.copyTo(values, 0);
        }
        return Intrinsics.runPhase(
                function, values, Parallel.class, record, mode, stage, reduction, passed, first, second, third);
    }

    @Override
    public long iterate(int first, int second, int third) {
        return phase(0, first, second, third);
    }

    @Override
    public void run(WorkItem item) {
        phase(0, 0, 0, 0);
    }

    @Override
    public long mirror(Object host, long bytes) {
        return memory.mirror(host, bytes);
    }
}
