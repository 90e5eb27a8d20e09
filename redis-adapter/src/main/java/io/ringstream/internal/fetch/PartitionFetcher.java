package io.ringstream.internal.fetch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Delivers one partition's entries to a {@link FetchSink}, in order: with range reads while it lags, and through the
 * {@link NodeLongPoller} of the tail replica's node once it has caught up. Confined to the event loop.
 */
public final class PartitionFetcher {
    private static final int MAX_ENTRIES_PER_READ = 256;
    private static final long BACKOFF_STEP_MILLIS = 25;
    private static final long MAX_BACKOFF_MILLIS = 100;

    /** The states of a fetcher, which starts as {@link #PAUSED}. */
    public enum State {
        /** No read is in flight, and the fetcher waits for capacity, for a higher read limit, or for its first call. */
        PAUSED,

        /** A range read is in flight. The fetcher can remain registered with the long poller meanwhile. */
        FETCHING,

        /** The fetcher has caught up, and the long poller delivers new entries. */
        LONG_POLLING,

        /** A read has failed, and the retry is scheduled. */
        BACKING_OFF,

        /** The fetcher delivers nothing more. */
        CLOSED;

        private boolean canTransitionTo(State next) {
            return switch (this) {
                case PAUSED -> next == FETCHING || next == LONG_POLLING || next == CLOSED;
                case FETCHING -> next != FETCHING;
                case LONG_POLLING -> next == FETCHING || next == PAUSED || next == CLOSED;
                case BACKING_OFF -> next == PAUSED || next == CLOSED;
                case CLOSED -> false;
            };
        }
    }

    private record PlannedRead(ReadTarget target, ReadPlan plan) {}

    private final PartitionId id;
    private final FetchSink sink;
    private final FetchBudget budget;
    private final EventLoop loop;
    private final Supplier<ClusterState> stateSupplier;
    private final ReplicaSelector selector;
    private final ReplicaReader reader;
    private final ReadLimitResolver limitResolver;
    private final Function<NodeState, NodeLongPoller> longPollers;

    /** One instance, so that the budget queues this fetcher at most once. */
    private final Runnable budgetWaiter = this::fetchIfNeeded;

    private State state = State.PAUSED;

    /** The replica and position that are registered with the long poller: always in LONG_POLLING, optionally in FETCHING. */
    private @Nullable ReadTarget polledTarget;

    /**
     * The newest entry of the polled replica that was reported since the last read started, or {@link Position#END} after a
     * truncated page. A range read is needed while this is after {@code polledTarget.after()}.
     */
    private Position knownEnd = Position.START;

    private int consecutiveFailureCount;
    private @Nullable String failureMessage;

    /** The highest offset that was reported as a gap, so that no gap is reported twice. */
    private long lastGapOffset;

    PartitionFetcher(
            PartitionId id,
            FetchSink sink,
            FetchBudget budget,
            EventLoop loop,
            Supplier<ClusterState> stateSupplier,
            ReplicaSelector selector,
            ReplicaReader reader,
            ReadLimitResolver limitResolver,
            Function<NodeState, NodeLongPoller> longPollers) {
        this.id = id;
        this.sink = sink;
        this.budget = budget;
        this.loop = loop;
        this.stateSupplier = stateSupplier;
        this.selector = selector;
        this.reader = reader;
        this.limitResolver = limitResolver;
        this.longPollers = longPollers;
    }

    /** {@return the current state} */
    public State getState() {
        return state;
    }

    /** {@return the message of the last failure if at least two consecutive reads have failed, and otherwise null} */
    public @Nullable String getFailureMessage() {
        return failureMessage;
    }

    /** Starts a range read if entries may be waiting and both the sink and the budget have capacity. */
    public void fetchIfNeeded() {
        boolean readIsNeeded = switch (state) {
            case PAUSED -> true;
            case LONG_POLLING -> knownEnd.isAfter(getPolledTarget().after());
            case FETCHING, BACKING_OFF, CLOSED -> false;
        };
        if (!readIsNeeded) {
            return;
        }
        if (hasCapacity()) {
            startRead();
        } else {
            stopLongPolling();
        }
    }

    /** Must be called after a change of the cluster state or of a node's health, either of which can replace the replica. */
    public void onClusterChange() {
        if (polledTarget != null && !selector.canLongPoll(stateSupplier.get(), polledTarget)) {
            stopLongPolling();
        }
        fetchIfNeeded();
    }

