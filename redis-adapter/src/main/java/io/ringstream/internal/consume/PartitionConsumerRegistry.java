package io.ringstream.internal.consume;

import io.ringstream.internal.concurrent.FailureLog;
import io.ringstream.internal.lease.PartitionLease;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The consumers of the partitions that one subscription owns. */
final class PartitionConsumerRegistry {
    private final FailureLog failureLog;
    private final String subscriptionName;
    private final Map<PartitionLease, PartitionConsumer> consumers = new LinkedHashMap<>();

    PartitionConsumerRegistry(FailureLog failureLog, String subscriptionName) {
        this.failureLog = failureLog;
        this.subscriptionName = subscriptionName;
    }

    void add(PartitionConsumer consumer) {
        consumers.put(consumer.getLease(), consumer);
    }

    void remove(PartitionLease lease) {
        consumers.remove(lease);
    }

    @Nullable
    PartitionConsumer findConsumer(PartitionLease lease) {
        return consumers.get(lease);
    }

    /** Returns a copy, so that the caller may end ownerships while it iterates. */
    List<PartitionConsumer> listConsumers() {
        return List.copyOf(consumers.values());
    }

    /** Logs an internal failure that concerns the whole subscription, and releases every partition. */
    void abortAll(Throwable failure) {
        String cause = "an " + failureLog.report(subscriptionName, failure).getMessage();
        listConsumers().forEach(consumer -> consumer.getLease().abort(cause));
    }
}
