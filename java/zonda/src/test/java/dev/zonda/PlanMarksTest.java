package dev.zonda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** {@code copyOnce} and {@code keepOnDevice}, in plans that use objects and arrays of arrays. */
class PlanMarksTest {
    private static final class Body {
        int x;
        long speed;
        Body next;

        Body(int seed) {
            x = seed;
            speed = seed % 5;
        }
    }

    private static final class Model {
        final int[] weights = {1, 2, 3};
        final int[] scratch = {5, 5, 5};
        final IntParam gain = new IntParam(1);
        int bias = 10;
        IntTensor output;
    }

    private static Body[] bodies(int count) {
        return IntStream.range(0, count).mapToObj(Body::new).toArray(Body[]::new);
    }

    private static int[] positions(Body[] bodies) {
        return Arrays.stream(bodies).mapToInt(body -> body.x).toArray();
    }

    private static int[][] rows(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> IntStream.range(0, 1 + i % 3).map(j -> i + j).toArray())
                .toArray(int[][]::new);
    }

    private static int[] ints(int count, IntUnaryOperator element) {
        return IntStream.range(0, count).map(element).toArray();
    }

    private static TaskGraph simulation(Body[] bodies, int[] out) {
        return new TaskGraph()
                .forEach("pull", bodies.length, i -> bodies[i].speed++)
                .forEach("move", bodies.length, i -> bodies[i].x += (int) bodies[i].speed)
                .forEach("show", bodies.length, i -> out[i] = bodies[i].x);
    }

    @EachDevice
    void objectsAreCopiedOnceOrNeverBack(Device device) {
        for (int count : new int[] {7, 20_000}) {
            int[] start = ints(count, i -> i);
            int[] afterOne = ints(count, i -> i + i % 5 + 1);
            int[] afterTwo = ints(count, i -> i + 2 * (i % 5) + 3);
            int[] out = new int[count];

            Body[] once = bodies(count);
            try (Plan plan = simulation(once, out).copyOnce(once).compile(device)) {
                plan.run();
                assertArrayEquals(afterOne, positions(once));
                once[1].speed = 1000;
                once[2] = null;
                plan.run();
                assertArrayEquals(afterTwo, out);
                assertEquals(afterTwo[1], once[1].x);
            }

            Body[] kept = bodies(count);
            try (Plan plan = simulation(kept, out).keepOnDevice(kept).compile(device)) {
                plan.run();
                assertArrayEquals(start, positions(kept));
                kept[2] = new Body(100);
                plan.run();
                assertArrayEquals(ints(count, i -> i == 2 ? 101 : afterOne[i]), out);
            }

            Body[] both = bodies(count);
            try (Plan plan =
                    simulation(both, out).copyOnce(both).keepOnDevice(both).compile(device)) {
                plan.run();
                assertEquals(3, plan.profile().tasks().size());
            }
            assertArrayEquals(afterTwo, out);
            assertArrayEquals(start, positions(both));
        }
    }

    @EachDevice
    void theFirstRunTakesWhatIsThereByThen(Device device) {
        Body[] bodies = new Body[3];
        int[] out = new int[3];
        TaskGraph graph = new TaskGraph().forEach("read", 3, i -> out[i] = bodies[i].next.x);
        try (Plan plan = graph.copyOnce(bodies).compile(device)) {
            Arrays.setAll(bodies, Body::new);
            Arrays.stream(bodies).forEach(body -> body.next = new Body(body.x + 7));
            plan.run();
            bodies[0].next.x = 0;
            bodies[1].next = null;
            plan.run();
        }
        assertArrayEquals(new int[] {7, 8, 9}, out);
    }

    @EachDevice
    void aMarkedObjectHasOneCopyHoweverItIsReached(Device device) {
        Body[] bodies = bodies(4);
        Body second = bodies[1];
        Body[] mixed = {new Body(50), bodies[3]};
        int[] out = new int[3];
        TaskGraph graph = new TaskGraph()
                .forEach("move", 4, i -> bodies[i].x += 10)
                .forEach("push", 2, i -> mixed[i].x += 100)
                .forEach("show", 1, i -> out[0] = second.x)
                .forEach("again", 2, i -> out[i + 1] = bodies[2 + i].x)
                .copyOnce(bodies)
                .keepOnDevice(bodies);
        try (Plan plan = graph.compile(device)) {
            plan.run();
            mixed[0].x++;
            plan.run();
        }
        assertArrayEquals(new int[] {21, 22, 223}, out);
        assertArrayEquals(new int[] {251, 3}, positions(mixed));
    }

    @EachDevice
    void eachArrayOfArraysFollowsItsOwnMarks(Device device) {
        int[][] once = rows(2000);
        int[][] kept = rows(2000);
        int[][] both = rows(2000);
        int[][] plain = rows(2000);
        TaskGraph graph = new TaskGraph()
                .forEach("add", 2000, i -> {
                    kept[i][0] += ++once[i][0];
                    both[i][0] += kept[i][0];
                })
                .forEach("show", 2000, i -> plain[i][0] = both[i][0])
                .copyOnce(once)
                .keepOnDevice(kept)
                .copyOnce(both)
                .keepOnDevice(both);
        try (Plan plan = graph.compile(device)) {
            plan.run();
            once[5][0] = -1;
            both[6][0] = -1;
            kept[7][0] += 1000;
            plan.run();
        }
        assertArrayEquals(ints(2000, i -> 5 * i + (i == 7 ? 1003 : 3)), ints(2000, i -> plain[i][0]));
        assertArrayEquals(ints(2000, i -> i + 2), ints(2000, i -> once[i][0]));
        assertEquals(List.of(8, 8), List.of(kept[8][0], both[8][0]));
    }

    @EachDevice
    void aSearchWalksAGraphThatIsCopiedOnce(Device device) {
        int[][] edges = IntStream.range(0, 4095)
                .mapToObj(i -> i < 2047 ? new int[] {2 * i + 1, 2 * i + 2} : new int[0])
                .toArray(int[][]::new);
        int[] depths = ints(4095, i -> i == 0 ? 0 : -1);
        IntParam depth = new IntParam(0);
        TaskGraph graph = new TaskGraph().copyOnce(edges).forEach("step", 4095, i -> {
            if (depths[i] == depth.get()) {
                for (int next : edges[i]) {
                    depths[next] = depth.get() + 1;
                }
            }
        });
        try (Plan plan = graph.compile(device)) {
            for (int level = 0; level < 12; level++) {
                depth.set(level);
                plan.run();
                Arrays.fill(edges, null);
            }
        }
        assertArrayEquals(ints(4095, i -> 31 - Integer.numberOfLeadingZeros(i + 1)), depths);
    }

    @EachDevice
    void aMarkReachesFieldsArraysAndMapsButNotTensorsOrParams(Device device) {
        Model model = new Model();
        Map<Integer, Integer> table = new HashMap<>(Map.of(0, 100, 1, 200, 2, 300));
        try (IntTensor output = IntTensor.zeros(device, 3)) {
            model.output = output;
            TaskGraph graph = new TaskGraph()
                    .forEach("scale", 3, i -> model.scratch[i] += model.weights[i] * model.gain.get())
                    .forEach("shift", 3, i -> model.output.set(i, model.scratch[i] + model.bias + table.get(i)))
                    .copyOnce(model)
                    .keepOnDevice(model.scratch)
                    .copyOnce(table);
            try (Plan plan = graph.compile(device)) {
                plan.run();
                model.weights[0] = model.bias = 0;
                table.clear();
                model.gain.set(10);
                plan.run();
            }
            assertArrayEquals(new int[] {126, 237, 348}, output.toArray());
            assertArrayEquals(new int[] {5, 5, 5}, model.scratch);
        }
    }

    @EachDevice
    void arraysKeepTheirMarksWhileTasksPassObjects(Device device) {
        Body[] bodies = bodies(2);
        int[] once = {1, 2};
        int[] kept = {10, 20};
        TaskGraph graph = new TaskGraph()
                .forEach("first", 2, i -> bodies[i].x = kept[i] += once[i]++)
                .forEach("second", 2, i -> bodies[i].x += kept[i] * once[i])
                .copyOnce(once)
                .keepOnDevice(kept);
        try (Plan plan = graph.compile(device)) {
            plan.run();
            assertArrayEquals(new int[] {33, 88}, positions(bodies));
            once[0] = 50;
            kept[1] = 30;
            plan.run();
        }
        assertArrayEquals(new int[] {48, 165}, positions(bodies));
        assertArrayEquals(new int[][] {{3, 4}, {10, 30}}, new int[][] {once, kept});
    }

    @EachDevice
    void oneRowOfManyKeepsItsMark(Device device) {
        int[][] rows = rows(1100);
        TaskGraph graph = new TaskGraph().forEach("add", 1100, i -> rows[i][0]++);
        try (Plan plan = graph.keepOnDevice(rows[4]).compile(device)) {
            plan.run();
        }
        assertArrayEquals(ints(1100, i -> i == 4 ? i : i + 1), ints(1100, i -> rows[i][0]));

        TaskGraph swap = new TaskGraph().forEach("swap", 1, i -> rows[i] = rows[i + 4]);
        String message = assertThrows(
                        IllegalArgumentException.class,
                        () -> swap.copyOnce(rows[4]).compile(device))
                .getMessage();
        assertTrue(message.contains("marked array"), message);
    }

    @EachDevice
    void aFaultKeepsEarlierResultsAndAStoredReferenceThrows(Device device) {
        Body[] bodies = bodies(3);
        int[] divisor = {0};
        TaskGraph graph = new TaskGraph()
                .forEach("move", 3, i -> bodies[i].x++)
                .forEach("divide", 3, i -> bodies[i].speed = bodies[i].x / divisor[0]);
        Plan plan = graph.copyOnce(bodies).compile(device);
        try (plan) {
            assertThrows(ArithmeticException.class, plan::run);
            assertArrayEquals(new int[] {1, 2, 3}, positions(bodies));
            divisor[0] = 2;
            plan.run();
            assertEquals(2, bodies[2].speed);
        }
        assertThrows(IllegalStateException.class, plan::run);

        TaskGraph link = new TaskGraph().forEach("link", 2, i -> bodies[i].next = bodies[i + 1]);
        try (Plan linking = link.copyOnce(bodies).compile(device)) {
            assertThrows(UnsupportedOperationException.class, linking::run);
        }
    }
}
