package io.ringstream.benchmarks.comparison;

import io.ringstream.benchmarks.harness.ResultFormatter;
import io.ringstream.cli.bench.ThroughputMeter;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Renders the results as SVG: one bar chart per metric, with bars for medians and whiskers from minimum to maximum. */
final class ComparisonChart {
    private static final int COLUMNS = 2;
    private static final int PANEL_WIDTH = 480;
    private static final int MARGIN = 16;
    private static final int LABEL_WIDTH = 180;
    private static final int BAR_WIDTH = 210;
    private static final int LINE_HEIGHT = 20;

    private final StringBuilder elements = new StringBuilder();

    private ComparisonChart() {}

    static String renderSvg(ComparisonResults results, String caption) {
        var chart = new ComparisonChart();
        int top = MARGIN;
        int bottom = top;
        int panelCount = 0;
        for (Metric metric : results.getMetrics()) {
            int column = panelCount++ % COLUMNS;
            top = column == 0 ? bottom : top;
            bottom = Math.max(
                    bottom,
                    chart.appendPanel(MARGIN + column * PANEL_WIDTH, top, metric, results.getSamplesBySystem(metric)));
        }
        chart.appendElement("<text x='%d' y='%d' fill='#555555'>%s</text>", MARGIN, bottom + LINE_HEIGHT / 2, caption);
        return String.format(
                Locale.ROOT, """
                <svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d' \
                font-family='sans-serif' font-size='12' fill='#222222'>
                <title>Ringstream compared with the baselines</title>
                <rect width='100%%' height='100%%' fill='white'/>
                %3$s</svg>
                """, COLUMNS * PANEL_WIDTH + MARGIN, bottom + LINE_HEIGHT + MARGIN, chart.elements);
    }

    /** Returns the y coordinate at which the panel below may start. */
    private int appendPanel(int left, int top, Metric metric, Map<SystemUnderTest, List<Double>> samples) {
        int y = top + LINE_HEIGHT / 2;
        appendElement(
                "<text x='%d' y='%d'><tspan font-weight='bold'>%s</tspan> (%s is better)</text>",
                left, y, metric.getLabel(), metric.isHigherBetter() ? "higher" : "lower");
        double pixelsPerUnit = BAR_WIDTH
                / samples.values().stream().mapToDouble(Collections::max).max().orElseThrow();
        int axisX = left + LABEL_WIDTH;
        for (Map.Entry<SystemUnderTest, List<Double>> bar : samples.entrySet()) {
            y += LINE_HEIGHT;
            SystemUnderTest system = bar.getKey();
            double median = ThroughputMeter.computeMedian(bar.getValue());
            double whiskerEndX = axisX + Collections.max(bar.getValue()) * pixelsPerUnit;
            appendElement(
                    "<text x='%d' y='%d' text-anchor='end'>%s, %s</text>",
                    axisX - 6,
                    y,
                    system.title,
                    system.replicationFactor == 1 ? "1 replica" : system.replicationFactor + " replicas");
            appendElement(
                    "<rect x='%d' y='%d' width='%.1f' height='14' fill='%s'/>",
                    axisX,
                    y - 11,
                    median * pixelsPerUnit,
                    system == SystemUnderTest.RINGSTREAM ? "#56b4e9" : "#c4c4c4");
            appendElement(
                    "<path d='M%.1f %dH%.1f' stroke='#222222'/>",
                    axisX + Collections.min(bar.getValue()) * pixelsPerUnit, y - 4, whiskerEndX);
            appendElement("<text x='%.1f' y='%d'>%s</text>", whiskerEndX + 6, y, ResultFormatter.format(median));
        }
        return y + LINE_HEIGHT + MARGIN / 2;
    }

    @SuppressWarnings("AnnotateFormatMethod") // @FormatMethod is not on the class path.
    private void appendElement(String format, Object... values) {
        elements.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
