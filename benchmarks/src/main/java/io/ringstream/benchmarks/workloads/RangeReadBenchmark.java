package io.ringstream.benchmarks.workloads;

import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamRecord;
import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.RecordVerifier;
import io.ringstream.cli.bench.RingstreamDriver;
import io.ringstream.cli.bench.ThroughputMeter;
import io.ringstream.cli.bench.Workload;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Measures reads without a consumer group: full scans in both directions, a page, one record and one key's history. */
final class RangeReadBenchmark {
    private static final int PAGE_SIZE = 100;

    private RangeReadBenchmark() {}

    static void measureRangeReads(RoundContext context) throws InterruptedException {
        int recordCount = context.scaleRecordCount(1);
        try (Ringstream cluster = context.servers().connect()) {
            BenchmarkDriver driver = RoundContext.createStandardDriver(cluster, RoundContext.STREAM);
            Workload workload = driver.getWorkload();
            RecordStream stream = cluster.stream(RoundContext.STREAM);
            CaseResults results = context.results();
            results.addSample(CaseResults.WRITE_RATE, ThroughputMeter.measureWriteRate(driver, recordCount));

            var verifier = new RecordVerifier(workload, recordCount);
            double forwardSeconds = ThroughputMeter.measureSeconds(
                    () -> stream.range().forEach(record -> RingstreamDriver.verifyRecord(workload, record, verifier)));
            verifier.awaitCompletion();
            results.addSample(CaseResults.READ_RATE, recordCount / forwardSeconds);
            double reverseSeconds = measureReadSeconds(
                    recordCount,
                    () -> countValidRecords(workload, stream.range(Range.all().reversed())));
            results.addSample("newest first, records/s", recordCount / reverseSeconds);

            int pageSize = Math.min(PAGE_SIZE, recordCount - recordCount / 2);
            RecordId middleId = stream.range()
                    .skip(recordCount / 2)
                    .findFirst()
                    .orElseThrow()
                    .id();
            double pageSeconds = measureReadSeconds(
                    pageSize,
                    () -> countValidRecords(
                            workload, stream.range(Range.all().from(middleId)).limit(pageSize)));
            results.addSample("ms for " + PAGE_SIZE + " records from the middle", pageSeconds * 1e3);
            results.addSample(
                    "ms for one record by id",
                    measureReadSeconds(1, () -> countValidRecords(workload, stream.get(middleId).stream())) * 1e3);
            double historySeconds = measureReadSeconds(
                    (recordCount - 1) / workload.getKeyCount() + 1,
                    () -> countValidRecords(workload, stream.history(workload.getKey(0), Range.all())));
            results.addSample("ms for one key's history", historySeconds * 1e3);
        }
    }

    /** Counts the records whose first field holds a value that {@code workload} generates. */
    private static long countValidRecords(Workload workload, Stream<StreamRecord> streamRecords) {
        return streamRecords
                .map(record -> record.getBytes(workload.getFieldName(0)))
                .filter(value -> value != null && workload.parseRecordIndex(value) >= 0)
                .count();
    }

    private static double measureReadSeconds(long expectedCount, LongSupplier read) throws InterruptedException {
        return ThroughputMeter.measureSeconds(() -> {
            long actualCount = read.getAsLong();
            if (actualCount != expectedCount) {
                throw new IllegalStateException(
                        "A range read returned " + actualCount + " valid records, expected " + expectedCount);
            }
        });
    }
}
