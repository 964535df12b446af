package dev.zonda.levelzero;

/** Room for events, all of which the host can see. */
public final class ZeEventPool extends ZeResource {
    ZeEventPool(long id) {
        super(id);
    }

    /** An event that is not signalled. Its place is free again once it is closed and no list keeps it. */
    public ZeEvent createEvent() {
        return new ZeEvent(Ze.event(this));
    }
}
