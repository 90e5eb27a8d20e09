package io.ringstream.internal.fetch;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads pages of a partition from its replicas. Any incarnation of a node may serve a sealed segment, up to its
 * end, but only the listed incarnation may serve the active segment. Every reply is bounded in bytes on the server; see {@link ReadPlanner}.
 *
 * <p>A reader caches size index points of the replica that it read last, so each sequence of reads should use its own
 * reader. Confined to the event loop.
 */
public final class ReplicaReader {
    /** Enough to halve the node's reply limit down to its minimum. */
    private static final int MAX_RETRIES = 10;

    private static final long RETRY_BACKOFF_STEP_MILLIS = 10;

    private final EventLoop loop;
    private final ReplicaSelector selector;
    private final BiFunction<ReadTarget, Boolean, ReadPlanner> plannerFactory;
    private final NodeClient nodeClient;
    private final ClusterStateStore stateStore;
    private @Nullable ReadPlanner planner;

    /** {@code plannerFactory} takes a replica, and whether the reads are in reverse order. */
    ReplicaReader(
            EventLoop loop,
            ReplicaSelector selector,
            BiFunction<ReadTarget, Boolean, ReadPlanner> plannerFactory,
            NodeClient nodeClient,
            ClusterStateStore stateStore) {
        this.loop = loop;
        this.selector = selector;
        this.plannerFactory = plannerFactory;
        this.nodeClient = nodeClient;
        this.stateStore = stateStore;
    }

    /**
     * Looks up a partition that must exist.
     *
     * @param state the state in which to look up the partition
     * @param id the partition's id
     * @return the partition
     * @throws RingstreamException with {@code NOT_FOUND} if the stream was deleted
     */
    public static Partition requirePartition(ClusterState state, PartitionId id) {
        if (!state.hasPartition(id)) {
            throw new RingstreamException(Reason.NOT_FOUND, "stream '" + id.stream() + "' was deleted");
        }
        return state.getPartition(id);
    }

    /**
     * Selects the replica that has the first stored records after a position.
     *
     * @param state the state that lists the replicas
     * @param id the partition to read
     * @param after the position after which to read
     * @param attempt the number of failed attempts, which rotates among the replicas of a sealed segment
     * @return the replica, with the part of its segment that follows {@code after}
     * @throws RingstreamException if the stream was deleted, or no replica is reachable
     */
    public ReadTarget selectTarget(ClusterState state, PartitionId id, Position after, int attempt) {
        return selector.selectForwardTarget(state, id, after, attempt);
    }

    /**
     * Reads the first entries of a range, up to the end of a batch if the limits allow that.
     *
     * @param target the replica and the range
     * @param maxEntries the limit of entries
     * @param maxBytes the limit of heap memory, which the last entry may exceed
     * @return a page that is empty only at the end of the active segment; fails if the range's first records are missing
     */
    public CompletableFuture<EntryPage> readPage(ReadTarget target, int maxEntries, int maxBytes) {
        var pageBuilder = new PageBuilder(target, maxEntries, maxBytes);
        return Futures.repeatWhileTrue(loop, pageBuilder::readNextPart).thenApply(_ -> pageBuilder.build());
    }

    /**
     * Reads the first entries of a range without checking that they directly follow its start, for a caller that starts from
     * a time and not from a record.
     *
     * @param target the replica and the range
     * @param maxEntries the limit of entries
     * @param maxBytes the limit of heap memory, which the last entry may exceed
     * @return a page that is empty only at the end of the active segment, and that can end inside a batch
     */
    public CompletableFuture<EntryPage> scanForward(ReadTarget target, int maxEntries, int maxBytes) {
        return planWithRetries(new ReadRequest(target, false, maxEntries, maxBytes), 0)
                .thenCompose(ReadPlan::execute);
    }

    /** Like {@link #scanForward}, but reads the last entries of the range, newest first. */
    CompletableFuture<EntryPage> scanBackward(ReadTarget target, int maxEntries, int maxBytes) {
        return planWithRetries(new ReadRequest(target, true, maxEntries, maxBytes), 0)
                .thenCompose(ReadPlan::execute);
    }

    /** Plans a read of the range's first entries. The page can end inside a batch, and the read fails if records are missing. */
    CompletableFuture<ReadPlan> planRead(ReadTarget target, int maxEntries, int maxBytes) {
        return planWithRetries(new ReadRequest(target, false, maxEntries, maxBytes), 0)
                .thenApply(plan -> plan.mapResult(result -> result.thenApply(page -> requireNoGap(target, page))));
    }

