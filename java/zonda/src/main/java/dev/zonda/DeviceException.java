package dev.zonda;

/** A driver's failure, a device out of memory, or a barrier that only part of a group reached. */
public final class DeviceException extends ZondaException {
    private static final long serialVersionUID = 1L;

    /** Makes one with this message. */
    public DeviceException(String message) {
        super(message);
    }

    /** Makes one with this message and cause. */
    public DeviceException(String message, Throwable cause) {
        super(message, cause);
    }
}
