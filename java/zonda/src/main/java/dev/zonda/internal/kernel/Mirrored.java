package dev.zonda.internal.kernel;

/** A kernel that works on copies of its arrays and segments, which its owner keeps on the device. */
public interface Mirrored {
    /** The handle of the storage that stands in for an array of primitives or a segment. Called at each launch. */
    long mirror(Object host, long bytes);
}
