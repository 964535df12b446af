package dev.zonda.levelzero;

import java.util.Objects;

/**
 * Where the work of a queue or a list goes, and how it is ordered.
 *
 * @param group an index into {@link ZeDevice#queueGroups}, or -1 for the first group that runs kernels
 * @param index a queue of that group
 * @param synchronous whether each append or execution returns only when its work is done
 * @param inOrder whether each command of a list starts only when the one before is done; if not, they may overlap
 *     until a barrier or an event orders them
 * @param priority its standing among the device's queues
 */
public record ZeQueueOptions(int group, int index, boolean synchronous, boolean inOrder, Priority priority) {
    /** The first queue that runs kernels: asynchronous, in order, and of normal priority. */
    public static final ZeQueueOptions DEFAULT = new ZeQueueOptions(-1, 0, false, true, Priority.NORMAL);

    /** Checks the ranges. */
    public ZeQueueOptions {
        Objects.requireNonNull(priority, "priority");
        if (group < -1 || index < 0) {
            throw new IllegalArgumentException("There is no queue " + index + " in group " + group);
        }
    }

    /** The same, on another queue. */
    public ZeQueueOptions withQueue(int group, int index) {
        return new ZeQueueOptions(group, index, synchronous, inOrder, priority);
    }

    /** The same, synchronous or not. */
    public ZeQueueOptions withSynchronous(boolean synchronous) {
        return new ZeQueueOptions(group, index, synchronous, inOrder, priority);
    }

    /** The same, in order or not. */
    public ZeQueueOptions withInOrder(boolean inOrder) {
        return new ZeQueueOptions(group, index, synchronous, inOrder, priority);
    }

    /** The same, with another priority. */
    public ZeQueueOptions withPriority(Priority priority) {
        return new ZeQueueOptions(group, index, synchronous, inOrder, priority);
    }

    /** A queue's standing. */
    public enum Priority {
        NORMAL,
        LOW,
        HIGH
    }
}
