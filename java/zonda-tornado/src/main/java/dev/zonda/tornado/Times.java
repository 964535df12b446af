package dev.zonda.tornado;

import dev.zonda.internal.Mirror;
import java.util.Locale;

/** What one execution of a graph took, in nanoseconds and bytes. */
final class Times {
    long total;
    long compile;
    long kernels;
    /** The part of {@link #copyIn} that went into finding or allocating the device's copies. */
    long dispatch;

    long copyIn;
    long copyOut;
    long bytesIn;
    long bytesOut;

    void transfer(Mirror mirror, boolean toDevice) {
        long start = System.nanoTime();
        mirror.transfer(toDevice);
        if (toDevice) {
            copyIn += System.nanoTime() - start;
            bytesIn += mirror.bytes();
        } else {
            copyOut += System.nanoTime() - start;
            bytesOut += mirror.bytes();
        }
    }

    String json(String graph) {
        StringBuilder name = new StringBuilder();
        graph.chars().forEach(c -> name.append(c < ' ' || c == '"' || c == '\\' ? "\\u%04x".formatted(c) : (char) c));
        return String.format(
                Locale.ROOT,
                "{\"%s\": {\"TOTAL_TASK_GRAPH_TIME\": %d, \"TOTAL_COMPILE_TIME\": %d, \"TOTAL_KERNEL_TIME\": %d,"
                        + " \"COPY_IN_TIME\": %d, \"COPY_OUT_TIME\": %d, \"TOTAL_COPY_IN_SIZE_BYTES\": %d,"
                        + " \"TOTAL_COPY_OUT_SIZE_BYTES\": %d}}%n",
                name,
                total,
                compile,
                kernels,
                copyIn,
                copyOut,
                bytesIn,
                bytesOut);
    }
}
