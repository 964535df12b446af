package dev.zonda.benchmarks.cpu;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One workload on one peer, whose results are first checked against the stream's. */
@State(Scope.Benchmark)
public class Throughput {
    @Param("saxpy")
    public String workload;

    @Param({"zonda", "stream", "opencl", "aparapi"})
    public String peer;

    private Peer ready;

    @Setup
    public void prepare() {
        Workload expected = Workloads.named(workload);
        expected.onStream().run();
        Workload own = Workloads.named(workload);
        ready = Peer.of(peer, workload, own);
        ready.run();
        ready.fetch();
        // Aparapi cannot be told to round as Java does, which moves some points of the Mandelbrot set's edge.
        own.requireResultsOf(expected, peer.equals("aparapi") ? 0.01 : 0);
    }

    @Benchmark
    public void run() {
        ready.run();
    }
}
