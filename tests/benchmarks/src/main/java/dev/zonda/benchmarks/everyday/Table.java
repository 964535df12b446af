package dev.zonda.benchmarks.everyday;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** Prints the report in Markdown. Each row comes out at once, so that a run that is cut short still tells something. */
final class Table {
    private final boolean peer;
    private final double bytesPerMillisecond;
    private final List<Row> rows = new ArrayList<>();

    Table(String device, Row copy) {
        peer = !copy.forms().isEmpty();
        bytesPerMillisecond = copy.exact().bytes() / copy.least();
        print("%s copies at %.0f GB/s.%n", device, bytesPerMillisecond / 1e6);
        print(
                "| Workload | Sizes | Zonda, ms | FAST_MATH, ms |%s Of a copy | With FAST_MATH | First launch, ms | Second, ms |",
                peer ? " Peer, ms | Best peer | Ratio | With FAST_MATH |" : "");
        print("|---|---|--:|--:|%s--:|--:|--:|--:|", peer ? "--:|---|--:|--:|" : "");
    }

    void add(Row row) {
        rows.add(row);
        print(
                "| %s | %s | %.3f | %.3f |%s %s | %s | %.0f | %.0f |",
                row.workload().name(),
                row.workload().shape(),
                row.exact().milliseconds(),
                row.fast().milliseconds(),
                peer ? peerCells(row) : "",
                shareOfCopy(row.exact()),
                shareOfCopy(row.fast()),
                row.exact().first(),
                row.exact().second());
    }

    void printSummary() {
        if (rows.isEmpty()) {
            return;
        }
        print(
                "%nGeometric means of %d workloads: %.3f ms, %.3f ms with FAST_MATH, %.0f ms for a first launch, "
                        + "and %.0f ms for the first two.%n",
                rows.size(),
                mean(row -> row.exact().milliseconds()),
                mean(row -> row.fast().milliseconds()),
                mean(row -> row.exact().first()),
                mean(row -> row.exact().first() + row.exact().second()));
        if (peer) {
            print("| Against the best peer | Geometric mean | Worst |%n|---|--:|---|");
            printRatios("by default", Row::exactRatio);
            printRatios("with FAST_MATH", Row::fastRatio);
        } else {
            print("Schedules, but for kernels that an earlier workload had built:%n");
            rows.forEach(Table::printSchedules);
        }
    }

    private static void printSchedules(Row row) {
        String exact = row.exact().schedules();
        String fast = row.fast().schedules();
        print("- %s: %s%s", row.workload().name(), exact, fast.equals(exact) ? "" : "; with FAST_MATH " + fast);
    }

    private void printRatios(String mode, ToDoubleFunction<Row> ratio) {
        Row worst = Collections.min(rows, Comparator.comparingDouble(ratio));
        print(
                "| %s | **%.3g** | %.3g, %s |",
                mode, mean(ratio), ratio.applyAsDouble(worst), worst.workload().name());
    }

    private double mean(ToDoubleFunction<Row> figure) {
        return Math.exp(
                rows.stream().mapToDouble(figure).map(Math::log).average().orElseThrow());
    }

    private static String peerCells(Row row) {
        return String.format(
                Locale.ROOT,
                " %.3f | %s | **%.3g** | **%.3g** |",
                row.best().time().milliseconds(),
                row.best().name(),
                row.exactRatio(),
                row.fastRatio());
    }

    private String shareOfCopy(Trial trial) {
        return trial.bytes() == 0
                ? ""
                : Math.round(100 * trial.bytes() / trial.milliseconds() / bytesPerMillisecond) + "%";
    }

    private static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }
}
