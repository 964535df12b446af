package dev.zonda.tornado;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.tornado.Tasks.Body;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares random tasks with plain Java. {@code -Dzonda.test.tasks} says how many. */
class RandomTasksTest {
    private static final int COUNT = Integer.getInteger("zonda.test.tasks", 150);

    private int warned;

    @Test
    void eachGivesPlainJavasResultOrException(@TempDir Path folder) throws Exception {
        Map<String, String> sources = new LinkedHashMap<>();
        for (int seed = 0; seed < COUNT; seed++) {
            sources.put("Task" + seed, RandomTask.source("Task" + seed, seed));
        }
        try (URLClassLoader loader = Tasks.compile(folder, sources)) {
            assertAll(sources.keySet().stream()
                    .map(name -> () -> compare(Tasks.load(loader, name), sources.get(name))));
        }
        assertTrue(warned < COUNT / 3, warned + " tasks had a loop that stayed sequential");
    }

    private void compare(Body<int[], int[]> task, String source) {
        Body<int[], int[]> plain = (a, b) -> {
            task.apply(a, b);
            task.apply(a, b);
        };
        Body<int[], int[]> onDevice =
                (a, b) -> warned += Tasks.run(task, a, b, null, 2).warnings().size();
        assertEquals(outcome(plain, source), outcome(onDevice, source), source);
    }

    private static String outcome(Body<int[], int[]> runner, String source) {
        SplittableRandom random = new SplittableRandom(source.hashCode());
        int[][] arrays = {
            random.ints(70, 1, 50).toArray(), random.ints(70, 1, 50).toArray()
        };
        try {
            runner.apply(arrays[0], arrays[1]);
            return Arrays.deepToString(arrays);
        } catch (ArithmeticException | ArrayIndexOutOfBoundsException | IllegalStateException e) {
            return e.getClass().getName();
        }
    }
}
