package dev.zonda;

/** Java that cannot run on a device. The message names the construct, its line and the calls that led there. */
public final class KernelCompileException extends ZondaException {
    private static final long serialVersionUID = 1L;

    /** Makes one with this message. */
    public KernelCompileException(String message) {
        super(message);
    }

    /** Makes one with this message and cause. */
    public KernelCompileException(String message, Throwable cause) {
        super(message, cause);
    }
}
