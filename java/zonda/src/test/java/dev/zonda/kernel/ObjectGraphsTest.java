package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static dev.zonda.kernel.Jvm.bits;
import static dev.zonda.kernel.Jvm.refusal;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.DataRaceException;
import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.FloatTensor;
import dev.zonda.Kernel1D;
import dev.zonda.Plan;
import dev.zonda.TaskGraph;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Captured objects that are linked, or that a kernel changes. */
class ObjectGraphsTest {
    private static long total;
    private static Vec last;

    private final List<Integer> seen = new ArrayList<>();
    private boolean found;
    private int count;
    private FloatTensor tensor;

    private enum Colour {
        RED,
        GREEN
    }

    private record Vec(float x, long y) {}

    private record Segment(Vec from, Vec to, String name, Colour colour) {}

    private static class Particle {
        float x;
        double speed;
        byte hits;
        Particle next;
        int[] trail;

        Particle(int seed) {
            x = seed;
            speed = seed % 7;
        }

        void move() {
            x += (float) speed;
        }

        @Override
        public String toString() {
            return x + " " + speed + " " + hits;
        }
    }

    private static final class Heavy extends Particle {
        Heavy(int seed) {
            super(seed);
        }

        @Override
        void move() {
            hits -= 3;
        }
    }

    private static Particle[] particles(int count) {
        return IntStream.range(0, count).mapToObj(Particle::new).toArray(Particle[]::new);
    }

    private static Kernel1D mover(Particle[] particles) {
        return i -> {
            if (particles[i] != null) {
                particles[i].move();
            }
        };
    }

    @EachDevice
    void fieldsAreWrittenInPlaceWhateverTheArrayHolds(Device device) {
        Particle[][] twins = {particles(20_000), particles(20_000)};
        for (int round = 0; round < 4; round++) {
            for (Particle[] particles : twins) {
                switch (round) {
                    case 2 -> Arrays.fill(particles, 5, 500, particles[1]);
                    case 3 ->
                        Arrays.setAll(particles, i -> i % 3 == 0 ? null : i % 3 == 1 ? new Heavy(i) : particles[i]);
                    default -> particles[0].speed++;
                }
            }
            IntStream.range(0, 20_000).forEach(mover(twins[0])::run);
            device.forEach(20_000, mover(twins[1]));
            assertEquals(Arrays.toString(twins[0]), Arrays.toString(twins[1]));
        }
    }

    @EachDevice
    void anObjectHasOneCopyHoweverItIsReached(Device device) {
        Particle[] particles = particles(3);
        Particle middle = particles[1];
        int[] trail = middle.trail = new int[2];
        float[] read = new float[2];
        device.forEach(1, i -> {
            particles[i + 1].x = 50;
            read[0] = middle.x + (particles[i + 1] == middle ? 1 : 0);
            trail[0] = 4;
            read[1] = particles[i + 1].trail[0]++;
        });
        assertArrayEquals(new float[] {51, 4}, read);
        assertArrayEquals(new int[] {5, 0}, trail);
    }

    @EachDevice
    void sharedFieldsFollowTheRulesOfSharedElements(Device device) {
        total = 5;
        device.forEach(1000, i -> {
            total += i;
            count++;
            if (i % 100 == 7) {
                found = true;
            }
            if (i == 3) {
                last = new Vec(i, 4);
            }
        });
        assertEquals(List.of(499_505L, 1000, true, new Vec(3, 4)), List.of(total, count, found, last));
        String message = assertThrows(DataRaceException.class, () -> device.forEach(1000, i -> count = i))
                .getMessage();
        assertTrue(message.contains("count"), message);
        Particle[] particles = particles(100);
        assertThrows(DataRaceException.class, () -> device.forEach(99, i -> particles[i + 1].x = particles[i].x * 2));
    }

    @EachDevice
    void anObjectThatIsWrittenKeepsItsTensorsAndItsRules(Device device) {
        try (FloatTensor squares = FloatTensor.zeros(device, 10)) {
            tensor = squares;
            device.forEach(10, i -> {
                tensor.set(i, i * i);
                count += i;
            });
            assertEquals(List.of(45, 81f), List.of(count, squares.get(9)));
        }
        refusal(device, i -> seen.add(count++), "ArrayList");
    }

