package dev.zonda;

import java.io.Serializable;

/** A kernel whose work-items cooperate in groups. */
@FunctionalInterface
public interface GroupKernel extends Serializable {
    /** Runs one work-item. */
    void run(WorkItem item);
}
