import uk.ac.manchester.tornado.api.TaskGraph;
import uk.ac.manchester.tornado.api.TornadoExecutionPlan;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.annotations.Reduce;
import uk.ac.manchester.tornado.api.enums.DataTransferMode;
import uk.ac.manchester.tornado.api.math.TornadoMath;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.collections.VectorFloat3;
import uk.ac.manchester.tornado.api.types.vectors.Float3;

/** A ring of bodies that falls in on itself, written only against TornadoVM's API. docs/tornadovm.md runs it. */
public final class NBody {
    private static final int BODIES = 4096;
    private static final float STEP = 0.01f;

    private NBody() {}

    static void advance(VectorFloat3 positions, VectorFloat3 velocities, @Reduce FloatArray energy) {
        for (@Parallel int i = 0; i < BODIES; i++) {
            Float3 pull = new Float3();
            for (int j = 0; j < BODIES; j++) {
                Float3 apart = Float3.sub(positions.get(j), positions.get(i));
                float squared = Float3.dot(apart, apart) + 0.01f;
                pull = Float3.add(pull, Float3.mult(apart, 1 / (squared * TornadoMath.sqrt(squared))));
            }
            velocities.set(i, Float3.add(velocities.get(i), Float3.mult(pull, STEP / BODIES)));
        }
        energy.set(0, 0);
        for (@Parallel int i = 0; i < BODIES; i++) {
            positions.set(i, Float3.add(positions.get(i), Float3.mult(velocities.get(i), STEP)));
            energy.set(0, energy.get(0) + Float3.dot(velocities.get(i), velocities.get(i)) / 2);
        }
    }

    public static void main(String[] arguments) throws Exception {
        VectorFloat3 positions = new VectorFloat3(BODIES);
        VectorFloat3 velocities = new VectorFloat3(BODIES);
        FloatArray energy = new FloatArray(1);
        for (int i = 0; i < BODIES; i++) {
            positions.set(i, new Float3(TornadoMath.cos(1f * i), TornadoMath.sin(1f * i), 0));
        }
        TaskGraph graph = new TaskGraph("bodies")
                .transferToDevice(DataTransferMode.FIRST_EXECUTION, positions, velocities)
                .task("advance", NBody::advance, positions, velocities, energy)
                .transferToHost(DataTransferMode.EVERY_EXECUTION, energy);
        try (TornadoExecutionPlan plan = new TornadoExecutionPlan(graph.snapshot())) {
            System.out.println("On " + plan.getDevice(0));
            for (int step = 1; step <= 10; step++) {
                long start = System.nanoTime();
                plan.execute();
                System.out.printf(
                        "step %2d: kinetic energy %8.4f, %.1f ms%n",
                        step, energy.get(0), (System.nanoTime() - start) / 1e6);
            }
        }
    }
}
