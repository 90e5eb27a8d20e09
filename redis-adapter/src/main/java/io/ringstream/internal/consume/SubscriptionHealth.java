package io.ringstream.internal.consume;

import io.ringstream.ClientHealth;
import io.ringstream.RecordId;
import io.ringstream.Stall;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.dispatch.DeadLetterQueue;
import io.ringstream.internal.dispatch.SubscriptionDispatcher;
import io.ringstream.internal.lease.LeaseTiming;
import io.ringstream.internal.lease.PartitionLease;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.StreamState;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Assembles one subscription's health, and logs its first problem at intervals. */
final class SubscriptionHealth {
    /** Longer than a client takes to learn of a stream that has just been created. */
    private static final long MISSING_STREAM_TIMEOUT_MILLIS = 3000;

    private static final long LOG_INTERVAL_MILLIS = 5000;

    private final EventLoop loop;
    private final SubscriptionConfig config;
    private final ClusterStateStore stateStore;
    private final SubscriptionDispatcher dispatcher;
    private final GroupJoiner joiner;
    private final PartitionConsumerRegistry partitions;
    private final ProgressWatchdog watchdog;
    private final RateLimitedLogger logger;
    private long streamLastSeenMillis;

    SubscriptionHealth(
            EventLoop loop,
            SubscriptionConfig config,
            ClusterStateStore stateStore,
            SubscriptionDispatcher dispatcher,
            GroupJoiner joiner,
            PartitionConsumerRegistry partitions,
            ProgressWatchdog watchdog) {
        this.loop = loop;
        this.config = config;
        this.stateStore = stateStore;
        this.dispatcher = dispatcher;
        this.joiner = joiner;
        this.partitions = partitions;
        this.watchdog = watchdog;
        this.logger = new RateLimitedLogger(GroupConsumer.class, loop);
        this.streamLastSeenMillis = loop.nowMillis();
    }

    void onTick(long tick) {
        if (stateStore.getState().streams().containsKey(config.stream())) {
            streamLastSeenMillis = loop.nowMillis();
        }
        if (LeaseTiming.isDue(tick, ProgressWatchdog.CHECK_INTERVAL_MILLIS)) {
            watchdog.checkPartitions(partitions.listConsumers());
        }
        if (LeaseTiming.isDue(tick, LOG_INTERVAL_MILLIS)) {
            streamProblems().findFirst().ifPresent(problem -> logger.warn("waits", "{} waits: {}", config, problem));
        }
    }

    ClientHealth.Subscriber createHealth() {
        List<PartitionConsumer> consumers = joiner.streamLeases()
                .map(partitions::findConsumer)
                .filter(Objects::nonNull)
                .toList();
        List<Integer> partitionIndexes = consumers.stream()
                .map(consumer -> consumer.getLease().getPartition())
                .filter(partition -> partition.stream().equals(config.stream()))
                .map(PartitionId::index)
                .toList();
        List<Stall> stalls = consumers.stream()
                .flatMap(consumer -> consumer.getDispatcher().listStalls().stream())
                .toList();
        return new ClientHealth.Subscriber(
                config.stream(),
                config.group(),
                dispatcher.isPaused(),
                partitionIndexes,
                stalls,
                streamProblems().toList());
    }

    /** Creates the health of a subscription whose event loop does not run. May be called from any thread. */
    ClientHealth.Subscriber createDownHealth(String problem) {
        return new ClientHealth.Subscriber(
                config.stream(), config.group(), dispatcher.isPaused(), List.of(), List.of(), List.of(problem));
    }

    private Stream<String> streamProblems() {
        String joinProblem =
                isStreamMissing() ? "the stream does not exist; check its name, or create it" : joiner.getJoinProblem();
        return Stream.of(
                        Stream.ofNullable(joinProblem),
                        joiner.streamLeases().map(this::findPartitionProblem).filter(Objects::nonNull),
                        Stream.ofNullable(dispatcher.findExecutorProblem()))
                .flatMap(problems -> problems);
    }

    /** Returns the most specific reason why a partition makes no progress in this subscription, or null. */
    private @Nullable String findPartitionProblem(PartitionLease lease) {
        String problem = lease.getFailureProblem();
        PartitionConsumer consumer = partitions.findConsumer(lease);
        if (problem == null && consumer != null) {
            problem = findConsumerProblem(consumer);
        }
        return problem != null ? problem : lease.getAvailabilityProblem(ProgressWatchdog.STALL_TIMEOUT_MILLIS);
    }

    private @Nullable String findConsumerProblem(PartitionConsumer consumer) {
        RecordId blockingRecord = consumer.findRecordBlockingRevocation();
        if (blockingRecord != null) {
            return consumer.getLease().getPartition() + " cannot be released until the handler returns from record "
                    + blockingRecord;
        }
        String stall = watchdog.getProblem(consumer);
        return stall != null ? stall : consumer.getFetchProblem();
    }

    /** A group's dead-letter stream does not count as missing, because its first record creates it. */
    private boolean isStreamMissing() {
        Map<String, StreamState> streams = stateStore.getState().streams();
        return loop.nowMillis() - streamLastSeenMillis >= MISSING_STREAM_TIMEOUT_MILLIS
                && !streams.containsKey(config.stream())
                && streams.values().stream().noneMatch(this::sendsDeadLettersToSubscribedStream);
    }

    private boolean sendsDeadLettersToSubscribedStream(StreamState stream) {
        return stream.groups().keySet().stream()
                .anyMatch(group -> config.stream().equals(DeadLetterQueue.getStreamName(stream.name(), group)));
    }
}
