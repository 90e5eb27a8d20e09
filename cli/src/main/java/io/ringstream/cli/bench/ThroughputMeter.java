package io.ringstream.cli.bench;

import io.ringstream.cli.console.CommandException;
import java.util.Collection;

/**
 * Measures a driver's throughput in records per second. Stored and committed counts are verified outside the timed
 * section.
 */
public final class ThroughputMeter {
    private ThroughputMeter() {}

    /** A task whose duration is measured. */
    @FunctionalInterface
    public interface TimedTask {
        /**
         * Runs the task.
         *
         * @throws InterruptedException if the thread is interrupted
         */
        void run() throws InterruptedException;
    }

    /**
     * Measures from the first write to the last acknowledgement.
     *
     * @param driver an empty stream
     * @param recordCount the number of records to write
     * @return records per second
     * @throws CommandException if the stored count differs from {@code recordCount}
     * @throws InterruptedException if the thread is interrupted
     */
    public static double measureWriteRate(BenchmarkDriver driver, int recordCount) throws InterruptedException {
        double seconds = measureSeconds(() -> driver.writeRecords(recordCount));
        verifyStoredCount(driver, recordCount);
        return recordCount / seconds;
    }

    /**
     * Measures from subscription to the last commit, for records that are already stored.
     *
     * @param driver the stream to read
     * @param recordCount the number of records in the stream
     * @return records per second
     * @throws CommandException if verification fails
     * @throws InterruptedException if the thread is interrupted
     */
    public static double measureReadRate(BenchmarkDriver driver, int recordCount) throws InterruptedException {
        return recordCount
                / measureConsumeSeconds(driver, new RecordVerifier(driver.getWorkload(), recordCount), () -> {});
    }

    /**
     * Measures from subscription to the last commit, while the records are written concurrently.
     *
     * @param driver an empty stream
     * @param recordCount the number of records to write and read
     * @return records per second
     * @throws CommandException if verification fails
     * @throws InterruptedException if the thread is interrupted
     */
    public static double measureEndToEndRate(BenchmarkDriver driver, int recordCount) throws InterruptedException {
        double seconds = measureConsumeSeconds(
                driver, new RecordVerifier(driver.getWorkload(), recordCount), () -> driver.writeRecords(recordCount));
        verifyStoredCount(driver, recordCount);
        return recordCount / seconds;
    }

    /**
     * Runs a new consumer group until it has committed every expected record.
     *
     * @param driver the stream to read
     * @param verifier receives each record, and defines the expected ones
     * @param concurrentTask runs on the calling thread after the group has started
     * @return the seconds from subscription to the last commit
     * @throws CommandException if verification fails or a record remains uncommitted
     * @throws InterruptedException if the thread is interrupted
     */
    public static double measureConsumeSeconds(
            BenchmarkDriver driver, RecordVerifier verifier, TimedTask concurrentTask) throws InterruptedException {
        try (BenchmarkDriver.ConsumerGroup group = driver.createConsumerGroup(verifier)) {
            double seconds = measureSeconds(() -> {
                group.start();
                concurrentTask.run();
                verifier.awaitCompletion();
                group.commit();
            });
            verifier.awaitCompletion(); // Detects a duplicate delivered after the last record.
            long uncommittedCount = group.countUncommittedRecords();
            if (uncommittedCount != 0) {
                throw new CommandException(
                        "The measurement is invalid: " + uncommittedCount + " records were left uncommitted");
            }
            return seconds;
        }
    }

    /**
     * Verifies the number of records on the servers.
     *
     * @param driver the stream to check
     * @param recordCount the expected number of records
     * @throws CommandException if the stored count differs
     * @throws InterruptedException if the thread is interrupted
     */
    public static void verifyStoredCount(BenchmarkDriver driver, long recordCount) throws InterruptedException {
        long storedCount = driver.countStoredRecords();
        if (storedCount != recordCount) {
            throw new CommandException("The measurement is invalid: " + recordCount + " records were written, but "
                    + storedCount + " are stored");
        }
    }

    /**
     * Runs a task and measures its duration.
     *
     * @param task the task to run
     * @return the elapsed seconds
     * @throws InterruptedException if the thread is interrupted
     */
    public static double measureSeconds(TimedTask task) throws InterruptedException {
        long startNanos = System.nanoTime();
        task.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }

    /**
     * Computes the median.
     *
     * @param samples at least one value
     * @return the middle value, or the mean of the two middle values
     */
    public static double computeMedian(Collection<Double> samples) {
        double[] sorted =
                samples.stream().mapToDouble(Double::doubleValue).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