    /** Returns the planner of forward reads of {@code target}, which must also learn of the entries that a long poll reads. */
    ReadPlanner getForwardPlanner(ReadTarget target) {
        return getPlanner(target, false);
    }

    /** Schedules a refresh of the state, because the usual cause is a move or trim that this client has not yet seen. */
    RingstreamException reportMissingRecords(ReadTarget target) {
        stateStore.scheduleRefresh();
        return new RingstreamException(
                Reason.UNREACHABLE,
                target.node().address() + " lacks the records of " + target.partition() + " after "
                        + target.after().toRecordId(target.partition().index()));
    }

    private ReadPlanner getPlanner(ReadTarget target, boolean reverse) {
        if (planner == null || !planner.canPlan(target, reverse)) {
            planner = plannerFactory.apply(target, reverse);
        }
        return planner;
    }

    private CompletableFuture<ReadPlan> planWithRetries(ReadRequest request, int retryCount) {
        CompletableFuture<ReadPlan> planned = getPlanner(request.target(), request.reverse())
                .planRead(request)
                .thenApply(plan -> plan.mapResult(result -> retryFailedRead(request, retryCount, result)));
        return Futures.recover(planned, failure -> planRetry(request, retryCount, failure));
    }

    private CompletableFuture<EntryPage> retryFailedRead(
            ReadRequest request, int retryCount, CompletableFuture<EntryPage> result) {
        return Futures.recover(
                result.thenApply(page -> requireEntries(request.target(), page)),
                failure -> planRetry(request, retryCount, failure).thenCompose(ReadPlan::execute));
    }

    /** Only a closed connection is retried. It has lowered the node's reply limit, so the new plan is smaller. */
    private CompletableFuture<ReadPlan> planRetry(ReadRequest request, int retryCount, RingstreamException failure) {
        ReadFailures.reportFailure(nodeClient, request.target().node(), failure);
        if (!ReadFailures.isConnectionClosed(failure)) {
            return failedFuture(failure);
        }
        if (retryCount == MAX_RETRIES) {
            return failedFuture(new RingstreamException(
                    Reason.UNREACHABLE,
                    request.getAddress() + " closed the connection during " + (MAX_RETRIES + 1) + " reads of "
                            + request.target().partition()
                            + ", each smaller than the last; its client-output-buffer-limit"
                            + " and maxmemory-clients, and any proxy, must allow a reply with the largest record",
                    failure));
        }
        return loop.sleep(retryCount * RETRY_BACKOFF_STEP_MILLIS)
                .thenCompose(_ -> planWithRetries(request, retryCount + 1));
    }

    private EntryPage requireEntries(ReadTarget target, EntryPage page) {
        if (page.entries().isEmpty() && !target.isUnbounded()) {
            throw reportMissingRecords(target);
        }
        return page;
    }

    private EntryPage requireNoGap(ReadTarget target, EntryPage page) {
        if (!page.entries().isEmpty() && !target.isContiguousWith(page.entries().getFirst())) {
            throw reportMissingRecords(target);
        }
        return page;
    }

    /** Concatenates consecutive reads until one of them contains the end of a batch, or a limit is reached. */
    private final class PageBuilder {
        private final int maxEntries;
        private final List<StreamEntry> entries = new ArrayList<>();
        private ReadTarget remainingRange;
        private long remainingBytes;
        private boolean truncated;

        PageBuilder(ReadTarget target, int maxEntries, int maxBytes) {
            this.maxEntries = maxEntries;
            this.remainingRange = target;
            this.remainingBytes = maxBytes;
        }

        /** The result is true if another read is needed. */
        CompletableFuture<Boolean> readNextPart() {
            return planRead(remainingRange, maxEntries - entries.size(), (int) remainingBytes)
                    .thenCompose(ReadPlan::execute)
                    .thenApply(this::addPart);
        }

        EntryPage build() {
            return new EntryPage(entries, truncated);
        }

        private boolean addPart(EntryPage part) {
            truncated = part.truncated();
            if (part.entries().isEmpty()) {
                return false;
            }
            entries.addAll(part.entries());
            remainingBytes -= part.estimateHeapBytes();
            remainingRange = remainingRange.startingAfter(part.getLastId());
            // Only the last entry of a batch has a header.
            return entries.size() < maxEntries
                    && remainingBytes > 0
                    && remainingRange.upTo().isAfter(remainingRange.after())
                    && part.entries().stream()
                            .allMatch(entry -> remainingRange.format().readHeader(entry) == null);
        }
    }
}