    @EachDevice
    void newObjectsAreStoredWithTheirIdentity(Device device) {
        Vec origin = new Vec(0, 0);
        Vec[] points = new Vec[50];
        Segment[] segments = new Segment[50];
        Object[] boxes = new Object[50];
        int[][] rows = new int[50][];
        Particle[] rings = new Particle[50];
        device.forEach(50, i -> {
            Vec point = origin;
            for (int k = 0; k < i; k++) {
                point = new Vec(point.x + 1, point.y + k);
            }
            points[i] = point;
            segments[i] = new Segment(origin, point, i % 2 == 0 ? "even" : null, Colour.GREEN);
            boxes[i] = i % 2 == 0 ? (Object) (i / 4.0) : (Object) i;
            rows[i] = new int[i];
            Arrays.fill(rows[i], i);
            rings[i] = new Heavy(i);
            rings[i].next = new Particle(-i);
            rings[i].next.next = rings[i];
            rings[i].move();
        });
        assertSame(origin, points[0]);
        for (int i = 0; i < 50; i++) {
            assertEquals(
                    new Segment(origin, new Vec(i, i * (i - 1) / 2), i % 2 == 0 ? "even" : null, Colour.GREEN),
                    segments[i]);
            assertSame(points[i], segments[i].to);
            assertSame(origin, segments[i].from);
            assertEquals(i % 2 == 0 ? (Object) (i / 4.0) : (Object) i, boxes[i]);
            assertEquals(i * i, Arrays.stream(rows[i]).sum());
            assertSame(rings[i], rings[i].next.next);
            assertEquals(List.of(-3, -i), List.of((int) rings[i].hits, (int) rings[i].next.x));
        }
        Object[] vectors = points;
        agreesOnFault(device, i -> (vectors[i % 50] = i == 9 ? "text" : origin) == null ? 0 : 1);
    }

    @EachDevice
    void aLaunchWithNoRoomForItsNewArraysThrows(Device device) {
        int[][] rows = new int[2][];
        assertThrows(OutOfMemoryError.class, () -> device.forEach(2, i -> rows[i] = new int[i * 10_000]));
        int length = rows.length * 5_000;
        device.forEach(2, i -> rows[i] = new int[length]);
        assertEquals(10_000, rows[1].length);
    }

    @EachDevice
    void mapsAreReadWhateverTheirKeys(Device device) {
        for (int step : new int[] {1, 65537}) {
            Map<Integer, Integer> map = new HashMap<>();
            IntStream.range(0, 200).forEach(j -> map.put(j * step, j));
            agrees(device, i -> map.getOrDefault(2 * i * step, -1));
        }
        TreeMap<String, Colour> tree = new TreeMap<>();
        IntStream.range(0, 2000).forEach(j -> tree.put("key " + j * 3, Colour.values()[j % 2]));
        String[] keys = IntStream.range(0, 131).mapToObj(j -> "key " + j * 7).toArray(String[]::new);
        Map<Colour, Float> shades = new HashMap<>(Map.of(Colour.RED, 1.5f, Colour.GREEN, 2f));
        agrees(device, i -> bits(shades.getOrDefault(tree.get(keys[i]), -1f)));
    }

    @EachDevice
    void collectionsAreIterated(Device device) {
        List<Float> list = new LinkedList<>();
        Map<Integer, Long> map = new HashMap<>();
        IntStream.range(0, 300).forEach(j -> {
            list.add(j / 8f);
            map.put(j * 31, -5L * j);
        });
        List<Float> many =
                new ArrayList<>(IntStream.range(0, 3000).mapToObj(j -> j / 3f).toList());
        agrees(device, 20, i -> {
            long sum = bits(many.get(i * 150));
            for (float value : list) {
                sum = sum * 3 + (long) (value * i);
            }
            for (Map.Entry<Integer, Long> entry : map.entrySet()) {
                sum = sum * 5 + entry.getKey() + entry.getValue();
            }
            return sum;
        });
    }

    @EachDevice
    void setsAreSearchedAndWalked(Device device) {
        List<Integer> members = IntStream.range(0, 40).mapToObj(j -> j * j).toList();
        for (Set<Integer> set : List.of(new HashSet<>(members), new TreeSet<>(members), Set.copyOf(members))) {
            agrees(device, 50, i -> {
                long sum = set.contains(i) ? 1 : 0;
                for (int member : set) {
                    sum = sum * 3 + member;
                }
                return sum;
            });
        }
    }

    @EachDevice
    void cyclesAreWalkedAndExceptionsHoldTheirObjects(Device device) {
        Particle[] ring = particles(500);
        IntStream.range(0, 500).forEach(i -> ring[i].next = ring[(i + 7) % 500]);
        Particle start = ring[0];
        Throwable thrown = agreesOnFault(device, i -> {
            Particle at = start;
            for (int step = 0; step < 9 * i; step++) {
                at = at.next;
            }
            if (i == 100) {
                throw new IllegalStateException("at " + at);
            }
            return bits(at.x);
        });
        assertEquals("at " + ring[6300 % 500], thrown.getMessage());
    }

    @EachDevice
    void aPlansTasksPassObjectsToEachOther(Device device) {
        Particle[] particles = particles(10);
        int[] trail = particles[3].trail = new int[1];
        float[] out = new float[10];
        TaskGraph graph = new TaskGraph()
                .forEach("move", 10, mover(particles))
                .forEach("read", 10, i -> out[i] = particles[i].x)
                .forEach("mark", 1, i -> trail[i] = (int) out[3])
                .forEach("pull", 1, i -> particles[i + 3].speed += particles[i + 3].trail[0]);
        try (Plan plan = graph.compile(device)) {
            plan.run();
            particles[3].x++;
            assertEquals(4, plan.profile().tasks().size());
        }
        assertEquals(List.of(16f, 25.0), List.of(out[3], particles[3].speed));
    }
}
