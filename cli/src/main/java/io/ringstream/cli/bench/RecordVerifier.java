package io.ringstream.cli.bench;

import io.ringstream.cli.console.CommandException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The record handler of every benchmark consumer. It verifies that the first {@code recordCount} records of a workload
 * are delivered uncorrupted, exactly once and in order per key. Threads may share it if each key is handled by one
 * thread at a time.
 */
public final class RecordVerifier {
    private static final Duration PROGRESS_TIMEOUT = Duration.ofSeconds(45);

    private final Workload workload;
    private final int recordCount;
    private final IntConsumer deliveryListener;
    /** The index of the next expected record, by key index. */
    private final int[] nextExpectedByKey;
    /**
     * Counts keys, not records: order is verified, so a key's last record implies its earlier ones, and most deliveries
     * write no contended state.
     */
    private final CountDownLatch unfinishedKeys;

    private volatile @Nullable String firstFailure;

    /**
     * Creates a verifier without a listener.
     *
     * @param workload the source of the expected records
     * @param recordCount the number of expected records
     */
    public RecordVerifier(Workload workload, int recordCount) {
        this(workload, recordCount, _ -> {});
    }

    /**
     * Creates a verifier.
     *
     * @param workload the source of the expected records
     * @param recordCount the number of expected records
     * @param deliveryListener receives the index of each valid record, on the handler's thread
     */
    public RecordVerifier(Workload workload, int recordCount, IntConsumer deliveryListener) {
        this.workload = workload;
        this.recordCount = recordCount;
        this.deliveryListener = deliveryListener;
        this.nextExpectedByKey = new int[Math.min(recordCount, workload.getKeyCount())];
        Arrays.setAll(nextExpectedByKey, keyIndex -> keyIndex);
        this.unfinishedKeys = new CountDownLatch(nextExpectedByKey.length);
    }

    /**
     * Verifies a record's content and order, and counts it as delivered. {@link #awaitCompletion()} throws any failure.
     *
     * @param value the value of the record's first field, or null if it is missing
     */
    public void verifyRecord(byte @Nullable [] value) {
        int recordIndex = verifyValue(value);
        if (recordIndex < 0) {
            return;
        }
        int keyIndex = workload.getKeyIndex(recordIndex);
        if (nextExpectedByKey[keyIndex] != recordIndex) {
            reportFailure("record " + recordIndex
                    + (recordIndex < nextExpectedByKey[keyIndex]
                            ? " was delivered twice"
                            : " was delivered before record " + nextExpectedByKey[keyIndex]));
            return;
        }
        deliveryListener.accept(recordIndex);
        nextExpectedByKey[keyIndex] += workload.getKeyCount();
        if (nextExpectedByKey[keyIndex] >= recordCount) {
            unfinishedKeys.countDown();
        }
    }

    /**
     * Verifies the content of one field.
     *
     * @param value the field's value, or null if it is missing
     * @return the record's index, or -1 after reporting a failure
     */
    public int verifyValue(byte @Nullable [] value) {
        int recordIndex = value == null ? -1 : workload.parseRecordIndex(value);
        if (recordIndex < 0 || recordIndex >= recordCount) {
            reportFailure("a delivered value was never written");
            return -1;
        }
        return recordIndex;
    }

    /**
     * Fails the verification, and unblocks {@link #awaitCompletion()}.
     *
     * @param message the cause; only the first reported one is kept
     */
    public synchronized void reportFailure(String message) {
        if (firstFailure == null) {
            firstFailure = message;
        }
        while (unfinishedKeys.getCount() > 0) {
            unfinishedKeys.countDown();
        }
    }

    /**
     * Blocks until every expected record is delivered.
     *
     * @throws CommandException if a failure was reported, or no record was delivered within {@code PROGRESS_TIMEOUT}
     * @throws InterruptedException if the thread is interrupted
     */
    public void awaitCompletion() throws InterruptedException {
        awaitCompletion(PROGRESS_TIMEOUT);
    }

    void awaitCompletion(Duration progressTimeout) throws InterruptedException {
        long previousCount = 0;
        while (!unfinishedKeys.await(progressTimeout.toMillis(), TimeUnit.MILLISECONDS)) {
            long deliveredCount = Arrays.stream(nextExpectedByKey)
                    .mapToLong(next -> next / workload.getKeyCount())
                    .sum();
            if (deliveredCount == previousCount) {
                reportFailure("only " + deliveredCount + " of " + recordCount + " records were delivered");
            }
            previousCount = deliveredCount;
        }
        if (firstFailure != null) {
            throw new CommandException("The measurement is invalid: " + firstFailure);
        }
    }
}
