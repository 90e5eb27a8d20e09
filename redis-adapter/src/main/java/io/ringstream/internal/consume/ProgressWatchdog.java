package io.ringstream.internal.consume;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.ringstream.RecordId;
import io.ringstream.internal.concurrent.FailureLog;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.dispatch.PartitionEventNotifier;
import io.ringstream.internal.dispatch.SubscriptionDispatcher;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the partitions of one subscription that have lag and make no progress, and names the reason. It only samples, so it adds
 * no cost per record, and it counts time in checks, so a pause of the process is not a stall. The lag of a partition without
 * fetched records is read from its tail node, because the fetcher may be what is stuck.
 */
final class ProgressWatchdog {
    static final long CHECK_INTERVAL_MILLIS = 1000;

    /** The timeout for the client's own work. User code gets the subscription's close timeout, if that is longer. */
    static final long STALL_TIMEOUT_MILLIS = 10_000;

    private static final int CHECKS_PER_END_POSITION_READ = 5;

    /** What the whole subscription has done since the previous check. */
    private record Activity(
            boolean userCodeProgressed,
            boolean listenerProgressed,
            boolean fetchBufferFull,
            @Nullable RecordId longestRunning) {}

    private final FailureLog failureLog;
    private final ClusterStateStore stateStore;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final SubscriptionDispatcher dispatcher;
    private final PartitionEventNotifier notifier;
    private final SubscriptionMemory memory;
    private final boolean pull;
    private final long userTimeoutMillis;
    private final Map<PartitionConsumer, String> problems = new HashMap<>();

    private Map<PartitionConsumer, PartitionStallTimers> timersByConsumer = Map.of();
    private long checkCount;
    private long failureCount;
    private long finishedAttemptCount;
    private long listenerCallCount;

    ProgressWatchdog(
            FailureLog failureLog,
            ClusterStateStore stateStore,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            SubscriptionDispatcher dispatcher,
            PartitionEventNotifier notifier,
            SubscriptionMemory memory,
            DrainTimeouts drainTimeouts) {
        this.failureLog = failureLog;
        this.stateStore = stateStore;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.dispatcher = dispatcher;
        this.notifier = notifier;
        this.memory = memory;
        this.pull = drainTimeouts.pull();
        this.userTimeoutMillis = Math.max(STALL_TIMEOUT_MILLIS, drainTimeouts.closeTimeoutMillis());
        this.failureCount = failureLog.getFailureCount();
    }

    /** Returns what the last check found for this partition, or null. */
    @Nullable
    String getProblem(PartitionConsumer consumer) {
        return dispatcher.isPaused() ? null : problems.get(consumer);
    }

    /** Call it every {@link #CHECK_INTERVAL_MILLIS}. */
    void checkPartitions(List<PartitionConsumer> consumers) {
        long previousFailureCount = failureCount;
        failureCount = failureLog.getFailureCount();
        Map<PartitionConsumer, PartitionStallTimers> previous = timersByConsumer;
        timersByConsumer = new LinkedHashMap<>();
        problems.clear();
        if (dispatcher.isPaused()) {
            return;
        }
        for (PartitionConsumer consumer : consumers) {
            PartitionStallTimers timers = requireNonNullElseGet(
                    previous.get(consumer), () -> new PartitionStallTimers(consumer, previousFailureCount));
            timersByConsumer.put(consumer, timers);
            timers.sample(stateStore.getState(), CHECK_INTERVAL_MILLIS);
        }
        Activity activity = sampleActivity();
        timersByConsumer.values().forEach(timers -> checkPartition(timers, activity));
        if (++checkCount % CHECKS_PER_END_POSITION_READ == 0) {
            readEndPositions();
        }
    }

    private void checkPartition(PartitionStallTimers timers, Activity activity) {
        if (isWaitingForOtherPartitions(timers, activity)) {
            timers.resetStalledMillis();
        }
        PartitionConsumer consumer = timers.getConsumer();
        String clientStall = findClientStall(timers, activity);
        String stall = clientStall != null ? clientStall : findUserStall(timers, activity);
        if (stall != null) {
            problems.put(consumer, consumer.getLease().getPartition() + " makes no progress: " + stall);
        }
        if (clientStall != null && failureCount > timers.getInitialFailureCount()) {
            // An internal failure that was attributed to no partition may have interrupted this one's fetch or commit.
            consumer.getLease().abort("an internal failure, since " + clientStall);
        }
    }

