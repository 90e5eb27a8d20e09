package io.ringstream.internal.consume;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.dispatch.PartitionDispatchConfig;
import io.ringstream.internal.dispatch.PartitionDispatcher;
import io.ringstream.internal.dispatch.PartitionEventNotifier;
import io.ringstream.internal.dispatch.SubscriptionDispatcher;
import io.ringstream.internal.fetch.FetchServices;
import io.ringstream.internal.fetch.PartitionFetcher;
import io.ringstream.internal.lease.PartitionLease;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.PartitionId;
import java.util.function.Supplier;

/** Connects a newly acquired lease of one subscription to a dispatcher and a fetcher. */
final class PartitionConsumerFactory {
    private final EventLoop loop;
    private final SubscriptionConfig config;
    private final DrainTimeouts drainTimeouts;
    private final SubscriptionDispatcher dispatcher;
    private final PartitionEventNotifier notifier;
    private final FetchServices fetchServices;
    private final SubscriptionMemory memory;
    private final PartitionConsumerRegistry registry;
    private final RateLimitedLogger logger;

    PartitionConsumerFactory(
            EventLoop loop,
            SubscriptionConfig config,
            DrainTimeouts drainTimeouts,
            SubscriptionDispatcher dispatcher,
            PartitionEventNotifier notifier,
            FetchServices fetchServices,
            SubscriptionMemory memory,
            PartitionConsumerRegistry registry) {
        this.loop = loop;
        this.config = config;
        this.drainTimeouts = drainTimeouts;
        this.dispatcher = dispatcher;
        this.notifier = notifier;
        this.fetchServices = fetchServices;
        this.memory = memory;
        this.registry = registry;
        this.logger = new RateLimitedLogger(GroupConsumer.class, loop);
    }

    /** @param group supplies the current state of the lease's group */
    PartitionConsumer createConsumer(
            PartitionLease lease, PartitionDispatchConfig dispatchConfig, Supplier<GroupState> group) {
        // The user's listener knows only the partitions of the subscribed stream, not that of the dead-letter stream.
        PartitionConsumer.EventSink events =
                dispatchConfig.redrive() ? (_, continuation) -> continuation.run() : notifier::dispatchEvent;
        var consumer = new PartitionConsumer(
                loop,
                lease,
                dispatchConfig,
                group,
                drainTimeouts,
                memory,
                events,
                listener ->
                        dispatcher.openPartition(dispatchConfig, memory.getFetchBudget()::addBufferedBytes, listener),
                partitionDispatcher -> createFetcher(lease.getPartition(), partitionDispatcher, group, events),
                () -> registry.remove(lease));
        registry.add(consumer);
        return consumer;
    }

    private PartitionFetcher createFetcher(
            PartitionId partition,
            PartitionDispatcher partitionDispatcher,
            Supplier<GroupState> group,
            PartitionConsumer.EventSink events) {
        var sink = new GroupFetchSink(
                partitionDispatcher,
                () -> group.get().limit(),
                memory::getMaxReadBytes,
                (firstOffset, lastOffset) -> reportGap(partition, firstOffset, lastOffset, events));
        return fetchServices.createFetcher(partition, sink, memory.getFetchBudget());
    }

    private void reportGap(
            PartitionId partition, long firstOffset, long lastOffset, PartitionConsumer.EventSink events) {
        logger.warn(
                "missed",
                "{} missed offsets {} to {} of {}, which were trimmed or lost",
                config,
                firstOffset,
                lastOffset,
                partition);
        events.dispatchEvent(listener -> listener.missed(partition.index(), firstOffset, lastOffset), () -> {});
    }
}
