package dev.zonda;

/** A failure that is Zonda's own, such as a native library that cannot be loaded. */
public class ZondaException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Makes one with this message. */
    public ZondaException(String message) {
        super(message);
    }

    /** Makes one with this message and cause. */
    public ZondaException(String message, Throwable cause) {
        super(message, cause);
    }
}
