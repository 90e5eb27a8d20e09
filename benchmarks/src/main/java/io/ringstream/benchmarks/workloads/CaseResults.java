package io.ringstream.benchmarks.workloads;

import io.ringstream.benchmarks.harness.ResultFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The measurements of one case by label, with one sample per round. */
final class CaseResults {
    static final String WRITE_RATE = "Write, records/s";
    static final String READ_RATE = "Read, records/s";
    static final String JEDIS_WRITE_RATE = "Jedis write";
    static final String JEDIS_READ_RATE = "Jedis read";

    private static final List<String> COLUMNS = List.of(WRITE_RATE, READ_RATE, JEDIS_WRITE_RATE, JEDIS_READ_RATE);

    private final Map<String, List<Double>> samplesByLabel = new LinkedHashMap<>();

    static String formatHeader() {
        List<String> cells = new ArrayList<>(List.of("Case"));
        cells.addAll(COLUMNS);
        cells.add("Other metrics");
        return ResultFormatter.formatTableHeader(cells);
    }

    void addSample(String label, double value) {
        samplesByLabel.computeIfAbsent(label, _ -> new ArrayList<>()).add(value);
    }

    String formatRow(String title) {
        List<String> cells = new ArrayList<>(List.of(title));
        for (String column : COLUMNS) {
            List<Double> samples = samplesByLabel.get(column);
            cells.add(samples == null ? "" : ResultFormatter.formatMedianAndRange(samples));
        }
        cells.add(samplesByLabel.entrySet().stream()
                .filter(entry -> !COLUMNS.contains(entry.getKey()))
                .map(entry -> entry.getKey() + ": " + ResultFormatter.formatMedianAndRange(entry.getValue()))
                .collect(Collectors.joining("; ")));
        return ResultFormatter.formatTableRow(cells);
    }
}
