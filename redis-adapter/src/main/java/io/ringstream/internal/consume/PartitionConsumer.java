package io.ringstream.internal.consume;

import io.ringstream.Delivery;
import io.ringstream.PartitionListener;
import io.ringstream.RecordId;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.dispatch.PartitionDispatchConfig;
import io.ringstream.internal.dispatch.PartitionDispatcher;
import io.ringstream.internal.dispatch.PreparedCommit;
import io.ringstream.internal.fetch.PartitionFetcher;
import io.ringstream.internal.lease.PartitionLease;
import io.ringstream.internal.lease.PartitionWorker;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.Position;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Fetches and dispatches one partition's records during one ownership of its lease, and calls the user's listener around that. */
final class PartitionConsumer implements PartitionWorker {
    /** For at least this long, an owner that follows a crash may be about to crash on the same record. */
    private static final long CRASH_DETECTION_WINDOW_MILLIS = 10_000;

    /** How long the listener is still waited for after the drain timeout. */
    private static final long LISTENER_TIMEOUT_MILLIS = 500;

    /** Delivers a partition event to the user's listener. */
    @FunctionalInterface
    interface EventSink {
        /** Delivers {@code event}, and runs {@code continuation} on the event loop once the listener has returned. */
        void dispatchEvent(Consumer<PartitionListener> event, Runnable continuation);
    }

    /** A consumer passes through these in order. It can skip ACTIVE, and can be closed in any state. */
    private enum State {
        /** Records are prefetched while the listener's {@code assigned} runs. */
        ASSIGNING,
        ACTIVE,
        /** No record starts, and the active ones are waited for. */
        DRAINING,
        /** The listener's {@code revoked} or {@code lost} runs. */
        NOTIFYING,
        /** The lease is being released. */
        STOPPED,
        CLOSED
    }

    private final EventLoop loop;
    private final PartitionLease lease;
    private final PartitionDispatchConfig config;
    private final Supplier<GroupState> group;
    private final DrainTimeouts drainTimeouts;
    private final SubscriptionMemory memory;
    private final EventSink events;
    private final PartitionDispatcher dispatcher;
    private final PartitionFetcher fetcher;
    private final Runnable closeListener;
    private final long startMillis;

    private State state = State.ASSIGNING;
    private boolean leaseLost;
    private boolean inCrashDetectionWindow;
    private long leaseDeadlineMillis;
    private long drainStartMillis;
    private long drainDeadlineMillis = Long.MAX_VALUE;

    PartitionConsumer(
            EventLoop loop,
            PartitionLease lease,
            PartitionDispatchConfig config,
            Supplier<GroupState> group,
            DrainTimeouts drainTimeouts,
            SubscriptionMemory memory,
            EventSink events,
            Function<PartitionDispatcher.Listener, PartitionDispatcher> dispatcherFactory,
            Function<PartitionDispatcher, PartitionFetcher> fetcherFactory,
            Runnable closeListener) {
        this.loop = loop;
        this.lease = lease;
        this.config = config;
        this.group = group;
        this.drainTimeouts = drainTimeouts;
        this.memory = memory;
        this.events = events;
        this.closeListener = closeListener;
        this.startMillis = loop.nowMillis();
        this.inCrashDetectionWindow = config.crashCount() > 0;
        this.dispatcher = dispatcherFactory.apply(new DispatchListener());
        this.fetcher = fetcherFactory.apply(dispatcher);
    }

    PartitionLease getLease() {
        return lease;
    }

    PartitionDispatcher getDispatcher() {
        return dispatcher;
    }

    Position getReadLimit() {
        return group.get().limit();
    }

    @Nullable
    String getFetchProblem() {
        return fetcher.getFailureMessage();
    }

    boolean isWaitingForListener() {
        return state == State.ASSIGNING || state == State.NOTIFYING;
    }

    /** Returns the record that has blocked the partition's revocation for longer than the close timeout, or null. */
    @Nullable
    RecordId findRecordBlockingRevocation() {
        if (state != State.DRAINING || loop.nowMillis() - drainStartMillis < drainTimeouts.closeTimeoutMillis()) {
            return null;
        }
        return dispatcher.listRunningRecords().stream()
                .findFirst()
                .map(Delivery::id)
                .orElse(null);
    }

    /** Call it after a change to the cluster state or to a node's health. */
    void onClusterChange() {
        if (config.startPosition().generation() < group.get().generation()) {
            lease.revoke(StopReason.GROUP_RESET);
        } else {
            fetcher.onClusterChange();
        }
    }

    /** Ends the ownership if fetched records no longer exist in {@code after}. The next owner starts from what the nodes have. */
    void checkFetchPosition(ClusterState before, ClusterState after) {
        if (after.requiresRewind(dispatcher::getFetchPosition, lease.getPartition(), before)) {
            lease.markLost("the partition has lost records that were already fetched");
        }
    }

