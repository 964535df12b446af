package dev.zonda.benchmarks.cpu;

import dev.zonda.Device;
import dev.zonda.IntParam;
import dev.zonda.Kernel1D;
import dev.zonda.Plan;
import dev.zonda.TaskGraph;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/**
 * Times kernels over objects and jagged arrays, each in turns with a peer that does the same work. With
 * {@code --one-thread}, both run on one thread and only its processor time counts, which other programs disturb less.
 */
final class ObjectsReport {
    private static final int PARTICLES = 1_000_000;
    private static final int BODIES = 16_384;
    private static final int NODES = 1_000_000;
    private static final int LEAST_ROUNDS = 20;
    private static final long LEAST_NANOS = 3_000_000_000L;
    private static final float STEP = 0.01f;

    private final Device device = Device.byId("cpu");
    private final LongSupplier clock;

    private static final class Body {
        float x;
        float y;
        float z;
        float vx;
        float vy;
        float vz;
        float mass;

        Body(SplittableRandom random) {
            x = random.nextFloat();
            y = random.nextFloat();
            z = random.nextFloat();
            vx = random.nextFloat();
            vy = random.nextFloat();
            vz = random.nextFloat();
            mass = random.nextFloat();
        }
    }

    private ObjectsReport(LongSupplier clock) {
        this.clock = clock;
    }