    /** Must be called after the sink has gained capacity, or has moved its fetch position back. */
    public void onSinkChange() {
        if (polledTarget != null && !sink.getFetchPosition().equals(polledTarget.after())) {
            stopLongPolling();
        }
        fetchIfNeeded();
    }

    /** Stops all deliveries to the sink. The result of a read in flight is discarded. */
    public void close() {
        if (state != State.CLOSED) {
            stopLongPolling();
            transitionTo(State.CLOSED);
        }
    }

    /** Returns the replica and position to long-poll. The fetcher must be registered with a long poller. */
    ReadTarget getPolledTarget() {
        return requireNonNull(polledTarget);
    }

    ReadPlanner getPolledPlanner() {
        return reader.getForwardPlanner(getPolledTarget());
    }

    boolean isPolling(ReadTarget replica) {
        return polledTarget != null && polledTarget.isSameReplica(replica);
    }

    /**
     * Receives entries from the long poller, for a replica of which {@link #isPolling} is true. The page can start before or
     * after the fetch position. A range read fetches what cannot be delivered now, of the page and up to {@code reportedEnd}.
     */
    void onLongPollResult(EntryPage page, Position reportedEnd) {
        ReadTarget target = getPolledTarget();
        knownEnd = knownEnd.max(page.entries().isEmpty() ? reportedEnd : reportedEnd.max(page.getLastId()));
        EntryPage newPage = skipEntriesThrough(page, target.after());
        if (state == State.LONG_POLLING
                && !newPage.entries().isEmpty()
                && target.isContiguousWith(newPage.entries().getFirst())
                && hasCapacity()) {
            getPolledPlanner().recordPage(target.after(), newPage);
            deliverPage(target, newPage);
        }
        fetchIfNeeded();
    }

    /** Falls back to range reads, which select another replica or report the failure. */
    void onLongPollFailure() {
        stopLongPolling();
        fetchIfNeeded();
    }

    private boolean hasCapacity() {
        return sink.hasCapacity() && budget.checkCapacity(budgetWaiter);
    }

    private void startRead() {
        Position after = sink.getFetchPosition();
        Position readLimit = sink.getReadLimit();
        Position readEnd = limitResolver.findReadEnd(readLimit, after);
        if (readEnd == null) {
            runReadStep(0, () -> limitResolver.resolveLimit(readLimit), _ -> {
                clearFailure();
                fetchIfNeeded();
            });
        } else if (readEnd.isAfter(after)) {
            knownEnd = Position.START;
            runReadStep(ReadPlanner.MAX_PLANNING_BYTES, () -> planRead(after, readEnd), this::executeRead);
        } else {
            stopLongPolling();
            sink.addEntries(after, List.of(), after, true);
        }
    }

    private CompletableFuture<PlannedRead> planRead(Position after, Position readEnd) {
        ReadTarget target = selectTarget(after, readEnd);
        if (target.after().isAfter(after)) {
            skipMissingRecords(after, target.after());
        }
        CompletableFuture<ReadPlan> planned = readEnd.isAfter(target.after())
                ? reader.planRead(target, MAX_ENTRIES_PER_READ, sink.getMaxReadBytes())
                : completedFuture(ReadPlan.completed(EntryPage.EMPTY));
        return planned.thenApply(plan -> new PlannedRead(target, plan));
    }

    /**
     * After a data loss, {@code after} can be the position of a lost record, whose offset the active segment reuses. The read
     * then starts at that segment's base, because {@link #onLongPollResult} detects missed entries only by their offsets.
     */
    private ReadTarget selectTarget(Position after, Position readEnd) {
        ClusterState clusterState = stateSupplier.get();
        ReadTarget target = selector.selectForwardTarget(clusterState, id, after, consecutiveFailureCount)
                .limitedTo(readEnd);
        Position base = clusterState.getPartition(id).activeSegment().base();
        boolean startsAtLostRecord = target.isUnbounded()
                && base.isAfter(target.after())
                && base.offset() < target.after().offset();
        return startsAtLostRecord ? target.startingAfter(base) : target;
    }

    private void executeRead(PlannedRead read) {
        runReadStep(read.plan().memoryBytes(), read.plan()::execute, page -> {
            clearFailure();
            deliverPage(read.target(), page);
            fetchIfNeeded();
        });
    }

