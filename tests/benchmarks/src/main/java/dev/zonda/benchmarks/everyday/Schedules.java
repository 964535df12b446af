package dev.zonda.benchmarks.everyday;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads schedules from Zonda's dumps, since {@code inspect} cannot reach the kernels inside a tensor operation. */
final class Schedules {
    private final Path folder;
    private final Map<Path, FileTime> seen = new HashMap<>();

    /** It finds none unless {@code zonda.dump} names this folder. */
    Schedules(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
    }

    /** The schedules of the kernels that have been built since the last call, each with the number that have it. */
    String fresh() throws IOException {
        Map<String, Integer> counts = new TreeMap<>();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.filter(it -> it.toString().endsWith(".ir")).toList()) {
                FileTime written = Files.getLastModifiedTime(file);
                if (!written.equals(seen.put(file, written))) {
                    counts.merge(Files.readAllLines(file).get(0).substring("; ".length()), 1, Integer::sum);
                }
            }
        }
        return counts.entrySet().stream()
                .map(count -> (count.getValue() > 1 ? count.getValue() + " of `" : "`") + count.getKey() + "`")
                .collect(Collectors.joining(", "));
    }
}