    public static void main(String[] args) {
        boolean isAlone = List.of(args).contains("--one-thread");
        if (isAlone) {
            System.setProperty("zonda.cpu.threads", "1");
            System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "0");
        }
        ObjectsReport report = new ObjectsReport(
                isAlone ? ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime : System::nanoTime);
        int threads = isAlone ? 1 : Runtime.getRuntime().availableProcessors();
        System.out.printf(
                "%s, %d threads, Java %s. The best times in milliseconds, and the peer's over Zonda's.%n%n",
                report.device.name(), threads, Runtime.version());
        System.out.println("| Workload | Zonda | Peer | Its time | Ratio |\n|---|--:|---|--:|--:|");
        report.particles();
        report.boxes();
        report.rows();
        report.nBody();
        report.search();
    }

    private static Body[] bodies(int count) {
        SplittableRandom random = new SplittableRandom(1);
        return IntStream.range(0, count).mapToObj(i -> new Body(random)).toArray(Body[]::new);
    }

    private static Kernel1D mover(Body[] particles) {
        return i -> {
            Body particle = particles[i];
            particle.x += STEP * particle.vx;
            particle.y += STEP * particle.vy;
            particle.z += STEP * particle.vz;
        };
    }

    private void particles() {
        Body[] own = bodies(PARTICLES);
        Body[] peers = bodies(PARTICLES);
        Kernel1D peer = mover(peers);
        compare(
                "a million particles, moved in place",
                () -> device.forEach(PARTICLES, mover(own)),
                "parallel stream",
                () -> IntStream.range(0, PARTICLES).parallel().forEach(peer::run),
                () -> IntStream.range(0, PARTICLES)
                        .allMatch(i -> own[i].x == peers[i].x && own[i].y == peers[i].y && own[i].z == peers[i].z));
    }

    private void boxes() {
        List<Float> list = new ArrayList<>();
        IntStream.range(0, PARTICLES).forEach(i -> list.add(i / 8f));
        compareReading("a `List<Float>` of a million, read", out -> i -> out[i] = 2 * list.get(i));
    }

    private void rows() {
        float[][] rows = new float[PARTICLES][];
        Arrays.setAll(rows, i -> new float[] {i, 1, 2, 3, 4, 5, 6, 7});
        compareReading("a `float[1_000_000][8]`, read", out -> i -> {
            float sum = 0;
            for (float value : rows[i]) {
                sum += value;
            }
            out[i] = sum;
        });
    }

    private void compareReading(String workload, Function<float[], Kernel1D> into) {
        float[] own = new float[PARTICLES];
        float[] peers = new float[PARTICLES];
        Kernel1D peer = into.apply(peers);
        compare(
                workload,
                () -> device.forEach(PARTICLES, into.apply(own)),
                "parallel stream",
                () -> IntStream.range(0, PARTICLES).parallel().forEach(peer::run),
                () -> Arrays.equals(own, peers));
    }

    private static float pull(float dx, float dy, float dz, float mass) {
        float square = dx * dx + dy * dy + dz * dz + 0.01f;
        return mass / (square * (float) Math.sqrt(square));
    }

    private void nBody() {
        Body[] bodies = bodies(BODIES);
        float[][] columns = new float[7][BODIES];
        for (int i = 0; i < BODIES; i++) {
            Body it = bodies[i];
            float[] fields = {it.x, it.y, it.z, it.vx, it.vy, it.vz, it.mass};
            for (int field = 0; field < fields.length; field++) {
                columns[field][i] = fields[field];
            }
        }
        Kernel1D flat = flatStep(columns[0], columns[1], columns[2], columns[3], columns[4], columns[5], columns[6]);
        compare(
                "an n-body step over 16,384 objects",
                () -> device.forEach(BODIES, step(bodies)),
                "flat arrays",
                () -> device.forEach(BODIES, flat),
                () -> IntStream.range(0, BODIES)
                        .allMatch(i -> bodies[i].vx == columns[3][i]
                                && bodies[i].vy == columns[4][i]
                                && bodies[i].vz == columns[5][i]));
    }

    private static Kernel1D step(Body[] bodies) {
        return i -> {
            Body body = bodies[i];
            float ax = 0;
            float ay = 0;
            float az = 0;
            for (Body other : bodies) {
                float dx = other.x - body.x;
                float dy = other.y - body.y;
                float dz = other.z - body.z;
                float pull = pull(dx, dy, dz, other.mass);
                ax += dx * pull;
                ay += dy * pull;
                az += dz * pull;
            }
            body.vx += STEP * ax;
            body.vy += STEP * ay;
            body.vz += STEP * az;
        };
    }

    private static Kernel1D flatStep(
            float[] x, float[] y, float[] z, float[] vx, float[] vy, float[] vz, float[] mass) {
        return i -> {
            float ax = 0;
            float ay = 0;
            float az = 0;
            for (int j = 0; j < x.length; j++) {
                float dx = x[j] - x[i];
                float dy = y[j] - y[i];
                float dz = z[j] - z[i];
                float pull = pull(dx, dy, dz, mass[j]);
                ax += dx * pull;
                ay += dy * pull;
                az += dz * pull;
            }
            vx[i] += STEP * ax;
            vy[i] += STEP * ay;
            vz[i] += STEP * az;
        };
    }

    /** A breadth-first search, with one run of the plan for each level. */
    private static final class Search {
        final int[] depths = new int[NODES];
        final boolean[] grown = new boolean[1];
        final IntParam level = new IntParam(0);

        void visit(int node) {
            if (depths[node] < 0) {
                depths[node] = level.get() + 1;
                grown[0] = true;
            }
        }

        void run(Plan plan) {
            Arrays.fill(depths, -1);
            depths[0] = 0;
            grown[0] = true;
            for (int depth = 0; grown[0]; depth++) {
                grown[0] = false;
                level.set(depth);
                plan.run();
            }
        }
    }

    private void search() {
        SplittableRandom random = new SplittableRandom(1);
        int[][] edges = new int[NODES][];
        Arrays.setAll(
                edges, node -> random.ints(random.nextInt(1, 16), 0, NODES).toArray());
        int[] targets = Arrays.stream(edges).flatMapToInt(Arrays::stream).toArray();
        int[] starts = new int[NODES + 1];
        Arrays.setAll(starts, node -> node == 0 ? 0 : starts[node - 1] + edges[node - 1].length);
        Search own = new Search();
        Search peer = new Search();
        TaskGraph jagged = new TaskGraph().copyOnce(edges).forEach("level", NODES, node -> {
            if (own.depths[node] == own.level.get()) {
                for (int next : edges[node]) {
                    own.visit(next);
                }
            }
        });
        TaskGraph flat = new TaskGraph().copyOnce(starts).copyOnce(targets).forEach("level", NODES, node -> {
            if (peer.depths[node] == peer.level.get()) {
                for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
                    peer.visit(targets[edge]);
                }
            }
        });
        try (Plan ownPlan = jagged.compile(device);
                Plan peersPlan = flat.compile(device)) {
            compare(
                    "a search of an `int[1_000_000][]` in a plan",
                    () -> own.run(ownPlan),
                    "flat arrays",
                    () -> peer.run(peersPlan),
                    () -> Arrays.equals(own.depths, peer.depths));
        }
    }

    /** Both run equally often, and so end with the same results. */
    private void compare(String workload, Runnable own, String peerName, Runnable peer, BooleanSupplier agree) {
        double ownBest = Double.MAX_VALUE;
        double peersBest = Double.MAX_VALUE;
        long began = System.nanoTime();
        for (int round = 0; round < LEAST_ROUNDS || System.nanoTime() - began < LEAST_NANOS; round++) {
            ownBest = Math.min(ownBest, milliseconds(own));
            peersBest = Math.min(peersBest, milliseconds(peer));
            began = round == 0 ? System.nanoTime() : began;
        }
        if (!agree.getAsBoolean()) {
            throw new IllegalStateException("The results differ from the peer's: " + workload);
        }
        System.out.printf(
                "| %s | %.2f | %s | %.2f | %.2f |%n", workload, ownBest, peerName, peersBest, peersBest / ownBest);
    }

    private double milliseconds(Runnable work) {
        long began = clock.getAsLong();
        work.run();
        return (clock.getAsLong() - began) / 1e6;
    }
}
