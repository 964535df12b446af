package dev.zonda;

import dev.zonda.internal.Facts;
import dev.zonda.internal.Json;
import dev.zonda.internal.NativeLibrary;
import dev.zonda.internal.Platform;
import dev.zonda.internal.SelfTest;
import dev.zonda.internal.Symptoms;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What Zonda finds on this machine: what {@code zonda-cli.jar info} and {@code doctor} print. {@link #toString} is the
 * text for people.
 *
 * @param version Zonda's
 * @param platform such as {@code linux-x86_64}
 * @param java the JVM's name and version
 * @param drivers whether or not they have devices
 * @param devices the default one first
 * @param notes why a driver or a device is missing
 * @param libraries each native library that was looked for
 * @param findings what {@link #doctor} has to say; empty for {@link #info}
 */
public record Diagnostics(
        String version,
        String platform,
        String java,
        List<Driver> drivers,
        List<DeviceInfo> devices,
        List<String> notes,
        List<Library> libraries,
        List<Finding> findings) {

    /** Starts every driver and library, and describes them. */
    public static Diagnostics info() {
        return describe(Facts.ofThisProcess(), List.of());
    }

    /** As {@link #info}; also runs a kernel and a Gemm on each device, and looks for the usual causes of a missing one. */
    public static Diagnostics doctor() {
        List<Finding> findings = new ArrayList<>();
        Device.all().forEach(device -> findings.addAll(SelfTest.run(device)));
        Facts facts = Facts.ofThisProcess();
        findings.addAll(Symptoms.ofThisProcess(facts).findings());
        return describe(facts, List.copyOf(findings));
    }

    /** Whether no finding is a {@link Severity#PROBLEM}. */
    public boolean isHealthy() {
        return findings.stream().noneMatch(finding -> finding.severity() == Severity.PROBLEM);
    }

    /** One JSON object, whose members have the names of these records' components. */
    public String toJson() {
        return Json.of(this);
    }

    @Override
    public String toString() {
        return "Zonda " + version + " on " + platform + ", " + java + "\n" + section("Devices", devices)
                + section("Drivers", drivers) + section("Left out", notes) + section("Libraries", libraries)
                + section("Findings", findings);
    }

    private static String section(String title, List<?> items) {
        return items.isEmpty()
                ? ""
                : "\n" + title + "\n"
                        + items.stream().map(item -> item.toString().indent(2)).collect(Collectors.joining());
    }

    private static Diagnostics describe(Facts facts, List<Finding> findings) {
        List<Library> libraries =
                new ArrayList<>(List.of(new Library("Zonda's native library", NativeLibrary.origin(), "", List.of())));
        facts.of("library").forEach(row -> {
            Stream<String> absent = facts.of("absent", row.get(0)).map(attempt -> attempt.get(0));
            Stream<String> unusable =
                    facts.of("unusable", row.get(0)).map(attempt -> attempt.get(0) + " (" + attempt.get(1) + ")");
            libraries.add(new Library(
                    row.get(0),
                    row.get(2),
                    row.get(1),
                    Stream.concat(absent, unusable).toList()));
        });
        Symptoms.ofThisProcess(facts)
                .mappedFiles()
                .filter(file -> file.matches(".*/lib(ze_|igdrcl|intelocl|pocl\\.|ur_adapter|stdc\\+\\+)[^/]*"))
                .filter(file ->
                        libraries.stream().noneMatch(known -> known.file().equals(file)))
                .forEach(file -> libraries.add(new Library(file.replaceAll(".*/|\\.so.*", ""), file, "", List.of())));
        return new Diagnostics(
                NativeLibrary.version(),
                Platform.CURRENT,
                System.getProperty("java.vm.name") + " " + Runtime.version(),
                facts.of("driver")
                        .map(row -> new Driver(row.get(0), row.get(1), row.get(2), row.get(3)))
                        .toList(),
                Device.all().stream()
                        .map(device -> DeviceInfo.of(device, facts))
                        .toList(),
                Stream.concat(facts.of("note"), facts.of("failure"))
                        .map(row -> row.get(0) + ": " + row.get(1))
                        .toList(),
                List.copyOf(libraries),
                findings);
    }

    /**
     * A Level Zero driver.
     *
     * @param family what its devices' ids start with
     * @param version that of the vendor's driver; it may be empty
     */
    public record Driver(String family, String name, String version, String levelZeroVersion) {
        @Override
        public String toString() {
            return family + ": " + name + (version.isEmpty() ? "" : " (" + version + ")") + ", Level Zero "
                    + levelZeroVersion;
        }
    }

    /** A device, with the vendors' libraries that suit it. */
    public record DeviceInfo(
            String id,
            String name,
            boolean fp64,
            long memoryBytes,
            int maxGroupSize,
            int localMemoryBytes,
            List<Provider> providers) {
        private static DeviceInfo of(Device it, Facts facts) {
            List<Provider> providers = facts.of("provider", it.id())
                    .map(row -> new Provider(row.get(0), row.get(1).isEmpty(), row.get(1)))
                    .toList();
            return new DeviceInfo(
                    it.id(),
                    it.name(),
                    it.supportsDouble(),
                    it.memoryBytes(),
                    it.maxGroupSize(),
                    it.localMemoryBytes(),
                    providers);
        }

        @Override
        public String toString() {
            return String.format(
                            Locale.ROOT,
                            "%s  %s\n  %.1f GiB, %s, groups of %d with %d KiB of local memory",
                            id,
                            name,
                            memoryBytes / 0x1p30,
                            fp64 ? "fp64" : "no fp64 (doubles in software)",
                            maxGroupSize,
                            localMemoryBytes >> 10)
                    + providers.stream().map(provider -> "\n  " + provider).collect(Collectors.joining());
        }
    }

    /**
     * A vendor's library for calls such as Gemm.
     *
     * @param reason why it is not available
     */
    public record Provider(String name, boolean available, String reason) {
        @Override
        public String toString() {
            return "provider " + name + (available ? "" : " is not available: " + reason);
        }
    }

    /**
     * A native library.
     *
     * @param file the one that was loaded; empty if none was
     * @param setting the system property that names another file; it may be empty
     * @param tried the files that were passed over
     */
    public record Library(String name, String file, String setting, List<String> tried) {
        @Override
        public String toString() {
            return name + ": " + (file.isEmpty() ? "not loaded; tried " + String.join(", ", tried) : file);
        }
    }

    /** How much a finding matters. */
    public enum Severity {
        /** A check passed. */
        OK,
        /** It matters only if a device is missing. */
        NOTE,
        /** Something that is installed does not work. */
        PROBLEM
    }

    /**
     * One thing that the doctor saw.
     *
     * @param code a fixed name for its kind, such as {@code no-loader}
     * @param remedy what to do about it; empty if nothing
     */
    public record Finding(Severity severity, String code, String message, String remedy) {
        @Override
        public String toString() {
            return String.format("%-8s %s", severity.name().toLowerCase(Locale.ROOT), message)
                    + (remedy.isEmpty() ? "" : "\n         " + remedy);
        }
    }
}
