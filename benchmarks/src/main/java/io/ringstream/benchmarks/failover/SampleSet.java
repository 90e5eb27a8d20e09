package io.ringstream.benchmarks.failover;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The samples of one metric, printed as one row. Lower is better, and the maximum must meet the target. */
final class SampleSet {
    private static final String ROW_FORMAT = "  %-72s %10s %10s %10s  %s%n";

    private final String label;
    private final String valueFormat;
    private final List<Double> samples = new ArrayList<>();

    SampleSet(String label, String valueFormat) {
        this.label = label;
        this.valueFormat = valueFormat;
    }

    static SampleSet ofSeconds(String label) {
        return new SampleSet(label, "%.3f s");
    }

    static SampleSet ofCounts(String label) {
        return new SampleSet(label, "%,.0f");
    }

    static void printHeader() {
        System.out.printf(ROW_FORMAT, "", "median", "worst", "target", "");
    }

    SampleSet add(double sample) {
        samples.add(sample);
        samples.sort(null);
        return this;
    }

    SampleSet add(long sample) {
        return add((double) sample);
    }

    void print(double target) {
        printRow(formatValue(target), getMax() <= target ? "met" : "MISSED");
    }

    void print() {
        printRow("", "");
    }

    /** For a ratio of two noisy measurements, whose worst round says little. */
    void printWithMedianTarget(double target) {
        printRow(formatValue(target), getMedian() <= target ? "met" : "MISSED");
    }

    private void printRow(String target, String status) {
        int sampleCount = samples.size();
        String median = formatValue(getMedian());
        System.out.printf(
                ROW_FORMAT,
                sampleCount > 1 ? label + " (" + sampleCount + " rounds)" : label,
                sampleCount > 1 ? median : "",
                formatValue(getMax()),
                target,
                status);
    }

    private double getMedian() {
        return (samples.get((samples.size() - 1) / 2) + samples.get(samples.size() / 2)) / 2;
    }

    private double getMax() {
        return samples.getLast();
    }

    private String formatValue(double value) {
        return String.format(Locale.ROOT, valueFormat, value);
    }
}
