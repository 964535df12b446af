package dev.zonda.benchmarks.cpu;

import dev.zonda.Device;

/** A workload, made ready to run in one way. */
interface Peer extends Runnable {
    /** Brings the results into the workload's arrays. */
    default void fetch() {}

    static Peer of(String peer, String name, Workload workload) {
        return switch (peer) {
            case "zonda" -> {
                Device device = Device.byId("cpu");
                yield () -> workload.onDevice().accept(device);
            }
            case "stream" -> workload.onStream()::run;
            case "opencl" -> new OpenClPeer(name, workload);
            case "aparapi" -> new AparapiPeer(name, workload);
            default -> throw new IllegalArgumentException("No peer is named " + peer);
        };
    }
}
