package dev.zonda;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;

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

    /** Each of those, and then the same with the built-in provider forced. */
    public static Stream<Named<Device>> withProviders() {
        return all().stream()
                .flatMap(it -> Stream.of(
                        Named.of(it.toString(), it), Named.of(it + ", built-in", it.withProvider("built-in"))));
    }
}
