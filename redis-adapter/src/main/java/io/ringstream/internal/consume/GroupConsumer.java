package io.ringstream.internal.consume;

import io.ringstream.ClientHealth;
import io.ringstream.Delivery;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.dispatch.SubscriptionDispatcher;
import io.ringstream.internal.lease.LeaseTiming;
import io.ringstream.internal.lease.PartitionLease;
import io.ringstream.internal.lease.PartitionWorker.StopReason;
import io.ringstream.internal.metadata.ClusterState;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One subscription, from its start to the release of its last lease. Public methods are thread-safe unless they say otherwise. */
public final class GroupConsumer {
    private static final Logger log = LoggerFactory.getLogger(GroupConsumer.class);

    /** How long a closing subscription with nothing left to commit keeps trying to release its leases. It outlasts a failover. */
    private static final long RELEASE_TIMEOUT_MILLIS =
            LeaseTiming.DURATION_MILLIS + LeaseTiming.RENEWAL_INTERVAL_MILLIS;

    private enum State {
        ACTIVE,
        /** It has left the group, and its leases are being released. */
        CLOSING,
        CLOSED
    }

    private final EventLoop loop;
    private final SubscriptionConfig config;
    private final String memberId;
    private final DrainTimeouts drainTimeouts;
    private final SubscriptionDirectory directory;
    private final SubscriptionDispatcher dispatcher;
    private final SubscriptionMemory memory;
    private final GroupJoiner joiner;
    private final PartitionConsumerRegistry partitions;
    private final SubscriptionHealth health;
    private final Consumer<GroupConsumer> closeListener;
    private final CompletableFuture<Void> closeFuture = new CompletableFuture<>();

    private State state = State.ACTIVE;
    private @Nullable RingstreamException closeCause;

    GroupConsumer(
            EventLoop loop,
            SubscriptionConfig config,
            String memberId,
            DrainTimeouts drainTimeouts,
            SubscriptionDirectory directory,
            SubscriptionDispatcher dispatcher,
            SubscriptionMemory memory,
            GroupJoiner joiner,
            PartitionConsumerRegistry partitions,
            SubscriptionHealth health,
            Consumer<GroupConsumer> closeListener) {
        this.loop = loop;
        this.config = config;
        this.memberId = memberId;
        this.drainTimeouts = drainTimeouts;
        this.directory = directory;
        this.dispatcher = dispatcher;
        this.memory = memory;
        this.joiner = joiner;
        this.partitions = partitions;
        this.health = health;
        this.closeListener = closeListener;
    }

    /**
     * Suspends or resumes dispatch. The subscription keeps its partitions.
     *
     * @param paused true if no record is to start
     */
    public void setPaused(boolean paused) {
        dispatcher.setPaused(paused);
    }

    /** Starts to close. No record starts after this returns, and the leases are then released on the event loop. */
    public void close() {
        dispatcher.stop();
        loop.execute(this::startClosing);
    }

    /** Returns a future that completes on the event loop once the subscription has closed, and fails if its group was deleted. */
    public CompletableFuture<Void> getCloseFuture() {
        return closeFuture;
    }

    /**
     * Waits for records, in a subscription without a handler.
     *
     * @param maxRecords the maximum size of the result
     * @param timeout how long to wait for the first record
     * @return the records; empty if {@code timeout} has elapsed
     * @throws RingstreamException if the subscription is closed
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public List<Delivery> poll(int maxRecords, Duration timeout) throws InterruptedException {
        return dispatcher.poll(maxRecords, timeout);
    }

    /**
     * Completes a polled record.
     *
     * @param record a result of {@link #poll}
     * @return false if it was completed already, or its partition's lease has ended
     * @throws IllegalArgumentException if {@code record} did not come from this subscription
     */
    public boolean acknowledge(Delivery record) {
        return dispatcher.acknowledge(record);
    }

    /** Returns the records that have been dispatched and not completed. Call it on the event loop. */
    public List<Delivery> listPendingRecords() {
        return joiner.streamLeases()
                .map(partitions::findConsumer)
                .filter(Objects::nonNull)
                .flatMap(consumer -> consumer.getDispatcher().listRunningRecords().stream())
                .toList();
    }

