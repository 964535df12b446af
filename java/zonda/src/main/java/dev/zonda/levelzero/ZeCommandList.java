package dev.zonda.levelzero;

/** A regular command list: it is recorded, finished, and then executed by a {@link ZeCommandQueue} any number of times. */
public final class ZeCommandList extends ZeList {
    ZeCommandList(long id) {
        super(id);
    }

    /** Ends the recording, as {@code zeCommandListClose} does. */
    public void finish() {
        Ze.finishList(this);
    }

    /** Waits for the queues that executed it, and empties it for a new recording. */
    public void reset() {
        Ze.resetList(this);
    }
}
