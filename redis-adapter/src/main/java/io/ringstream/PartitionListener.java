package io.ringstream;

/**
 * Receives the rebalance events of a subscription. Its methods run on the subscription's handler executor and may
 * block. An exception that they throw is logged and otherwise ignored. By default each method does nothing.
 *
 * @see Group#listener
 */
public interface PartitionListener {
    /**
     * Called when the subscription has acquired a partition, before the first record from it is delivered.
     *
     * @param partition the partition's index
     * @param fencingToken the {@link Delivery#fencingToken()} of the records that follow
     */
    default void assigned(int partition, long fencingToken) {}

    /**
     * Called when the subscription is about to release a partition: after its last record, and before another
     * subscription can acquire it.
     *
     * @param partition the partition's index
     */
    default void revoked(int partition) {}

    /**
     * Called instead of {@link #revoked} if the lease has ended without a release, for example because another
     * subscription has acquired the partition or the group was deleted. No further record from it is delivered.
     *
     * @param partition the partition's index
     */
    default void lost(int partition) {}

    /**
     * Called when the group skips records that it has not processed, because retention deleted them or every replica
     * was lost.
     *
     * @param partition the partition's index
     * @param firstOffset the first skipped offset
     * @param lastOffset the last skipped offset, inclusive
     */
    default void missed(int partition, long firstOffset, long lastOffset) {}
}
