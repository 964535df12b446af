package dev.zonda.levelzero;

import dev.zonda.internal.Native;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** A driver behind Intel's loader, or one engine of Zonda's own driver. */
public final class ZeDriver extends ZeObject {
    ZeDriver(long id) {
        super(id, true);
    }

    /** Every driver that has a device: those of Intel's loader, and then Zonda's own. */
    public static List<ZeDriver> all() {
        Native.load();
        return Ze.wrap(Ze.drivers(), ZeDriver::new);
    }

    /** The version of Level Zero that it implements. */
    public ZeProperties.Version apiVersion() {
        return ZeProperties.Version.of(Ze.driverVersion(this));
    }

    /** {@code cpu}, {@code cuda}, {@code vulkan} or {@code opencl} for Zonda's own driver; empty for a vendor's. */
    public Optional<String> engine() {
        return Optional.of(Ze.driverEngine(this)).filter(name -> !name.isEmpty());
    }

    /** Its identity, and what it can share between processes. */
    public ZeProperties.Driver properties() {
        List<Fields> both = Fields.all(Ze.driverProperties(this));
        return new ZeProperties.Driver(
                both.get(0).uuid("uuid"),
                both.get(0).bits("driverVersion"),
                both.get(1).flags("flags", ZeProperties.Ipc.class));
    }

    /** Its extensions, by name. */
    public Map<String, ZeProperties.Version> extensions() {
        Map<String, ZeProperties.Version> extensions = new TreeMap<>();
        for (String line : Ze.driverExtensions(this).lines().toList()) {
            String[] parts = line.split(" ", 2);
            extensions.put(parts[1], ZeProperties.Version.of(Integer.parseUnsignedInt(parts[0])));
        }
        return Collections.unmodifiableMap(extensions);
    }

    /** The address of a function of an extension. */
    public long extensionFunction(String name) {
        return Ze.extensionFunction(this, Objects.requireNonNull(name, "name"));
    }

    /** Its devices, without their sub-devices. */
    public List<ZeDevice> devices() {
        return Ze.wrap(Ze.devices(this), ZeDevice::new);
    }

    /** A new context for all of its devices. */
    public ZeContext createContext() {
        return new ZeContext(Ze.driverContext(this), devices().get(0));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof ZeDriver driver && nativeHandle() == driver.nativeHandle();
    }

    @Override
    public int hashCode() {
        return Long.hashCode(nativeHandle());
    }

    @Override
    public String toString() {
        return engine().map(name -> "Zonda's " + name + " driver").orElse("Level Zero driver") + ", API "
                + apiVersion();
    }
}
