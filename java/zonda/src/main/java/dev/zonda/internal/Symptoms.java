package dev.zonda.internal;

import dev.zonda.Diagnostics.Finding;
import dev.zonda.Diagnostics.Severity;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Explains why a device may be missing.
 *
 * @param root the folder that holds {@code dev}, {@code etc}, {@code proc} and {@code sys}
 * @param mayOpen whether this user can read and write a file
 */
public record Symptoms(Facts facts, Map<String, String> environment, Path root, Predicate<Path> mayOpen) {
    private static final String LOADER = "Intel's Level Zero loader";
    private static final String INTEL = "0x8086";
    private static final String AMD = "0x1002";
    private static final Pattern OLD_CXX_LIBRARY = Pattern.compile("version `((?:GLIBCXX|CXXABI)_[\\d.]+)' not found");
    private static final List<String> ONE_COPY_ONLY =
            List.of("libze_loader.so", "libze_validation_layer.so", "libze_tracing_layer.so", "libOpenCL.so");

    /** Variables that hide devices, and what each does. */
    private static final Map<String, String> FILTERS = new TreeMap<>(Map.of(
            "ZE_AFFINITY_MASK", "hides the Level Zero devices that it does not list",
            "ZE_ENABLE_ALT_DRIVERS", "replaces the installed Level Zero drivers",
            "ZE_ENABLE_NULL_DRIVER", "adds a Level Zero driver that computes nothing",
            "OCL_ICD_VENDORS", "replaces the installed OpenCL drivers",
            "OCL_ICD_FILENAMES", "may replace the installed OpenCL drivers",
            "ONEAPI_DEVICE_SELECTOR", "hides the devices that it does not list from oneMKL",
            "VK_DRIVER_FILES", "replaces the installed Vulkan drivers",
            "VK_ICD_FILENAMES", "replaces the installed Vulkan drivers",
            "CUDA_VISIBLE_DEVICES", "hides the NVIDIA GPUs that it does not list"));

    public static Symptoms ofThisProcess(Facts facts) {
        return new Symptoms(
                facts, System.getenv(), Path.of("/"), file -> Files.isReadable(file) && Files.isWritable(file));
    }

    public List<Finding> findings() {
        return Stream.of(
                        unusableLibraries(),
                        levelZero(),
                        amdGpu(),
                        renderNodes(),
                        copies(),
                        filters(),
                        driverFailures())
                .flatMap(findings -> findings)
                .toList();
    }

    /** The shared libraries that the process has mapped. It knows of none on Windows. */
    public Stream<String> mappedFiles() {
        return lines(root.resolve("proc/self/maps")).stream()
                .filter(line -> line.contains(" /"))
                .map(line -> line.substring(line.indexOf(" /") + 1))
                .distinct();
    }

    private Stream<Finding> unusableLibraries() {
        return facts.of("unusable").map(row -> {
            boolean foundAnother = facts.of("library", row.get(0))
                    .anyMatch(found -> !found.get(1).isEmpty());
            Severity severity = foundAnother ? Severity.NOTE : Severity.PROBLEM;
            Matcher old = OLD_CXX_LIBRARY.matcher(row.get(2));
            if (!old.find()) {
                return new Finding(
                        severity,
                        "unusable-library",
                        row.get(0) + " cannot be loaded from " + row.get(1) + ": " + row.get(2),
                        foundAnother
                                ? "Another copy is in use. If that is not the one you want, remove it."
                                : "Install it again, with the libraries that it needs.");
            }
            return new Finding(
                    severity,
                    "old-libstdc++",
                    row.get(0) + " at " + row.get(1) + " needs " + old.group(1)
                            + ", and the libstdc++ in this process is older.",
                    "Start Java with the folder of a newer libstdc++.so.6 (often the library's own) on LD_LIBRARY_PATH, or install a build of the library for this system.");
        });
    }

    private Stream<Finding> levelZero() {
        Severity severity = hasIntelGpu() ? Severity.PROBLEM : Severity.NOTE;
        if (facts.of("absent", LOADER).findAny().isPresent()
                && facts.of("unusable", LOADER).findAny().isEmpty()
                && facts.of("loader").findAny().isEmpty()) {
            return Stream.of(
                    new Finding(
                            severity,
                            "no-loader",
                            LOADER + " was not found, so no Intel GPU is listed under level-zero.",
                            "For an Intel GPU, install libze1 (level-zero on Fedora and SUSE), or on Windows Intel's graphics driver. -Dzonda.levelzero.loader names a loader elsewhere."));
        }
        return facts.of("loader")
                .filter(loader -> facts.of("driver", "level-zero").findAny().isEmpty())
                .map(
                        loader -> new Finding(
                                severity,
                                "no-driver",
                                LOADER + " at " + loader.get(0) + " found no driver with a device.",
                                "For an Intel GPU, install libze-intel-gpu1 (intel-opencl-icd on Debian 12, intel-level-zero on Fedora), or on Windows Intel's graphics driver."));
    }

