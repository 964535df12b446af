package dev.zonda.levelzero;

import java.util.List;
import java.util.Objects;

/** Compiled code for one device. */
public final class ZeModule extends ZeResource {
    ZeModule(long id) {
        super(id);
    }

    /** Warnings from the build. */
    public String buildLog() {
        return Ze.buildLog(this);
    }

    /** The names of its kernels. */
    public List<String> kernelNames() {
        String names = Ze.kernelNames(this);
        return names.isEmpty() ? List.of() : List.of(names.split("\0"));
    }

    /** What {@link ZeContext#createNativeModule} takes. */
    public byte[] nativeBinary() {
        return Ze.nativeBinary(this);
    }

    /** A kernel with arguments of its own. */
    public ZeKernel createKernel(String name) {
        return new ZeKernel(Ze.kernel(this, Objects.requireNonNull(name, "name")), name);
    }
}
