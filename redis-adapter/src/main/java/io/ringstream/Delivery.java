package io.ringstream;

/** A record that is delivered to a consumer group, with the metadata of this delivery. */
public interface Delivery extends StreamRecord {
    /**
     * Returns the number of this delivery attempt. The count survives a rebalance. An attempt that ends in a crash of
     * the process is counted once two consecutive owners of the partition have crashed.
     *
     * @return 1 for the first attempt, and one more after each failed attempt
     */
    int attempt();

    /**
     * Returns the fencing token of the partition's lease. An external store can use it to reject writes from a consumer
     * that has lost the partition.
     *
     * @return a number that increases with each new owner of the record's partition
     */
    long fencingToken();
}
