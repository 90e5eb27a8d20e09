package io.ringstream.benchmarks.workloads;

import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.benchmarks.baselines.ManualShardingDriver;
import io.ringstream.benchmarks.harness.LatencyMeter;
import io.ringstream.benchmarks.harness.ParallelRunner;
import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.RingstreamDriver;
import io.ringstream.cli.bench.ThroughputMeter;
import io.ringstream.cli.bench.Workload;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Measures write and read throughput with varying record sizes and stream, partition and group counts.
 * {@code recordMultiplier} is relative to the standard case's record count.
 */
final class WorkloadVariants {
    static final int STREAM_COUNT = 100;
    private static final int GROUP_COUNT = 20;
    private static final int LIGHT_LOAD_RECORDS_PER_SECOND = 1000;
    /** Jedis is slower, so it gets fewer records to keep its trials short. */
    private static final double JEDIS_RECORD_FRACTION = 0.4;

    private WorkloadVariants() {}

    static void compareWithJedis(RoundContext context, Workload workload, double recordMultiplier)
            throws InterruptedException {
        measureThroughput(context, workload, 1, StreamOptions.defaults(), recordMultiplier);
        context.servers().reset();
        int recordCount = context.scaleRecordCount(recordMultiplier * JEDIS_RECORD_FRACTION);
        try (BenchmarkDriver jedisDriver = ManualShardingDriver.withJedis(context.servers(), workload)) {
            context.results()
                    .addSample(
                            CaseResults.JEDIS_WRITE_RATE, ThroughputMeter.measureWriteRate(jedisDriver, recordCount));
            context.results()
                    .addSample(CaseResults.JEDIS_READ_RATE, ThroughputMeter.measureReadRate(jedisDriver, recordCount));
        }
    }

    static void measureStreamLayout(RoundContext context, int streamCount, int partitionCount, double recordMultiplier)
            throws InterruptedException {
        measureThroughput(
                context,
                Workload.standard(),
                streamCount,
                StreamOptions.defaults().withPartitions(partitionCount),
                recordMultiplier);
    }

    /** Measures the latency and idle CPU cost of many partitions with little traffic. The first trial is a warm-up. */
    static void measureLightLoad(RoundContext context) throws InterruptedException {
        try (Ringstream cluster = context.servers().connect()) {
            int recordCount = context.scaleRecordCount(0.01);
            try (BenchmarkDriver warmUpDriver = new RingstreamDriver(
                    cluster, Workload.standard(), createStreamNames(STREAM_COUNT), StreamOptions.defaults())) {
                LatencyMeter.measureP99DeliveryMicros(warmUpDriver, recordCount, LIGHT_LOAD_RECORDS_PER_SECOND);
            }
            BenchmarkDriver driver = new RingstreamDriver(
                    cluster, Workload.standard(), createStreamNames(STREAM_COUNT), StreamOptions.defaults());
            context.results()
                    .addSample(
                            "p99 ms from publish to handler at 1,000 records/s",
                            LatencyMeter.measureP99DeliveryMicros(driver, recordCount, LIGHT_LOAD_RECORDS_PER_SECOND)
                                    / 1000);
            MaintenanceBenchmark.measureIdleCpu(context, driver, recordCount);
        }
    }

    static void measureConcurrentGroups(RoundContext context) throws InterruptedException {
        int recordCount = context.scaleRecordCount(0.4);
        try (Ringstream cluster = context.servers().connect()) {
            BenchmarkDriver driver = RoundContext.createStandardDriver(cluster, RoundContext.STREAM);
            context.results().addSample(CaseResults.WRITE_RATE, ThroughputMeter.measureWriteRate(driver, recordCount));
            double seconds = ThroughputMeter.measureSeconds(() ->
                    ParallelRunner.runTasks(GROUP_COUNT, _ -> ThroughputMeter.measureReadRate(driver, recordCount)));
            context.results().addSample(CaseResults.READ_RATE, (double) recordCount * GROUP_COUNT / seconds);
        }
    }

    private static List<String> createStreamNames(int streamCount) {
        return IntStream.range(0, streamCount)
                .mapToObj(index -> RoundContext.STREAM + index)
                .toList();
    }

    private static void measureThroughput(
            RoundContext context, Workload workload, int streamCount, StreamOptions options, double recordMultiplier)
            throws InterruptedException {
        int recordCount = context.scaleRecordCount(recordMultiplier);

        try (Ringstream cluster = context.servers().connect()) {
            BenchmarkDriver driver = new RingstreamDriver(cluster, workload, createStreamNames(streamCount), options);
            context.results().addSample(CaseResults.WRITE_RATE, ThroughputMeter.measureWriteRate(driver, recordCount));
            context.results().addSample(CaseResults.READ_RATE, ThroughputMeter.measureReadRate(driver, recordCount));
        }
    }
}
