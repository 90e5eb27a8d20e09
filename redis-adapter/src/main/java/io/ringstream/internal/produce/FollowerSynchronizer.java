package io.ringstream.internal.produce;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.fetch.ReadTarget;
import io.ringstream.internal.fetch.ReplicaReader;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.record.BatchHeader;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.rpc.AppendResponse;
import io.ringstream.internal.rpc.BatchIdRpc;
import io.ringstream.internal.rpc.CopyEntriesRpc;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The steps of an append to a follower that ends before the batch or after it. Each first checks that the follower's log matches
 * the head's. Confined to the event loop.
 */
class FollowerSynchronizer {
    private static final int PAGE_BYTES = 1 << 20;
    private static final int PAGE_BATCHES = 16;

    private final ClusterStateStore stateStore;
    private final RedisKeys keys;
    private final Supplier<ReplicaReader> readerFactory;
    private final BatchIdRpc batchIdRpc;
    private final CopyEntriesRpc copyRpc;

    FollowerSynchronizer(
            ClusterStateStore stateStore,
            RedisKeys keys,
            Supplier<ReplicaReader> readerFactory,
            BatchIdRpc batchIdRpc,
            CopyEntriesRpc copyRpc) {
        this.stateStore = stateStore;
        this.keys = keys;
        this.readerFactory = readerFactory;
        this.batchIdRpc = batchIdRpc;
        this.copyRpc = copyRpc;
    }

    /** False if the replica has another batch at {@code position}, or none. One that retention has trimmed counts as a match. */
    CompletableFuture<Boolean> matchesLog(
            ClusterState state, PartitionId partition, Replica replica, Position position, long batchId) {
        if (!position.isAfter(state.getPartition(partition).logStart())) {
            return completedFuture(true);
        }
        return batchIdRpc
                .readBatchId(state, partition, replica, position)
                .thenCompose(storedId -> storedId.isPresent()
                        ? completedFuture(BatchHeader.mayBeSameBatch(storedId.getAsLong(), batchId))
                        : stateStore.refresh().thenApply(latest -> isTrimmed(latest, partition, replica, position)));
    }

    /**
     * Copies complete batches that a follower lacks from the head, up to {@code limit} at most.
     *
     * @param gap the follower's response, which says where it ends
     * @return false if the segment accepts no more writes: the follower is fenced, or the head has diverged from it
     */
    CompletableFuture<Boolean> fillGap(
            ClusterState state, PartitionId partition, NodeState follower, AppendResponse gap, Position limit) {
        Segment segment = state.getPartition(partition).activeSegment();
        Replica head = segment.chain().getFirst();
        EntryFormat format = EntryFormat.of(state.getStream(partition).options());
        var source = new ReadTarget(
                partition,
                format,
                state.getNode(head.nodeId()),
                keys.getReplicaKey(partition, segment.id()),
                /* isActive= */ true,
                gap.position().max(segment.base()),
                limit);
        return matchesLog(state, partition, head, gap.position(), gap.previousBatchId())
                .thenCompose(matches -> !matches
                        ? completedFuture(false)
                        : readCompleteBatches(source, new ArrayList<>()).thenCompose(entries -> {
                            long lastBatchId = requireNonNull(format.readHeader(entries.getLast()))
                                    .batchId();
                            return copyRpc.fillGap(
                                            follower, partition, segment.id(), gap.position(), entries, lastBatchId)
                                    .thenApply(CopyEntriesRpc.Accepted.class::isInstance);
                        }));
    }

    private static boolean isTrimmed(ClusterState state, PartitionId partition, Replica replica, Position position) {
        return state.hasPartition(partition)
                && state.getPartition(partition).activeSegment().id() == replica.id()
                && !position.isAfter(state.getPartition(partition).logStart());
    }

    /** Reads until {@code entries} has at least one complete batch, and drops the incomplete batch at its end. */
    private CompletableFuture<List<StreamEntry>> readCompleteBatches(ReadTarget source, List<StreamEntry> entries) {
        EntryFormat format = source.format();
        return readerFactory
                .get()
                .readPage(source, Math.max(PAGE_BATCHES, format.getMaxBatchEntries()), PAGE_BYTES)
                .thenCompose(page -> {
                    entries.addAll(page.entries());
                    for (int end = entries.size(); end > 0; end--) {
                        if (format.readHeader(entries.get(end - 1)) != null) {
                            return completedFuture(entries.subList(0, end));
                        }
                    }
                    return readCompleteBatches(source.startingAfter(page.getLastId()), entries);
                });
    }
}
