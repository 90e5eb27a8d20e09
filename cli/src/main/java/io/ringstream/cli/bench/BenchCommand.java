package io.ringstream.cli.bench;

import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.cli.cluster.ClusterOptions;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.OutputOptions;
import io.ringstream.cli.console.ShutdownSignal;
import io.ringstream.cli.console.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Measures throughput in rounds. Each round is short and deletes its stream, which bounds memory use and the shutdown
 * time after Ctrl-C.
 */
@Command(
        name = "bench",
        description = {
            "Measure how many records per second the cluster stores and delivers.",
            "It saturates the nodes with 100-byte values on 100,000 keys at default settings, and verifies every"
                    + " record. It uses " + MemoryBudget.DESCRIPTION + ", and deletes what it wrote."
        },
        footer = {"%nExample:", "  ringstream bench --redis redis://a:6379 --seconds 30"})
public final class BenchCommand implements Callable<Integer> {
    private static final int MAX_SECONDS = 3600;
    private static final int ROUND_SECONDS = 2;
    private static final int MAX_GROWTH_FACTOR = 8;

    @Mixin
    private ClusterOptions options = new ClusterOptions();

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Option(names = "--seconds", paramLabel = "N", description = "Approximate run time. Default: ${DEFAULT-VALUE}.")
    private int seconds = 12;

    private record Round(int recordCount, double writePerSecond, double readPerSecond) {}

    @Override
    public Integer call() throws InterruptedException {
        if (seconds < 1 || seconds > MAX_SECONDS) {
            throw output.createUsageError("--seconds must be from 1 to " + MAX_SECONDS);
        }
        List<Round> rounds;
        try (Ringstream cluster = options.connect()) {
            rounds = runRounds(cluster, ShutdownSignal.register());
        }
        // The first half of the rounds warms up the JVM and calibrates the record count, and is discarded.
        printResults(rounds.subList(rounds.size() / 2, rounds.size()));
        return 0;
    }

    private List<Round> runRounds(Ringstream cluster, ShutdownSignal shutdownSignal) throws InterruptedException {
        Workload workload = Workload.standard();
        StreamOptions defaults = StreamOptions.defaults();
        String streamName =
                "bench-" + Long.toUnsignedString(ThreadLocalRandom.current().nextLong(), Character.MAX_RADIX);
        output.getErr()
                .println("Measuring with the temporary stream " + streamName + ", using " + MemoryBudget.DESCRIPTION);
        List<Round> rounds = new ArrayList<>();
        long deadlineNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
        double targetRecordCount = MemoryBudget.MIN_RECORDS;
        do {
            int recordCount = (int) Math.min(
                    targetRecordCount,
                    MemoryBudget.computeMaxRecords(cluster.status().nodes(), defaults.copies()));
            try (BenchmarkDriver driver = new RingstreamDriver(cluster, workload, List.of(streamName), defaults)) {
                var round = new Round(
                        recordCount,
                        ThroughputMeter.measureWriteRate(driver, recordCount),
                        ThroughputMeter.measureReadRate(driver, recordCount));
                rounds.add(round);
                double rate = Math.min(round.writePerSecond(), round.readPerSecond());
                targetRecordCount = Math.max(
                        MemoryBudget.MIN_RECORDS,
                        Math.min(rate * ROUND_SECONDS, (double) recordCount * MAX_GROWTH_FACTOR));
            }
            if (shutdownSignal.isRequested()) {
                throw new CommandException("Stopped before completion. The temporary stream was deleted");
            }
        } while (System.nanoTime() - deadlineNanos < 0);
        return rounds;
    }

    private void printResults(List<Round> rounds) {
        long writeRate = Math.round(ThroughputMeter.computeMedian(
                rounds.stream().map(Round::writePerSecond).toList()));
        long readRate = Math.round(ThroughputMeter.computeMedian(
                rounds.stream().map(Round::readPerSecond).toList()));
        long recordCount = rounds.stream().mapToLong(Round::recordCount).sum();
        output.print(
                json -> {
                    json.writeStartObject();
                    json.writeNumberField("writePerSecond", writeRate);
                    json.writeNumberField("readPerSecond", readRate);
                    json.writeNumberField("rounds", rounds.size());
                    json.writeNumberField("records", recordCount);
                    json.writeEndObject();
                },
                out -> {
                    new Table("", "Records/s")
                            .alignRight(1)
                            .addRow("Written and acknowledged", formatCount(writeRate))
                            .addRow("Handled and committed", formatCount(readRate))
                            .print(out);
                    out.println("Medians of " + rounds.size() + " rounds, with " + formatCount(recordCount)
                            + " records in total.");
                });
    }

    private static String formatCount(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }
}
