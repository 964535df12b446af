package dev.zonda.tornado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.tornado.Tasks.Body;
import java.lang.ref.WeakReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.annotations.Parallel;
import uk.ac.manchester.tornado.api.common.TaskPackage;
import uk.ac.manchester.tornado.api.common.TornadoDevice;
import uk.ac.manchester.tornado.api.enums.ProfilerMode;
import uk.ac.manchester.tornado.api.enums.TornadoVMBackendType;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;
import uk.ac.manchester.tornado.api.runtime.ExecutorFrame;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;

/** What versions of the API after 5.2 ask of a graph and a device, called as they call it. */
class GraphTest {
    private final Graph graph = new Graph("g");
    private final int[] once = {1, 2};
    private final int[] sum = new int[2];
    private final ExecutorFrame plan = new ExecutorFrame() {
        @Override
        public GridScheduler getGridScheduler() {
            return null;
        }

        @Override
        public ProfilerMode getProfilerMode() {
            return null;
        }
    };

    private static TaskPackage task(int type, Object... parts) {
        return new TaskPackage() {
            @Override
            public String getId() {
                return "t";
            }

            @Override
            public int getTaskType() {
                return type;
            }

            @Override
            public Object[] getTaskParameters() {
                return parts;
            }
        };
    }

    private static void add(int[] from, int[] to) {
        for (@Parallel int i = 0; i < from.length; i++) {
            to[i] += from[i];
        }
    }

    private void declareSum(int outputMode) {
        graph.transferToDevice(Declaration.FIRST_EXECUTION, once);
        graph.addTask(task(2, (Body<int[], int[]>) GraphTest::add, once, sum));
        graph.transferToHost(outputMode, sum);
    }

    private static void total(int[] from, int[] to) {
        for (@Parallel int i = 0; i < from.length; i++) {
            to[0] += from[i];
        }
    }

    private int totalAfterThreeExecutions() {
        sum[0] = 100;
        graph.addTask(task(2, (Body<int[], int[]>) GraphTest::total, once, sum));
        graph.transferToHost(Declaration.EVERY_EXECUTION, sum);
        for (int execution = 0; execution < 3; execution++) {
            graph.execute(plan);
        }
        return sum[0];
    }

    private WeakReference<int[]> runAndForget(boolean frees) {
        int[] data = new int[2];
        Graph brief = new Graph("brief");
        brief.addTask(task(2, (Body<int[], int[]>) GraphTest::add, once, data));
        brief.execute(plan);
        if (frees) {
            brief.freeDeviceMemory();
        }
        return new WeakReference<>(data);
    }

    @Test
    void aForgottenGraphLetsGoOfItsArrays() {
        for (boolean frees : new boolean[] {true, false}) {
            WeakReference<int[]> data = runAndForget(frees);
            System.gc();
            assertTrue(data.refersTo(null));
        }
    }

    @Test
    void aTotalThatIsNeverTransferredInStartsAfresh() {
        assertEquals(103, totalAfterThreeExecutions());
    }

    @Test
    void aTotalThatIsTransferredInStartsFromThat() {
        graph.transferToDevice(Declaration.EVERY_EXECUTION, sum);
        assertEquals(109, totalAfterThreeExecutions());
    }

    @AfterEach
    void free() {
        graph.freeDeviceMemory();
    }

    @Test
    void inputsUploadedAheadAreNotUploadedAgain() {
        declareSum(Declaration.FIRST_EXECUTION);
        graph.transferDataToDevice(plan);
        assertEquals(8, graph.getCurrentDeviceMemoryUsage());
        once[0] = 100;
        graph.execute(plan);
        assertArrayEquals(new int[] {1, 2}, sum);
    }

    @Test
    void anUploadRefreshesTheGraphsOwnObjectsOnly() {
        declareSum(Declaration.EVERY_EXECUTION);
        graph.execute(plan);
        once[0] = 100;
        graph.transferDataToDevice(plan, once, new int[1000]);
        graph.execute(plan);
        assertArrayEquals(new int[] {101, 4}, sum);
        assertEquals(16, graph.getCurrentDeviceMemoryUsage());
    }

    @Test
    void anUploadBeforeBatchesKeepsNothingOnTheDevice() {
        declareSum(Declaration.EVERY_EXECUTION);
        graph.execute(plan);
        graph.withBatch("1MB");
        once[0] = 100;
        graph.transferDataToDevice(plan, once);
        graph.execute(plan);
        assertArrayEquals(new int[] {101, 4}, sum);
        assertEquals(0, graph.getCurrentDeviceMemoryUsage());
    }

    private static void multiplyAndAdd(float[] in, float[] out) {
        for (@Parallel int i = 0; i < out.length; i++) {
            out[i] = in[i] * in[i] + out[i];
        }
    }

    @Test
    void strictFloatingPointOverrulesTheFlagForFastMath() {
        float[] in = {1 + 0x1p-12f};
        float[] out = {-1};
        float exact = in[0] * in[0] + out[0];
        assertNotEquals(exact, Math.fma(in[0], in[0], out[0]));
        graph.addTask(task(2, (Body<float[], float[]>) GraphTest::multiplyAndAdd, in, out));
        graph.transferToHost(Declaration.EVERY_EXECUTION, out);
        graph.withStrictFloatingPoint();
        graph.withCompilerFlags(TornadoVMBackendType.OPENCL, "-cl-fast-relaxed-math");
        graph.execute(plan);
        assertEquals(exact, out[0]);
    }

    private static void assertRefused(String what, Executable action) {
        String message = assertThrows(TornadoRuntimeException.class, action).getMessage();
        assertTrue(message.contains(what) && message.contains("is not supported"), message);
    }

    @Test
    void whatIsNotSupportedSaysSo() {
        FloatArray view = new FloatArray() {
            @Override
            public Object getSegmentWithHeader() {
                throw new UnsupportedOperationException();
            }
        };
        assertRefused("a view of", () -> graph.addTask(task(1, new Object(), view)));
        assertRefused("Method", () -> graph.addTask(task(-1, once, sum)));
        assertRefused("consumeFromUnifiedMemory", () -> graph.consumeFromUnifiedMemory(once));
    }

    @Test
    void aDeviceKeepsTheDefaultsOfItsInterface() {
        TornadoDevice device = graph.getDevice();
        device.ensureLoaded(0);
        assertFalse(device.isUnifiedMemorySupported());
        assertRefused("TornadoDevice.flush", () -> device.flush(0));
    }
}
