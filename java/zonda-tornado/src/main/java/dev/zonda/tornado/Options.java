package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.KernelOption;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import uk.ac.manchester.tornado.api.GridScheduler;
import uk.ac.manchester.tornado.api.common.TornadoDevice;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;

/** What an execution plan has asked of a graph. */
final class Options {
    private static final Pattern SIZE = Pattern.compile("(\\d{1,9}) ?(MB|GB)");

    TornadoDevice device = Backend.getTornadoRuntime().getDefaultDevice();
    final Map<String, TornadoDevice> taskDevices = new HashMap<>();
    GridScheduler grids;
    long memoryLimit = Long.MAX_VALUE;
    /** Null where the graph runs in one piece. */
    Long batchBytes;

    boolean fastMath;
    /** Overrules {@link #fastMath}. */
    boolean strictMath;

    boolean printsThreads;
    boolean printsKernels;

    static long bytes(String size) {
        Matcher parts = SIZE.matcher(size);
        if (!parts.matches()) {
            throw new TornadoRuntimeException("Expected a size such as 512MB or 2GB, not " + size);
        }
        return Long.parseLong(parts.group(1)) * (parts.group(2).equals("MB") ? 1_000_000 : 1_000_000_000);
    }

    /** TornadoVM also takes a task's device from a property, such as {@code -Ds0.t0.device=0:1}. */
    TornadoDevice tornadoDeviceOf(String task) {
        String named = System.getProperty(task + ".device");
        if (taskDevices.containsKey(task) || named == null) {
            return taskDevices.getOrDefault(task, device);
        }
        if (!named.matches("\\d{1,9}:\\d{1,9}")) {
            throw new TornadoRuntimeException("Expected BACKEND:DEVICE for " + task + ".device, not " + named);
        }
        Backend backend = Backend.getTornadoRuntime();
        backend.getBackend(Integer.parseInt(named.split(":")[0]));
        return backend.getDevice(Integer.parseInt(named.split(":")[1]));
    }

    Device deviceOf(String task) {
        Device plain = Accelerator.of(tornadoDeviceOf(task));
        return fastMath && !strictMath ? plain.with(KernelOption.FAST_MATH) : plain;
    }
}
