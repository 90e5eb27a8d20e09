package io.ringstream.benchmarks.harness;

import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.RecordVerifier;
import io.ringstream.cli.bench.ThroughputMeter;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Measures per-record latency. The first fifth of a trial includes connection set-up, and is discarded. */
public final class LatencyMeter {

    private static final int WARM_UP_DIVISOR = 5;

    private LatencyMeter() {}

    /**
     * Measures sequential blocking writes.
     *
     * @param driver an empty stream
     * @param recordCount the number of records to write
     * @return the median latency in microseconds
     * @throws InterruptedException if the thread is interrupted
     */
    public static double measureMedianAddMicros(BenchmarkDriver driver, int recordCount) throws InterruptedException {
        long[] latencyNanos = new long[recordCount];
        for (int recordIndex = 0; recordIndex < recordCount; recordIndex++) {
            long startNanos = System.nanoTime();
            driver.addRecord(recordIndex);
            latencyNanos[recordIndex] = System.nanoTime() - startNanos;
        }
        ThroughputMeter.verifyStoredCount(driver, recordCount);
        return computePercentileMicros(latencyNanos, 0.5);
    }

    /**
     * Measures the latency from publish to handler at a fixed rate. Latency starts at a record's scheduled send time,
     * which avoids coordinated omission.
     *
     * @param driver an empty stream
     * @param recordCount the number of records to write
     * @param recordsPerSecond the publish rate
     * @return the 99th percentile in microseconds
     * @throws InterruptedException if the thread is interrupted
     */
    public static double measureP99DeliveryMicros(BenchmarkDriver driver, int recordCount, int recordsPerSecond)
            throws InterruptedException {
        long[] scheduledNanos = new long[recordCount];
        long[] handledNanos = new long[recordCount];
        var firstDelivery = new CountDownLatch(1);
        var verifier = new RecordVerifier(driver.getWorkload(), recordCount, recordIndex -> {
            handledNanos[recordIndex] = System.nanoTime();
            firstDelivery.countDown();
        });
        ThroughputMeter.measureConsumeSeconds(driver, verifier, () -> {
            // The schedule starts after the first delivery, which shows that the group is consuming.
            scheduledNanos[0] = System.nanoTime();
            driver.addRecord(0);
            if (!firstDelivery.await(1, TimeUnit.MINUTES)) {
                verifier.reportFailure("the first record was not delivered within 1 minute");
            }
            long startNanos = System.nanoTime();
            for (int recordIndex = 1; recordIndex < recordCount; recordIndex++) {
                scheduledNanos[recordIndex] = startNanos + recordIndex * 1_000_000_000L / recordsPerSecond;
                // Spinning would be more precise, but would take a core from the system under test.
                for (long remainingNanos; (remainingNanos = scheduledNanos[recordIndex] - System.nanoTime()) > 0; ) {
                    LockSupport.parkNanos(remainingNanos);
                }
                driver.sendRecord(recordIndex);
            }
        });
        ThroughputMeter.verifyStoredCount(driver, recordCount);
        Arrays.setAll(handledNanos, recordIndex -> handledNanos[recordIndex] - scheduledNanos[recordIndex]);
        return computePercentileMicros(handledNanos, 0.99);
    }

    private static double computePercentileMicros(long[] latencyNanos, double quantile) {
        long[] samples = Arrays.copyOfRange(latencyNanos, latencyNanos.length / WARM_UP_DIVISOR, latencyNanos.length);
        Arrays.sort(samples);
        return samples[(int) Math.ceil(quantile * samples.length) - 1] / 1e3;
    }
}