    /** Runs {@code step} in FETCHING, with {@code reservedBytes} of the budget. If those are denied, the fetcher pauses. */
    private <T> void runReadStep(int reservedBytes, Supplier<CompletableFuture<T>> step, Consumer<T> nextStep) {
        if (reservedBytes > 0 && !budget.tryReserve(reservedBytes, budgetWaiter)) {
            stopLongPolling();
            return;
        }
        transitionTo(State.FETCHING);
        Futures.addCallbacks(
                Futures.invokeSafely(step),
                result -> {
                    // Released first: otherwise the reservation could deny the capacity to long-poll after every read.
                    budget.release(reservedBytes);
                    if (state != State.CLOSED) {
                        transitionTo(polledTarget != null ? State.LONG_POLLING : State.PAUSED);
                        nextStep.accept(result);
                    }
                },
                failure -> {
                    budget.release(reservedBytes);
                    if (state != State.CLOSED) {
                        startBackoff(failure);
                    }
                });
    }

    private void startBackoff(RingstreamException failure) {
        stopLongPolling();
        transitionTo(State.BACKING_OFF);
        consecutiveFailureCount++;
        failureMessage = consecutiveFailureCount > 1 ? failure.getMessage() : null;
        loop.schedule(Math.min(consecutiveFailureCount * BACKOFF_STEP_MILLIS, MAX_BACKOFF_MILLIS), this::endBackoff);
    }

    private void endBackoff() {
        if (state == State.BACKING_OFF) {
            transitionTo(State.PAUSED);
            fetchIfNeeded();
        }
    }

    private void clearFailure() {
        consecutiveFailureCount = 0;
        failureMessage = null;
    }

    /** Advances the sink over {@code (after, upTo]}, whose records were trimmed or lost. */
    private void skipMissingRecords(Position after, Position upTo) {
        long firstOffset = Math.max(after.offset(), lastGapOffset) + 1;
        if (firstOffset <= upTo.offset()) {
            if (!sink.isPositionCurrent()) {
                throw new RingstreamException(Reason.UNREACHABLE, id + " waits for its lease to be renewed");
            }
            lastGapOffset = upTo.offset();
            sink.onGap(firstOffset, upTo.offset());
        }
        sink.addEntries(after, List.of(), upTo, false);
    }

    private void deliverPage(ReadTarget target, EntryPage page) {
        Position upTo = page.entries().isEmpty() ? target.after() : page.getLastId();
        boolean caughtUp = target.isUnbounded() && !page.truncated();
        boolean accepted = sink.addEntries(target.after(), page.entries(), upTo, caughtUp);
        if (!target.isUnbounded() || !isPolling(target)) {
            stopLongPolling();
        }
        // A fetcher stays registered while it reads a large append, because registering again would delay the next
        // append.
        if (accepted && state != State.CLOSED && (caughtUp || polledTarget != null) && hasCapacity()) {
            knownEnd = caughtUp ? knownEnd : Position.END;
            startLongPolling(target.startingAfter(upTo));
        } else {
            stopLongPolling();
        }
    }

    /** If the fetcher is already registered, {@code target} is a later position of the same replica. */
    private void startLongPolling(ReadTarget target) {
        boolean isRegistered = polledTarget != null;
        polledTarget = target;
        if (!isRegistered) {
            transitionTo(State.LONG_POLLING);
            longPollers.apply(target.node()).register(this, target.key());
            // The cluster state can have changed while the read was in flight.
            loop.execute(this::onClusterChange);
        }
    }

    private void stopLongPolling() {
        if (polledTarget != null) {
            longPollers.apply(polledTarget.node()).unregister(this, polledTarget.key());
            polledTarget = null;
            knownEnd = Position.START;
            if (state == State.LONG_POLLING) {
                transitionTo(State.PAUSED);
            }
        }
    }

    private void transitionTo(State next) {
        if (!state.canTransitionTo(next)) {
            throw new IllegalStateException("the fetcher of " + id + " cannot change from " + state + " to " + next);
        }
        state = next;
    }

    private static EntryPage skipEntriesThrough(EntryPage page, Position position) {
        List<StreamEntry> entries = page.entries();
        int skippedCount = 0;
        while (skippedCount < entries.size() && !entries.get(skippedCount).id().isAfter(position)) {
            skippedCount++;
        }
        return skippedCount == 0
                ? page
                : new EntryPage(entries.subList(skippedCount, entries.size()), page.truncated());
    }
}
