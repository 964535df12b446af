package dev.zonda.levelzero;

import dev.zonda.internal.Resource;
import java.lang.ref.Cleaner;

/** Something that Level Zero has a handle for. One that is never closed is freed after it is collected. */
public abstract sealed class ZeObject permits ZeDriver, ZeDevice, ZeResource {
    /** The native side reads it. */
    final long id;

    private final Cleaner.Cleanable closing;

    ZeObject(long id, boolean owner) {
        this.id = id;
        closing = owner ? Resource.register(this, id, Ze::close) : () -> {};
    }

    /** The {@code ze_*_handle_t}, or the address of memory, for another library. It is good until this is closed. */
    public long nativeHandle() {
        return Ze.handle(this);
    }

    final void release() {
        closing.clean();
    }
}
