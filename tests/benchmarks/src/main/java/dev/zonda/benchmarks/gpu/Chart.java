package dev.zonda.benchmarks.gpu;

import java.util.Locale;
import java.util.Map;

/** Each workload's two ratios as bars, in SVG. The scale is logarithmic, and bars start at 1. */
final class Chart {
    private static final int ROW = 26;
    private static final int TOP = 56;
    private static final int ONE = 210;
    private static final int DOUBLING = 130;
    private static final String[] COLOURS = {"#1f6fb2", "#e08a1e"};

    private Chart() {}

    static String of(String title, Map<String, double[]> ratios) {
        double largest = ratios.values().stream()
                .mapToDouble(pair -> Math.max(pair[0], pair[1]))
                .reduce(8, Math::max);
        int bottom = TOP + ROW * ratios.size();
        StringBuilder svg = new StringBuilder(text(
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%d\" font-family=\"sans-serif\" font-size=\"12\">",
                place(largest) + 60, bottom + 10));
        svg.append(text("<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>"));
        svg.append(text(
                "<text x=\"10\" y=\"20\" font-size=\"14\">%s</text>",
                title.replace("&", "&amp;").replace("<", "&lt;")));
        svg.append(text("<text x=\"%d\" y=\"42\" fill=\"%s\">exact floats</text>", ONE, COLOURS[0]));
        svg.append(text("<text x=\"%d\" y=\"42\" fill=\"%s\">fast math</text>", ONE + 90, COLOURS[1]));
        int y = TOP;
        for (Map.Entry<String, double[]> row : ratios.entrySet()) {
            svg.append(text("<text x=\"10\" y=\"%d\">%s</text>", y + 15, row.getKey()));
            for (int mode = 0; mode < 2; mode++) {
                double end = place(row.getValue()[mode]);
                int top = y + 11 * mode;
                svg.append(text(
                        "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"10\" fill=\"%s\"/>",
                        Math.min(ONE, end), top, Math.abs(end - ONE), COLOURS[mode]));
                svg.append(text(
                        "<text x=\"%.1f\" y=\"%d\" font-size=\"10\">%.2f</text>",
                        Math.max(ONE, end) + 4, top + 9, row.getValue()[mode]));
            }
            y += ROW;
        }
        return svg.append(text("<path d=\"M%d %dV%d\" stroke=\"black\"/></svg>", ONE, TOP - 4, bottom))
                .toString();
    }

    private static double place(double ratio) {
        return ONE + DOUBLING * Math.log(ratio) / Math.log(2);
    }

    private static String text(String format, Object... values) {
        return String.format(Locale.ROOT, format, values) + "\n";
    }
}
