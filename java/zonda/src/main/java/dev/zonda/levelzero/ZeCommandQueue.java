package dev.zonda.levelzero;

import java.time.Duration;
import java.util.Objects;

/** Executes finished command lists. Closing it waits for them. */
public final class ZeCommandQueue extends ZeResource {
    ZeCommandQueue(long id) {
        super(id);
    }

    /** A fence that is not signalled. */
    public ZeFence createFence() {
        return new ZeFence(Ze.fence(this));
    }

    /** Submits lists. */
    public void execute(ZeCommandList... lists) {
        Ze.execute(this, Objects.requireNonNull(lists, "lists"), null);
    }

    /** Submits lists, and signals one of this queue's fences when they are done. */
    public void execute(ZeFence fence, ZeCommandList... lists) {
        Ze.execute(this, Objects.requireNonNull(lists, "lists"), Objects.requireNonNull(fence, "fence"));
    }

    /** Waits until its work is done. */
    public void synchronize() {
        Ze.awaitQueue(this, Ze.FOR_EVER);
    }

    /** Whether its work was done in time. */
    public boolean synchronize(Duration timeout) {
        return Ze.awaitQueue(this, Ze.nanos(timeout));
    }
}
