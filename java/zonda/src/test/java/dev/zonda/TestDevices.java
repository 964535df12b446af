package dev.zonda;

import java.util.Arrays;
import java.util.List;

/** The devices that the suite runs on. */
public final class TestDevices {
    private TestDevices() {}

    /** Every device present, or those that {@code -Dzonda.test.devices=cpu,cuda:1} names. */
    public static List<Device> all() {
        String ids = System.getProperty("zonda.test.devices", "");
        return ids.isEmpty()
                ? Device.all()
                : Arrays.stream(ids.split(",")).map(Device::byId).toList();
    }
}
