package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.TensorScope;
import dev.zonda.benchmarks.Measurement;
import java.io.IOException;

/** What Zonda made of a workload. {@code first} and {@code second} are those runs' milliseconds, with their compiling. */
record Trial(Measurement time, double first, double second, double bytes, String schedules) {
    static Trial of(Workload workload, Device device, Schedules schedules) throws IOException {
        TensorScope scope = TensorScope.open();
        try (scope) {
            Job job = workload.on(device);
            schedules.fresh(); // Those only made the data.
            double first = millisecondsOf(job.run());
            double second = millisecondsOf(job.run());
            double median = Measurement.warmMedian(job.run());
            String built = schedules.fresh();
            // Last and on a new output, so that it checks the code that was timed, which may not be the first run's.
            double[] digest = Digest.of(workload.on(device).result().get());
            return new Trial(new Measurement(median, digest), first, second, job.bytes(), built);
        }
    }

    private static double millisecondsOf(Runnable run) {
        long began = System.nanoTime();
        run.run();
        return (System.nanoTime() - began) / 1e6;
    }

    double milliseconds() {
        return time.milliseconds();
    }
}
