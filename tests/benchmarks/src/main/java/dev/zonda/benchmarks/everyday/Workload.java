package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import java.util.Arrays;
import java.util.stream.Collectors;

/**
 * A row of the report. {@code peer} names the function in {@code problems.py} that does the same, given the same sizes.
 * The results may differ by {@code tolerance}, as a part of their norm.
 */
record Workload(String name, String peer, int[] sizes, double tolerance, Maker maker) {
    interface Maker {
        Job make(Device device, int[] sizes);
    }

    Job on(Device device) {
        return maker.make(device, sizes);
    }

    String shape() {
        return Arrays.stream(sizes).mapToObj(Integer::toString).collect(Collectors.joining("x"));
    }

    /** Workloads that are written differently may pose the same problem. */
    String problem() {
        return peer + ":" + shape();
    }
}
