package example;

import dev.zonda.Device;
import dev.zonda.FloatMath;
import dev.zonda.FloatTensor;
import dev.zonda.IntParam;
import dev.zonda.Plan;
import dev.zonda.TaskGraph;

/** Finds a tone in noise, with an FFT library between two Java kernels of one plan. */
public final class FindTones {
    private static final int POINTS = 1 << 12;

    private FindTones() {}

    public static void main(String[] arguments) {
        // The two providers here serve NVIDIA's GPUs and the CPU.
        Device device = Device.current().id().startsWith("cuda") ? Device.current() : Device.byId("cpu");
        IntParam tone = new IntParam(0);
        try (FloatTensor noise = FloatTensor.normal(device, 1, POINTS);
                FloatTensor signal = FloatTensor.zeros(device, POINTS, 2);
                FloatTensor power = FloatTensor.zeros(device, POINTS / 2);
                Plan plan = new TaskGraph()
                        .forEach("record", POINTS, i -> {
                            float phase = 2 * FloatMath.PI * (i * tone.get() % POINTS) / POINTS;
                            signal.set(i, 0, 0.3f * FloatMath.sin(phase) + noise.get(i));
                            signal.set(i, 1, 0);
                        })
                        .call("transform", new Fft(signal))
                        .forEach(
                                "power",
                                POINTS / 2,
                                i -> power.set(i, FloatMath.hypot(signal.get(i, 0), signal.get(i, 1))))
                        .compile(device)) {
            for (int hidden : new int[] {440, 1234}) {
                tone.set(hidden);
                plan.run();
                long found = power.argmax();
                System.out.println("Hid a tone at " + hidden + ", and found it at " + found);
                if (found != hidden) {
                    throw new IllegalStateException("The transform is wrong");
                }
            }
            System.out.print(plan.profile());
        }
    }
}
