package io.ringstream;

import io.ringstream.internal.client.TailOperations;
import java.time.Duration;
import java.util.List;

/**
 * A reader that follows a stream without a consumer group, like {@code XREAD}. It stores no position in Redis, so
 * retention does not wait for it. Only one thread at a time may poll, and any thread may close it.
 *
 * @see RecordStream#tail()
 */
public final class Tail implements AutoCloseable {
    private final TailOperations operations;

    Tail(TailOperations operations) {
        this.operations = operations;
    }

    /**
     * Returns the next records, of about 8 MiB at most, and waits if none is available.
     *
     * @param maxRecords the maximum number of records to return, at least 1
     * @param timeout the maximum time to wait for the first record
     * @return the records in order for each key, or an empty list if the timeout expires
     * @throws InterruptedException if the calling thread is interrupted while it waits
     * @throws RingstreamException with {@code CLOSED} if the tail or the client is closed; with {@code NOT_FOUND} if the
     *     stream was deleted; or with {@code NOT_FOUND} at a {@link Gap} if there is no gap listener, in which case the
     *     next call continues after the gap
     * @throws IllegalArgumentException if {@code maxRecords} is less than 1
     */
    public List<StreamRecord> poll(int maxRecords, Duration timeout) throws InterruptedException {
        if (maxRecords < 1) {
            throw new IllegalArgumentException("maxRecords must be at least 1, not " + maxRecords);
        }
        return operations.poll(maxRecords, timeout);
    }

    /** Stops fetching. A waiting {@link #poll} and all later ones fail with the reason {@code CLOSED}. */
    @Override
    public void close() {
        operations.close();
    }
}
