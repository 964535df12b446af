package dev.zonda.levelzero;

/** A Level Zero object that its creator closes. */
public abstract sealed class ZeResource extends ZeObject implements AutoCloseable
        permits ZeContext, ZeMemory, ZeModule, ZeKernel, ZeList, ZeCommandQueue, ZeFence, ZeEventPool, ZeEvent {
    ZeResource(long id) {
        this(id, true);
    }

    ZeResource(long id, boolean owner) {
        super(id, owner);
    }

    /** Frees the object, as soon as no child or work needs it. A second call does nothing. */
    @Override
    public final void close() {
        release();
    }
}
