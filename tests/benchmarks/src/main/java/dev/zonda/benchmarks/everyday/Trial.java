package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.TensorScope;
import dev.zonda.benchmarks.Measurement;
import java.io.IOException;

/** What Zonda made of a workload. {@code first} is the first run's milliseconds, with whatever it had to compile. */
record Trial(Measurement time, double first, double bytes, String schedules) {
    static Trial of(Workload workload, Device device, Schedules schedules) throws IOException {
        TensorScope scope = TensorScope.open();
        try (scope) {
            Job job = workload.on(device);
            schedules.fresh(); // Those only made the data.
            long began = System.nanoTime();
            job.run().run();
            double first = (System.nanoTime() - began) / 1e6;
            double median = Measurement.warmMedian(job.run());
            String built = schedules.fresh();
            // Last and on a new output, so that it checks the code that was timed, which may not be the first run's.
            double[] digest = Digest.of(workload.on(device).result().get());
            return new Trial(new Measurement(median, digest), first, job.bytes(), built);
        }
    }

    double milliseconds() {
        return time.milliseconds();
    }
}
