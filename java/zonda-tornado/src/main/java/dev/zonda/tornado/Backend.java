package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.internal.Settings;
import dev.zonda.internal.kernel.tornado.ApiSubstitutes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import uk.ac.manchester.tornado.api.TornadoBackend;
import uk.ac.manchester.tornado.api.TornadoRuntime;
import uk.ac.manchester.tornado.api.common.TornadoDevice;
import uk.ac.manchester.tornado.api.enums.TornadoDeviceType;
import uk.ac.manchester.tornado.api.enums.TornadoVMBackendType;
import uk.ac.manchester.tornado.api.exceptions.TornadoBackendNotFound;
import uk.ac.manchester.tornado.api.exceptions.TornadoDeviceNotFound;

/** The runtime and its one back end, whose devices are Zonda's. Only TornadoVM's API uses this class. */
public final class Backend implements TornadoRuntime, TornadoBackend {
    private static final String TYPE_SETTING = "zonda.tornado.backend";

    private static final int ANSWERED_NUMBERS = 3;

    private static Backend instance;

    /** Device 0 is the default. The others are looked for when they are first asked for. */
    private final List<TornadoDevice> devices = new ArrayList<>(List.of(Accelerator.wrap(Device.current())));

    private boolean listed;

    private Backend() {}

    public static synchronized Backend getTornadoRuntime() {
        if (instance == null) {
            ApiSubstitutes.register();
            instance = new Backend();
        }
        return instance;
    }

    /** Zonda's SPIR-V is that of OpenCL, and programs expect more of this type than of TornadoVM's own for SPIR-V. */
    static TornadoVMBackendType type() {
        String name = Settings.get(TYPE_SETTING).toUpperCase(Locale.ROOT);
        try {
            return TornadoVMBackendType.valueOf(name.isEmpty() ? "OPENCL" : name);
        } catch (IllegalArgumentException unknown) {
            throw Settings.bad(TYPE_SETTING, "It takes one of " + Arrays.toString(TornadoVMBackendType.values()));
        }
    }

    /** Some programs take for granted that a second or a third back end is installed. */
    public TornadoBackend getBackend(int index) {
        if (index < 0 || index >= ANSWERED_NUMBERS) {
            throw new TornadoBackendNotFound("There is no back end " + index + ": Zonda is back end 0");
        }
        return this;
    }

    public <D extends TornadoBackend> D getBackend(Class<D> type) {
        return type.cast(getBackend(getBackendIndex(type)));
    }

    public <D extends TornadoBackend> int getBackendIndex(Class<D> type) {
        return type.isInstance(this) ? 0 : -1;
    }

    public void setDefaultBackend(int index) {
        getBackend(index);
    }

    public TornadoVMBackendType getBackendType(int index) {
        getBackend(index);
        return type();
    }

    public TornadoVMBackendType getBackendType() {
        return type();
    }

    public int getNumBackends() {
        return 1;
    }

    public int getNumPlatforms() {
        return 1;
    }

    public String getName() {
        return "Zonda";
    }

    public boolean isProfilerEnabled() {
        return Boolean.getBoolean("tornado.profiler");
    }

    public boolean isPowerMonitoringEnabled() {
        return false;
    }

    public long getPowerMetric() {
        throw Unsupported.feature("Power monitoring");
    }

    public synchronized TornadoDevice getDefaultDevice() {
        return devices.get(0);
    }

    public synchronized void setDefaultDevice(int index) {
        getDevice(index);
        Collections.swap(devices, 0, index);
    }

    public synchronized List<TornadoDevice> getAllDevices() {
        if (!listed) {
            String first = Accelerator.of(devices.get(0)).id();
            Device.all().stream()
                    .filter(device -> !device.id().equals(first))
                    .map(Accelerator::wrap)
                    .forEach(devices::add);
            listed = true;
        }
        return List.copyOf(devices);
    }

    public int getNumDevices() {
        return getAllDevices().size();
    }

    public TornadoDevice getDevice(int index) {
        if (index != 0 && (index < 0 || index >= getNumDevices())) {
            throw new TornadoDeviceNotFound("There is no device " + index + " among " + getAllDevices());
        }
        return index == 0 ? getDefaultDevice() : getAllDevices().get(index);
    }

    public TornadoDeviceType getTypeDefaultDevice() {
        return new Accelerator(Accelerator.of(getDefaultDevice())).getDeviceType();
    }
}
