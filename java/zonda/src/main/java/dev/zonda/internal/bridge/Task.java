package dev.zonda.internal.bridge;

import java.util.List;

/**
 * What one verb of a device or a graph comes to on one device.
 *
 * @param provider the library that runs a call, or else what kind of kernel it is
 * @param afterRun what a plan does on the host once all its tasks have run
 * @param release frees the steps' scratch memory, once they are not to run again
 */
public record Task(String provider, List<Step> steps, Runnable afterRun, Runnable release) {
    private static final Runnable NOTHING = () -> {};

    public Task(String provider, List<Step> steps, Runnable afterRun) {
        this(provider, steps, afterRun, NOTHING);
    }

    public Task(String provider, List<Step> steps) {
        this(provider, steps, NOTHING);
    }

    /** Whether there is nothing to release, so that it may be run again after that. */
    public boolean isLasting() {
        return release == NOTHING;
    }

    public static Task java(Step step) {
        return new Task("java", List.of(step));
    }
}
