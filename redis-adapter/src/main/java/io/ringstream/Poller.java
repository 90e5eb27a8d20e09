package io.ringstream;

import io.ringstream.internal.client.SubscriptionOperations;
import java.time.Duration;
import java.util.Collection;
import java.util.List;

/**
 * A subscription whose caller polls for records and acknowledges them, like {@code XREADGROUP} and {@code XACK}.
 * Records that are not acknowledged are delivered to the partition's next owner. A poller keeps its partitions until it
 * is closed, even if it stops polling.
 *
 * <p>This class is thread-safe.
 *
 * @see Group#pull()
 */
public final class Poller extends Subscription {
    Poller(SubscriptionOperations operations) {
        super(operations);
    }

    /**
     * Returns the next records, and waits if none is available. A key's next record is returned without waiting for the
     * acknowledgement of the previous one.
     *
     * <p>The result ends with the record that brings it to 8 MiB. At most 4,096 records per partition and 48 MiB per
     * client, or an eighth of the maximum heap if that is less, can be unacknowledged; at those limits, no further
     * records are returned.
     *
     * @param maxRecords the maximum number of records to return, at least 1
     * @param timeout the maximum time to wait for the first record
     * @return the records in order for each key, or an empty list if the timeout expires
     * @throws InterruptedException if the calling thread is interrupted while it waits
     * @throws RingstreamException with {@code CLOSED} if the subscription is closed, or with {@code NOT_FOUND} if the
     *     group was deleted
     * @throws IllegalArgumentException if {@code maxRecords} is less than 1
     */
    public List<Delivery> poll(int maxRecords, Duration timeout) throws InterruptedException {
        if (maxRecords < 1) {
            throw new IllegalArgumentException("maxRecords must be at least 1, not " + maxRecords);
        }
        return operations.poll(maxRecords, timeout);
    }

    /**
     * Marks a record as processed. It is committed within about 100 ms.
     *
     * @param record a record that {@link #poll} returned
     * @return false if the record was already acknowledged, or this subscription has lost its partition
     * @throws IllegalArgumentException if {@code record} did not come from this poller
     */
    public boolean ack(Delivery record) {
        return operations.acknowledge(record);
    }

    /**
     * Marks records as processed, by calling {@link #ack(Delivery)} for each.
     *
     * @param records records that {@link #poll} returned
     * @throws IllegalArgumentException if a record did not come from this poller
     */
    public void ack(Collection<Delivery> records) {
        records.forEach(this::ack);
    }
}