    private Activity sampleActivity() {
        long previousAttemptCount = finishedAttemptCount;
        long previousListenerCallCount = listenerCallCount;
        finishedAttemptCount = dispatcher.getFinishedAttemptCount();
        listenerCallCount = notifier.getReturnedCallCount();
        boolean listenerProgressed = listenerCallCount > previousListenerCallCount;
        return new Activity(
                finishedAttemptCount > previousAttemptCount || listenerProgressed,
                listenerProgressed,
                memory.isFetchBudgetNearlyExhausted()
                        && timersByConsumer.values().stream()
                                .anyMatch(timers -> timers.getDispatchSnapshot().hasRecords()),
                timersByConsumer.values().stream()
                        .filter(timers -> timers.getDispatchSnapshot().running() != null)
                        .max(Comparator.comparingLong(PartitionStallTimers::getRunningMillis))
                        .map(timers -> timers.getDispatchSnapshot().running())
                        .orElse(null));
    }

    /** Partitions share threads and memory, so one can wait for a long time while the subscription makes progress on others. */
    private static boolean isWaitingForOtherPartitions(PartitionStallTimers timers, Activity activity) {
        return timers.getConsumer().isWaitingForListener()
                ? activity.listenerProgressed()
                : activity.userCodeProgressed()
                        && (timers.getDispatchSnapshot().hasRecords() || activity.fetchBufferFull());
    }

    private @Nullable String findClientStall(PartitionStallTimers timers, Activity activity) {
        if (timers.getUncommittedMillis() >= STALL_TIMEOUT_MILLIS) {
            return "no commit has succeeded for " + formatSeconds(timers.getUncommittedMillis()) + ": "
                    + requireNonNullElse(timers.getCommitStatus().problem(), "the commit has not ended");
        }
        if (timers.getStalledMillis() < STALL_TIMEOUT_MILLIS || findUserCause(timers, activity) != null) {
            return null;
        }
        String duration = formatSeconds(timers.getStalledMillis());
        return timers.getDispatchSnapshot().hasRecords()
                ? "its fetched records have not been dispatched for " + duration + ", and the reason is unknown"
                : "no fetch has returned its records for " + duration + ": "
                        + requireNonNullElse(
                                timers.getConsumer().getFetchProblem(),
                                "the fetch has not ended, or was never started");
    }

    private @Nullable String findUserStall(PartitionStallTimers timers, Activity activity) {
        RecordId running = timers.getDispatchSnapshot().running();
        if (running != null && timers.getRunningMillis() >= userTimeoutMillis) {
            return describeRunning(running) + " for " + formatSeconds(timers.getRunningMillis());
        }
        return timers.getStalledMillis() >= userTimeoutMillis ? findUserCause(timers, activity) : null;
    }

    /** Returns the user code that a partition without a running record waits for, or null. */
    private @Nullable String findUserCause(PartitionStallTimers timers, Activity activity) {
        boolean waitingForListener = timers.getConsumer().isWaitingForListener();
        if (!waitingForListener && !timers.getDispatchSnapshot().hasRecords() && !activity.fetchBufferFull()) {
            return null;
        }
        RecordId longestRunning = activity.longestRunning();
        if (notifier.hasPendingCalls() && (waitingForListener || longestRunning == null)) {
            return longestRunning == null || pull
                    ? "the partition listener has not returned"
                    : "the partition listener has not returned, or waits because " + describeRunning(longestRunning);
        }
        boolean memoryExhausted = dispatcher.isMemoryExhausted();
        if (pull && !memoryExhausted) {
            return "the poller does not poll";
        }
        if (longestRunning != null) {
            return describeRunning(longestRunning);
        }
        if (memoryExhausted) {
            return "failing records of other partitions fill the subscription's memory";
        }
        return timers.getDispatchSnapshot().isolating()
                ? "after crashes this client runs one record at a time, and another subscription's has not finished"
                : null;
    }

    private String describeRunning(RecordId record) {
        return pull
                ? "the poller has not acknowledged record " + record
                : "the handler has not returned from record " + record;
    }

    /** The requests to one node share a call. */
    private void readEndPositions() {
        ClusterState state = stateStore.getState();
        var statusReader = new ReplicaStatusReader(nodeClient, state);
        timersByConsumer.forEach((consumer, timers) -> {
            PartitionId partition = consumer.getLease().getPartition();
            if (!timers.needsEndPosition() || !state.hasPartition(partition)) {
                return;
            }
            Segment segment = state.getPartition(partition).activeSegment();
            if (!segment.sealing()
                    && healthTracker.isUsable(state.getChain(partition).getLast())) {
                timers.updateEndPosition(statusReader
                        .readStatus(partition, segment.chain().getLast(), false)
                        .thenApply(tail -> tail.end().max(segment.base())));
            }
        });
    }

    private static String formatSeconds(long millis) {
        return millis / 1000 + " s";
    }
}
