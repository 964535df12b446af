package dev.zonda.tornado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.zonda.Device;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import javax.tools.ToolProvider;
import uk.ac.manchester.tornado.api.WorkerGrid;

/** Runs tasks over Java arrays, through the part of the plug-in that needs only the API's declarations. */
public final class Tasks {
    private Tasks() {}

    /** As the API's {@code Task2}. */
    public interface Body<A, B> {
        void apply(A first, B second);
    }

    /** The SPIR-V of a task, as text, and the warnings that it got. */
    record Outcome(String code, List<String> warnings) {}

    private record Line(long[] getGlobalWork, long[] getLocalWork, long[] getGlobalOffset) implements WorkerGrid {}

    static WorkerGrid grid(int items, int groupSize) {
        return new Line(new long[] {items, 1, 1}, new long[] {groupSize, 1, 1}, new long[3]);
    }

    /** The sources are by the names of their classes. */
    static URLClassLoader compile(Path folder, Map<String, String> sources) throws IOException {
        List<String> words = new ArrayList<>(List.of("-proc:none", "-cp", System.getProperty("java.class.path")));
        for (Map.Entry<String, String> source : sources.entrySet()) {
            words.add(Files.writeString(folder.resolve(source.getKey() + ".java"), source.getValue())
                    .toString());
        }
        assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, words.toArray(String[]::new)));
        return new URLClassLoader(new URL[] {folder.toUri().toURL()}, Tasks.class.getClassLoader());
    }

    @SuppressWarnings("unchecked")
    static Body<int[], int[]> load(ClassLoader loader, String name) throws ReflectiveOperationException {
        return (Body<int[], int[]>) loader.loadClass(name).getConstructor().newInstance();
    }

    /** Compares two runs on the device with two as plain Java, on random numbers. */
    static Outcome agree(Body<int[], int[]> body) {
        SplittableRandom random = new SplittableRandom(1);
        int[][] expected = {
            random.ints(1001, 1, 50).toArray(), random.ints(1001, 1, 50).toArray()
        };
        int[][] actual = {expected[0].clone(), expected[1].clone()};
        body.apply(expected[0], expected[1]);
        body.apply(expected[0], expected[1]);
        Outcome outcome = run(body, actual[0], actual[1], null, 2);
        assertArrayEquals(expected, actual);
        return outcome;
    }

    static void inParallel(Body<int[], int[]> body) {
        assertEquals(List.of(), agree(body).warnings());
    }

    static <A, B> Outcome run(Body<A, B> body, A first, B second, WorkerGrid grid, int times) {
        Backend.getTornadoRuntime();
        Warnings warnings = new Warnings();
        Logger logger = Logger.getLogger("dev.zonda.tornado");
        logger.setUseParentHandlers(false);
        logger.addHandler(warnings);
        Memory memory = new Memory();
        List<Object> arguments = List.of(first, second);
        try (Queue queue = new Queue();
                Task.Bound task = new JavaTask("t", body, arguments).bind("g.t", Device.current(), memory)) {
            for (int run = 0; run < times; run++) {
                queue.start(new Times(), false);
                queue.use(Device.current());
                task.enqueue(queue, grid);
                queue.flush();
            }
            arguments.forEach(memory::toHost);
            return new Outcome(task.compile(grid), warnings.messages);
        } finally {
            memory.free();
            logger.removeHandler(warnings);
        }
    }

    private static final class Warnings extends Handler {
        final List<String> messages = new ArrayList<>();

        @Override
        public void publish(LogRecord entry) {
            messages.add(entry.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    }
}
