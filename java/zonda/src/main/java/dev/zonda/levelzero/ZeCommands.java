package dev.zonda.levelzero;

import java.util.Arrays;
import java.util.Objects;

/**
 * The commands of a list.
 *
 * <pre>{@code
 * list.copy(host, device);
 * list.after(copied).signalling(done).launch(kernel, groups, 1, 1);
 * }</pre>
 */
public sealed interface ZeCommands permits ZeList, OrderedCommands {
    /** The same list, where each command also waits for these events. */
    default ZeCommands after(ZeEvent... events) {
        ZeObject[] old = order();
        ZeObject[] order = Arrays.copyOf(old, old.length + events.length);
        System.arraycopy(events, 0, order, old.length, events.length);
        return new OrderedCommands(order);
    }

    /** The same list, where each command signals this event when it is done. */
    default ZeCommands signalling(ZeEvent event) {
        ZeObject[] order = order().clone();
        order[1] = Objects.requireNonNull(event, "event");
        return new OrderedCommands(order);
    }

    /** Runs this many groups along x, y and z, with the arguments that the kernel has now. */
    default void launch(ZeKernel kernel, int x, int y, int z) {
        Ze.launch(order(), kernel, x, y, z);
    }

    /** Copies all of {@code from} to the start of {@code to}. They must not overlap. */
    default void copy(ZeMemory from, ZeMemory to) {
        Ze.copy(order(), from, to);
    }

    /** Copies a box of {@code width} bytes, {@code height} rows and {@code depth} slices. */
    default void copyRegion(ZeMemory.Region from, ZeMemory.Region to, int width, int height, int depth) {
        int[] numbers = {
            from.x(),
            from.y(),
            from.z(),
            from.rowPitch(),
            from.slicePitch(),
            to.x(),
            to.y(),
            to.z(),
            to.rowPitch(),
            to.slicePitch(),
            width,
            height,
            depth
        };
        Ze.copyRegion(order(), from.memory(), to.memory(), numbers);
    }

    /** Repeats a pattern over all of the memory. Its length is a power of two that divides the memory's. */
    default void fill(ZeMemory memory, byte[] pattern) {
        Ze.fill(order(), memory, Objects.requireNonNull(pattern, "pattern"));
    }

    /** Makes later commands wait for all earlier ones. With {@link #after} or {@link #signalling}, it waits or signals. */
    default void barrier() {
        Ze.barrier(order());
    }

    /** Makes an event unsignalled. */
    default void resetEvent(ZeEvent event) {
        Ze.resetEvent(order(), event);
    }

    /** Writes the device's clock, in ticks, as a long at the start of the memory. */
    default void writeTimestamp(ZeMemory memory) {
        Ze.writeTimestamp(order(), memory);
    }

    /** A hint to move shared memory to the list's device. */
    default void prefetch(ZeMemory memory) {
        Ze.prefetch(order(), memory);
    }

    /** A hint about how the list's device uses shared memory. */
    default void advise(ZeMemory memory, ZeMemory.Advice advice) {
        Ze.advise(order(), memory, advice.ordinal());
    }

    private ZeObject[] order() {
        return this instanceof OrderedCommands ordered ? ordered.objects() : new ZeObject[] {(ZeList) this, null};
    }
}
