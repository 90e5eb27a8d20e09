package io.ringstream.internal.consume;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.dispatch.DispatcherFactory;
import io.ringstream.internal.fetch.FetchBudget;
import java.util.function.IntSupplier;

/** Divides a client's memory for consuming among its subscriptions, and one subscription's part among its partitions. */
final class SubscriptionMemory {
    private static final long CLIENT_FETCH_LIMIT_BYTES = 48 << 20;
    private static final int MIN_PARTITION_BYTES = 16 << 10;

    /** With many partitions, large reads of a few at a time cost less than small reads of all. */
    private static final int MIN_READ_BYTES = 64 << 10;

    private static final int MAX_READ_BYTES = 2 << 20;

    private final IntSupplier subscriptionCount;
    private final FetchBudget fetchBudget;
    private int partitionCount;

    /** @param subscriptionCount supplies the number of the client's subscriptions */
    SubscriptionMemory(EventLoop loop, IntSupplier subscriptionCount) {
        this.subscriptionCount = subscriptionCount;
        this.fetchBudget = new FetchBudget(loop, this::getFetchLimitBytes);
    }

    FetchBudget getFetchBudget() {
        return fetchBudget;
    }

    /** @param partitionCount how many partitions the subscription owns or is assigned */
    void setPartitionCount(int partitionCount) {
        this.partitionCount = partitionCount;
    }

    /** From half of its limit on, the fetch budget may have no capacity for another read. */
    boolean isFetchBudgetNearlyExhausted() {
        return fetchBudget.getUsedBytes() >= getFetchLimitBytes() / 2;
    }

    int getMaxReadBytes() {
        return Math.clamp(divideAmongPartitions(getFetchLimitBytes()) / 2, MIN_READ_BYTES, MAX_READ_BYTES);
    }

    long getInFlightLimitBytes() {
        return DispatcherFactory.computeMemoryLimit(subscriptionCount.getAsInt());
    }

    long getInFlightLimitBytesPerPartition() {
        return divideAmongPartitions(getInFlightLimitBytes());
    }

    private long getFetchLimitBytes() {
        return CLIENT_FETCH_LIMIT_BYTES / Math.max(1, subscriptionCount.getAsInt());
    }

    private long divideAmongPartitions(long bytes) {
        return Math.max(MIN_PARTITION_BYTES, bytes / Math.max(1, partitionCount));
    }
}