    @Override
    public void start() {
        fetcher.fetchIfNeeded();
        notifyListener(listener -> listener.assigned(config.partition(), config.fencingToken()), () -> {
            if (state == State.ASSIGNING) {
                state = State.ACTIVE;
                onLeaseRenewed(leaseDeadlineMillis);
            }
        });
    }

    @Override
    public void onTick() {
        if (inCrashDetectionWindow && hasCrashDetectionWindowEnded()) {
            inCrashDetectionWindow = false;
            dispatcher.endIsolation();
        }
        if (state == State.NOTIFYING && loop.nowMillis() - LISTENER_TIMEOUT_MILLIS >= drainDeadlineMillis) {
            finishNotifying();
        } else {
            finishDrainingIfPossible();
        }
    }

    @Override
    public void onLeaseRenewed(long deadlineMillis) {
        leaseDeadlineMillis = deadlineMillis;
        if (state != State.ASSIGNING) {
            dispatcher.extendLease(deadlineMillis, memory.getInFlightLimitBytesPerPartition());
        }
    }

    @Override
    public void stop(StopReason reason) {
        if (reason == StopReason.LEASE_LOST) {
            leaseLost = true;
            dispatcher.markLeaseLost();
        }
        long timeoutMillis = drainTimeouts.getTimeoutMillis(reason);
        if (timeoutMillis != DrainTimeouts.UNLIMITED) {
            drainDeadlineMillis = Math.min(drainDeadlineMillis, loop.nowMillis() + timeoutMillis);
        }
        if (state == State.ASSIGNING || state == State.ACTIVE) {
            state = State.DRAINING;
            drainStartMillis = loop.nowMillis();
            dispatcher.drain();
            fetcher.close();
        }
        finishDrainingIfPossible();
    }

    @Override
    public void freezeProgress() {
        dispatcher.markInconsistent();
    }

    @Override
    public void close() {
        state = State.CLOSED;
        closeListener.run();
        dispatcher.close();
        fetcher.close();
    }

    @Override
    public CommittedPosition getProgress() {
        return dispatcher.getProgress();
    }

    @Override
    public Commit prepareCommit() {
        PreparedCommit commit = dispatcher.prepareCommit();
        return new Commit(commit.getPosition(), commit.getEncodedPosition(), () -> dispatcher.confirmCommit(commit));
    }

    @Override
    public boolean isCommitRequired() {
        return dispatcher.isCommitRequired();
    }

    @Override
    public boolean isIsolating() {
        return dispatcher.isIsolating();
    }

    @Override
    public boolean isInCrashDetectionWindow() {
        return inCrashDetectionWindow;
    }

    /** The window lasts while the first record runs, because exhausting the heap or hanging can take any time to end a process. */
    private boolean hasCrashDetectionWindowEnded() {
        return dispatcher.isIdle()
                || (loop.nowMillis() - startMillis >= CRASH_DETECTION_WINDOW_MILLIS
                        && !dispatcher.isFirstRecordRunning());
    }

    private void finishDrainingIfPossible() {
        if (state != State.DRAINING || (loop.nowMillis() < drainDeadlineMillis && dispatcher.hasActiveRecords())) {
            return;
        }
        state = State.NOTIFYING;
        dispatcher.releaseIsolationPermit();
        int partition = config.partition();
        notifyListener(
                leaseLost ? listener -> listener.lost(partition) : listener -> listener.revoked(partition),
                this::finishNotifying);
    }

    private void finishNotifying() {
        if (state == State.NOTIFYING) {
            state = State.STOPPED;
            lease.onWorkerStopped();
        }
    }

    private void notifyListener(Consumer<PartitionListener> event, Runnable continuation) {
        events.dispatchEvent(event, () -> runUnlessClosed(continuation));
    }

    /** A closed consumer's lease may have a new worker, which a late callback must not affect. */
    private void runUnlessClosed(Runnable step) {
        if (state != State.CLOSED) {
            lease.runGuarded(step);
        }
    }

    private final class DispatchListener implements PartitionDispatcher.Listener {
        @Override
        public void onBufferChange() {
            runUnlessClosed(() -> {
                memory.getFetchBudget().resumeWaitingFetchers();
                fetcher.onSinkChange();
            });
        }

        @Override
        public void onDrained() {
            runUnlessClosed(PartitionConsumer.this::finishDrainingIfPossible);
        }

        @Override
        public void onCommitRequired() {
            runUnlessClosed(() -> {
                if (dispatcher.isCommitRequired()) {
                    lease.commitNow();
                }
            });
        }

        @Override
        public void onFailure(Throwable cause) {
            runUnlessClosed(() -> lease.onWorkerFailure(cause));
        }
    }
}