    /** Returns the subscription's health. Call it on the event loop. */
    public ClientHealth.Subscriber getHealth() {
        return health.createHealth();
    }

    /**
     * Creates the health of a subscription whose event loop does not run.
     *
     * @param problem why it does not
     * @return a health without partitions
     */
    public ClientHealth.Subscriber createDownHealth(String problem) {
        return health.createDownHealth(problem);
    }

    SubscriptionConfig getConfig() {
        return config;
    }

    void start() {
        directory.addMember(config, memberId);
        onClusterChange();
    }

    /** Stops dispatch and fails every poll, for a client whose event loop has died. */
    void terminate(RingstreamException cause) {
        dispatcher.stop(cause);
    }

    /** Runs a step that concerns the whole subscription, and releases all partitions if the step throws. */
    void runGuarded(Runnable step) {
        try {
            step.run();
        } catch (Throwable failure) {
            partitions.abortAll(failure);
        }
    }

    void onTick(long tick) {
        joiner.streamLeases().forEach(lease -> lease.onTick(tick));
        updateMemoryLimits();
        memory.getFetchBudget().resumeWaitingFetchers();
        health.onTick(tick);
    }

    /** Runs after a change to the cluster state or to a node's health. */
    void onClusterChange() {
        joiner.refreshGroups();
        partitions.listConsumers().forEach(consumer -> consumer.getLease().runGuarded(consumer::onClusterChange));
        if (state != State.ACTIVE) {
            return;
        }
        if (joiner.isGroupDeleted()) {
            log.warn("{} was deleted, so its subscription ends", config);
            closeCause = new RingstreamException(Reason.NOT_FOUND, config + " was deleted");
            dispatcher.stop(closeCause);
            close();
        } else if (!dispatcher.isStopped()) {
            joiner.joinGroups();
            assignPartitions();
        }
    }

    void checkFetchPositions(ClusterState before, ClusterState after) {
        partitions.listConsumers().forEach(consumer -> consumer.checkFetchPosition(before, after));
    }

    void assignPartitions() {
        if (state == State.ACTIVE) {
            joiner.assignPartitions(directory.listMemberIds(config));
            updateMemoryLimits();
        }
    }

    private void updateMemoryLimits() {
        memory.setPartitionCount(Math.toIntExact(joiner.streamLeases()
                .filter(lease -> lease.hasWorker() || lease.isAssigned())
                .count()));
        dispatcher.setMemoryLimit(memory.getInFlightLimitBytes());
    }

    private void startClosing() {
        if (state != State.ACTIVE) {
            return;
        }
        state = State.CLOSING;
        runGuarded(() -> directory.removeMember(config, memberId));
        Futures.runOnCompletion(joiner.leaveGroups(), this::finishClosing);
        long nowMillis = loop.nowMillis();
        scheduleReleaseTimeout(
                nowMillis + drainTimeouts.getTimeoutMillis(StopReason.CLOSE),
                nowMillis + drainTimeouts.closeTimeoutMillis());
    }

    /** Starts {@code RELEASE_TIMEOUT_MILLIS} once no record is active and all progress is committed, or those deadlines pass. */
    private void scheduleReleaseTimeout(long drainDeadlineMillis, long commitDeadlineMillis) {
        if (state == State.CLOSED) {
            return;
        }
        boolean draining = loop.nowMillis() < drainDeadlineMillis
                && partitions.listConsumers().stream()
                        .anyMatch(consumer -> consumer.getDispatcher().hasActiveRecords());
        boolean committing = loop.nowMillis() < commitDeadlineMillis
                && joiner.streamLeases().anyMatch(PartitionLease::hasUncommittedProgress);
        if (draining || committing) {
            loop.schedule(
                    LeaseTiming.TICK_MILLIS, () -> scheduleReleaseTimeout(drainDeadlineMillis, commitDeadlineMillis));
        } else {
            loop.schedule(RELEASE_TIMEOUT_MILLIS, this::finishClosing);
        }
    }

    private void finishClosing() {
        if (state == State.CLOSED) {
            return;
        }
        state = State.CLOSED;
        joiner.abandonLeases();
        dispatcher.close();
        closeListener.accept(this);
        if (closeCause == null) {
            closeFuture.complete(null);
        } else {
            closeFuture.completeExceptionally(closeCause);
        }
    }
}
