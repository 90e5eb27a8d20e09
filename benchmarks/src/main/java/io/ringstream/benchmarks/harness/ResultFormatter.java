package io.ringstream.benchmarks.harness;

import io.ringstream.cli.bench.ThroughputMeter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** Formats measurements as text and as Markdown tables. */
public final class ResultFormatter {
    private ResultFormatter() {}

    /**
     * {@return the value rounded to three significant digits}
     *
     * @param value the measurement
     */
    public static String format(double value) {
        BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3));
        return String.format(Locale.ROOT, "%,." + Math.clamp(rounded.scale(), 0, 3) + "f", rounded);
    }

    /**
     * {@return the median, followed by the minimum and maximum if there are several samples}
     *
     * @param samples at least one measurement
     */
    public static String formatMedianAndRange(List<Double> samples) {
        String median = format(ThroughputMeter.computeMedian(samples));
        return samples.size() == 1
                ? median
                : median + " (" + format(Collections.min(samples)) + " to " + format(Collections.max(samples)) + ")";
    }

    /**
     * {@return a Markdown table row}
     *
     * @param cells the text of each column
     */
    public static String formatTableRow(List<String> cells) {
        return "| " + String.join(" | ", cells) + " |";
    }

    /**
     * {@return a Markdown table header and its delimiter row}
     *
     * @param cells the title of each column
     */
    public static String formatTableHeader(List<String> cells) {
        return formatTableRow(cells) + "\n|" + "---|".repeat(cells.size());
    }
}
