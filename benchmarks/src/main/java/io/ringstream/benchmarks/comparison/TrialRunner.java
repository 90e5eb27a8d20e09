package io.ringstream.benchmarks.comparison;

import static java.util.Objects.requireNonNull;

import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.benchmarks.baselines.KafkaCluster;
import io.ringstream.benchmarks.baselines.KafkaDriver;
import io.ringstream.benchmarks.baselines.KafkaDriver.Tuning;
import io.ringstream.benchmarks.baselines.ManualShardingDriver;
import io.ringstream.benchmarks.harness.BenchmarkServers;
import io.ringstream.benchmarks.harness.LatencyMeter;
import io.ringstream.benchmarks.harness.ParallelRunner;
import io.ringstream.benchmarks.harness.ScaleOptions;
import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.RingstreamDriver;
import io.ringstream.cli.bench.ThroughputMeter;
import io.ringstream.cli.bench.Workload;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Runs one trial at a time on empty servers. No other client is connected, and unused Kafka brokers are paused. */
final class TrialRunner implements AutoCloseable {
    private static final int ADD_THREAD_COUNT = 48;
    /** A Kafka broker's single-record path is JIT-compiled only after tens of thousands of requests. */
    private static final int WARM_UP_ADD_COUNT = 40_000;

    private final Workload workload = Workload.standard();
    private final ScaleOptions scale;
    private final BenchmarkServers servers = new BenchmarkServers(3);
    private final @Nullable KafkaCluster kafkaCluster;
    private boolean warmedUp;

    TrialRunner(ScaleOptions scale, boolean withKafka) throws IOException, InterruptedException {
        this.scale = scale;
        this.kafkaCluster = withKafka ? new KafkaCluster() : null;
        if (kafkaCluster != null) {
            kafkaCluster.pause();
        }
    }

    String describeEnvironment() {
        return servers.describeEnvironment();
    }

    void endWarmUp() {
        warmedUp = true;
    }

    /**
     * Returns the value of {@code metric}. A {@code READ} trial writes its records first, so it also returns
     * {@code WRITE}.
     */
    Map<Metric, Double> runTrial(Metric metric, SystemUnderTest system) throws IOException, InterruptedException {
        servers.reset();
        return switch (system) {
            case RINGSTREAM -> runRingstreamTrial(metric);
            case JEDIS -> measureMetric(metric, system, ManualShardingDriver.withJedis(servers, workload));
            case LETTUCE -> measureMetric(metric, system, ManualShardingDriver.withLettuce(servers, workload));
            case SPRING -> measureMetric(metric, system, ManualShardingDriver.withSpring(servers, workload));
            case KAFKA -> runKafkaTrial(metric, requireNonNull(kafkaCluster));
        };
    }

    @Override
    public void close() {
        servers.close();
        if (kafkaCluster != null) {
            kafkaCluster.close();
        }
    }

    private Map<Metric, Double> runRingstreamTrial(Metric metric) throws InterruptedException {
        StreamOptions defaults = StreamOptions.defaults();
        StreamOptions options = metric == Metric.PLAIN ? defaults.withFormat(StreamOptions.Format.PLAIN) : defaults;
        try (Ringstream cluster = servers.connect()) {
            return measureMetric(
                    metric,
                    SystemUnderTest.RINGSTREAM,
                    new RingstreamDriver(cluster, workload, List.of("bench"), options));
        }
    }

    private Map<Metric, Double> runKafkaTrial(Metric metric, KafkaCluster pausedCluster)
            throws IOException, InterruptedException {
        pausedCluster.resume();
        Tuning tuning = metric.unit == Metric.Unit.MICROS ? Tuning.LATENCY : Tuning.THROUGHPUT;
        Map<Metric, Double> values =
                measureMetric(metric, SystemUnderTest.KAFKA, new KafkaDriver(pausedCluster, workload, tuning));
        pausedCluster.pause();
        return values;
    }

    private Map<Metric, Double> measureMetric(Metric metric, SystemUnderTest system, BenchmarkDriver driver)
            throws InterruptedException {
        int bulkRecordCount = scale.scaleRecordCount(system.bulkRecordCount);
        try (driver) {
            return switch (metric) {
                case WRITE -> Map.of(metric, ThroughputMeter.measureWriteRate(driver, bulkRecordCount));
                case READ ->
                    Map.of(
                            Metric.WRITE,
                            ThroughputMeter.measureWriteRate(driver, bulkRecordCount),
                            metric,
                            ThroughputMeter.measureReadRate(driver, bulkRecordCount));
                case BOTH ->
                    Map.of(metric, ThroughputMeter.measureEndToEndRate(driver, Math.max(1, bulkRecordCount / 2)));
                case ADD ->
                    Map.of(
                            metric,
                            LatencyMeter.measureMedianAddMicros(
                                    driver, scale.scaleRecordCount(warmedUp ? 4_000 : WARM_UP_ADD_COUNT)));
                case LATENCY ->
                    Map.of(
                            metric,
                            LatencyMeter.measureP99DeliveryMicros(driver, scale.scaleRecordCount(25_000), 10_000));
                case THREADS -> Map.of(metric, measureConcurrentAddRate(driver, scale.scaleRecordCount(80_000)));
                case PLAIN -> Map.of(metric, ThroughputMeter.measureWriteRate(driver, scale.scaleRecordCount(600_000)));
                case MEMORY -> {
                    int recordCount = scale.scaleRecordCount(1_000_000);
                    yield Map.of(
                            metric,
                            measureMemoryGrowth(() -> ThroughputMeter.measureWriteRate(driver, recordCount))
                                    / recordCount
                                    / system.replicationFactor);
                }
                case ALONE -> {
                    int recordCount = scale.scaleRecordCount(40_000);
                    yield Map.of(
                            metric,
                            measureMemoryGrowth(() -> LatencyMeter.measureMedianAddMicros(driver, recordCount))
                                    / recordCount
                                    / system.replicationFactor);
                }
            };
        }
    }

    private double measureMemoryGrowth(ThroughputMeter.TimedTask task) throws InterruptedException {
        double bytesBefore = servers.fetchUsedMemoryBytes();
        task.run();
        return servers.fetchUsedMemoryBytes() - bytesBefore;
    }

    private static double measureConcurrentAddRate(BenchmarkDriver driver, int recordCount)
            throws InterruptedException {
        var nextIndex = new AtomicInteger();
        double seconds = ThroughputMeter.measureSeconds(() -> ParallelRunner.runTasks(ADD_THREAD_COUNT, _ -> {
            for (int recordIndex; (recordIndex = nextIndex.getAndIncrement()) < recordCount; ) {
                driver.addRecord(recordIndex);
            }
        }));
        ThroughputMeter.verifyStoredCount(driver, recordCount);
        return recordCount / seconds;
    }
}
