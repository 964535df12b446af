package dev.zonda.levelzero;

import java.time.Duration;

/** Tells the host that an execution is done. */
public final class ZeFence extends ZeResource {
    ZeFence(long id) {
        super(id);
    }

    /** Whether it is signalled now. */
    public boolean isSignalled() {
        return Ze.awaitFence(this, 0);
    }

    /** Waits until it is signalled. */
    public void synchronize() {
        Ze.awaitFence(this, Ze.FOR_EVER);
    }

    /** Whether it was signalled in time. */
    public boolean synchronize(Duration timeout) {
        return Ze.awaitFence(this, Ze.nanos(timeout));
    }

    /** Makes it unsignalled. */
    public void reset() {
        Ze.resetFence(this);
    }
}
