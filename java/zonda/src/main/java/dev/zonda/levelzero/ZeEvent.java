package dev.zonda.levelzero;

import java.time.Duration;

/** Orders commands, within a list, between lists, and with the host. */
public final class ZeEvent extends ZeResource {
    ZeEvent(long id) {
        super(id);
    }

    /** Signals it from the host. */
    public void signal() {
        Ze.setEvent(this, true);
    }

    /** Makes it unsignalled. */
    public void reset() {
        Ze.setEvent(this, false);
    }

    /** Whether it is signalled now. */
    public boolean isSignalled() {
        return Ze.awaitEvent(this, 0);
    }

    /** Waits until it is signalled. */
    public void synchronize() {
        Ze.awaitEvent(this, Ze.FOR_EVER);
    }

    /** Whether it was signalled in time. */
    public boolean synchronize(Duration timeout) {
        return Ze.awaitEvent(this, Ze.nanos(timeout));
    }

    /** When the command that signalled it ran. It must come from {@link ZeContext#createTimestampPool}. */
    public Timestamps timestamps() {
        long[] ticks = Ze.timestamps(this);
        return new Timestamps(ticks[0], ticks[1], ticks[2], ticks[3]);
    }

    /**
     * Times in {@link ZeDevice#nanosPerTick ticks}, which wrap round at {@link ZeProperties.General#kernelTimestampBits}.
     * Those of the context count only while it was on the device.
     */
    public record Timestamps(long start, long end, long contextStart, long contextEnd) {}
}
