package dev.zonda.levelzero;

import java.time.Duration;

/** A command list that runs each command as it is appended. Closing it waits for them. */
public final class ZeImmediateList extends ZeList {
    ZeImmediateList(long id) {
        super(id);
    }

    /** Waits until its commands are done. */
    public void synchronize() {
        Ze.awaitList(this, Ze.FOR_EVER);
    }

    /** Whether its commands were done in time. */
    public boolean synchronize(Duration timeout) {
        return Ze.awaitList(this, Ze.nanos(timeout));
    }
}