    /** Only Vulkan reaches one. */
    private Stream<Finding> amdGpu() {
        boolean isReached = facts.of("driver", "vulkan")
                .anyMatch(driver ->
                        driver.get(1).contains("radv") || driver.get(1).contains("AMD"));
        if (isReached || !hasGpuOf(AMD)) {
            return Stream.empty();
        }
        return Stream.of(
                new Finding(
                        Severity.PROBLEM,
                        "no-vulkan",
                        "This machine has an AMD GPU, and no Vulkan driver that Zonda can use for it.",
                        "Install mesa-vulkan-drivers, with Vulkan's loader (libvulkan1, or vulkan-loader on Fedora). In a container, also pass --device /dev/dri."));
    }

    private Stream<Finding> renderNodes() {
        List<Path> nodes = entries(root.resolve("dev/dri"), "renderD");
        if (nodes.isEmpty() && hasIntelGpu()) {
            return Stream.of(new Finding(
                    Severity.PROBLEM,
                    "no-render-node",
                    "This machine has an Intel GPU, but /dev/dri has no node for it.",
                    "In a container, pass --device /dev/dri. Otherwise load the i915 or xe kernel module."));
        }
        return nodes.stream()
                .filter(mayOpen.negate())
                .map(
                        node -> new Finding(
                                hasIntelGpu() || hasGpuOf(AMD) ? Severity.PROBLEM : Severity.NOTE,
                                "no-permission",
                                "This user may not open /dev/dri/" + node.getFileName() + ".",
                                "Join the group that owns it (sudo usermod -aG render $USER) and log in again. In a container, pass --group-add with that group's number."));
    }

    private Stream<Finding> copies() {
        return ONE_COPY_ONLY.stream().flatMap(name -> {
            List<String> files = mappedFiles()
                    .filter(file -> file.startsWith(name, file.lastIndexOf('/') + 1))
                    .toList();
            return files.size() < 2
                    ? Stream.empty()
                    : Stream.of(
                            new Finding(
                                    Severity.PROBLEM,
                                    "two-copies",
                                    "This process has " + files.size() + " copies of " + name + ": "
                                            + String.join(", ", files) + ". They do not know each other's handles.",
                                    "Take all but one off LD_LIBRARY_PATH and LD_PRELOAD. If a library brings its own, name that file with -Dzonda.levelzero.loader or -Dzonda.opencl.loader."));
        });
    }

    private Stream<Finding> filters() {
        return FILTERS.keySet().stream().filter(environment::containsKey).map(name -> {
            String message = name + " is \"" + environment.get(name) + "\", which " + FILTERS.get(name);
            List<Path> installed =
                    name.startsWith("OCL_") ? entries(root.resolve("etc/OpenCL/vendors"), "") : List.of();
            String drivers = installed.stream()
                    .map(file -> file.getFileName().toString())
                    .collect(Collectors.joining(", "));
            return new Finding(
                    Severity.NOTE,
                    "device-filter",
                    message + (drivers.isEmpty() ? "." : " (" + drivers + ")."),
                    "If a device is missing, unset " + name + ".");
        });
    }

    private Stream<Finding> driverFailures() {
        return facts.of("failure")
                .map(row -> new Finding(
                        Severity.PROBLEM,
                        "driver-failure",
                        "A " + row.get(0) + " driver or device is left out: " + row.get(1),
                        "Update or reinstall that driver."));
    }

    private boolean hasIntelGpu() {
        return hasGpuOf(INTEL);
    }

    private boolean hasGpuOf(String vendor) {
        return entries(root.resolve("sys/class/drm"), "").stream()
                .anyMatch(card -> lines(card.resolve("device/vendor")).contains(vendor));
    }

    private static List<Path> entries(Path folder, String prefix) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.filter(entry -> entry.getFileName().toString().startsWith(prefix))
                    .sorted()
                    .toList();
        } catch (IOException absent) {
            return List.of();
        }
    }

    private static List<String> lines(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8)
                    .lines()
                    .toList();
        } catch (IOException absent) {
            return List.of();
        }
    }
}
