package io.ringstream.internal.maintenance;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.admin.RepairCapacity;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.fetch.ReadTarget;
import io.ringstream.internal.fetch.ReplicaReader;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.ReplicationTask;
import io.ringstream.internal.rpc.CopyEntriesRpc;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.FetchLimiter;
import io.ringstream.internal.transport.StreamEntry;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Creates one replica of a replication task: it copies pages from wherever the replica ends, and then verifies the replica. */
final class SegmentCopier {
    private static final int MAX_PAGE_BYTES = 1 << 20;
    private static final int MAX_PAGE_ENTRIES = 1024;

    /** The throttle, about 64 MB/s. */
    private static final int MAX_BYTES_PER_MILLI = 64 << 10;

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeClient nodeClient;
    private final FetchLimiter fetchLimiter;
    private final Supplier<ReplicaReader> readerFactory;
    private final CopyEntriesRpc copyRpc;

    SegmentCopier(
            EventLoop loop,
            ClusterStateStore stateStore,
            NodeClient nodeClient,
            FetchLimiter fetchLimiter,
            Supplier<ReplicaReader> readerFactory) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.nodeClient = nodeClient;
        this.fetchLimiter = fetchLimiter;
        this.readerFactory = readerFactory;
        this.copyRpc = new CopyEntriesRpc(nodeClient);
    }

    /**
     * Copies the range of {@code task}, which {@code state} lists, to the node {@code targetNodeId}.
     *
     * @return fails with {@link Reason#CONFLICT} if the replica is incomplete after the last page, and with
     *     {@link Reason#NODE_FULL} if the node lacks the memory
     */
    CompletableFuture<Void> copyToNode(
            ClusterState state,
            PartitionId partitionId,
            ReplicationTask task,
            int targetNodeId,
            RepairAttempt attempt) {
        var operation = new CopyOperation(state, partitionId, task, state.getNode(targetNodeId), attempt);
        return Futures.repeatWhileTrue(loop, operation::copyNextPage).thenCompose(_ -> operation.verifyReplica());
    }

    private final class CopyOperation {
        private final ClusterState state;
        private final PartitionId partitionId;
        private final ReplicationTask task;
        private final NodeState target;
        private final RepairAttempt attempt;
        private final ReplicaReader reader = readerFactory.get();

        /** As of the target's last reply. The first reply may skip ahead, if an earlier attempt has copied a part. */
        private Position replicaEnd = Position.START;

        CopyOperation(
                ClusterState state,
                PartitionId partitionId,
                ReplicationTask task,
                NodeState target,
                RepairAttempt attempt) {
            this.state = state;
            this.partitionId = partitionId;
            this.task = task;
            this.target = target;
            this.attempt = attempt;
        }

        /** Completes with true if more pages follow. */
        CompletableFuture<Boolean> copyNextPage() {
            // The source may be trimmed up to the newest log start at any time, so each page uses the newest state.
            ClusterState current = stateStore.getState();
            if (!current.hasPartition(partitionId)
                    || !task.equals(current.getPartition(partitionId).replicationTask())) {
                throw new RingstreamException(
                        Reason.UNREACHABLE, "the replication task of " + partitionId + " was canceled");
            }
            ReadTarget source =
                    reader.selectTarget(current, partitionId, replicaEnd.max(task.start()), attempt.number());
            int maxBytes = Math.min(MAX_PAGE_BYTES, fetchLimiter.getLimitBytes(target.address()));
            return reader.readPage(source, MAX_PAGE_ENTRIES, maxBytes)
                    .thenCompose(page -> requireCapacity(page).thenCompose(_ -> writePage(page, current.version())));
        }

        CompletableFuture<Void> verifyReplica() {
            var replica = new Replica(target.id(), task.replicaId(), /* unverified= */ true);
            return new ReplicaStatusReader(nodeClient, state)
                    .readStatus(partitionId, replica, /* withLeases= */ false)
                    .thenAccept(status -> {
                        if (!status.reaches(task.end())) {
                            throw new RingstreamException(
                                    Reason.CONFLICT,
                                    "the new replica of " + partitionId + " on " + target.address()
                                            + " lacks records that were copied to it");
                        }
                    });
        }

        /** Producers and other agents write to the target too, so its memory is checked before each page. */
        private CompletableFuture<Void> requireCapacity(EntryPage page) {
            RepairCapacity capacity = attempt.capacity();
            if (capacity.isKnownUnlimited(target)) {
                return Futures.completedVoid();
            }
            return nodeClient.checkNode(target).thenAccept(nodeInfo -> {
                capacity.updateNodeInfo(nodeInfo);
                long bytes = page.entries().stream()
                        .mapToLong(StreamEntry::countPayloadBytes)
                        .sum();
                if (!capacity.canContinueTask(state.getPartition(partitionId), target.id(), bytes)) {
                    throw new RingstreamException(
                            Reason.NODE_FULL,
                            "a new replica of " + partitionId + " would use memory that " + target.address()
                                    + " reserves for writes");
                }
            });
        }

        private CompletableFuture<Boolean> writePage(EntryPage page, long stateVersion) {
            long bytes = page.estimateHeapBytes();
            CompletableFuture<Void> throttle =
                    bytes < MAX_BYTES_PER_MILLI ? Futures.completedVoid() : loop.sleep(bytes / MAX_BYTES_PER_MILLI);
            return fetchLimiter
                    .submit(
                            target.address(),
                            (int) bytes,
                            () -> copyRpc.replicateEntries(
                                    target, partitionId, task.replicaId(), stateVersion, replicaEnd, page.entries()))
                    .thenCombine(throttle, (response, _) -> onResponse(response));
        }

        private boolean onResponse(CopyEntriesRpc.Response response) {
            replicaEnd = switch (response) {
                case CopyEntriesRpc.Accepted(Position end) -> end;
                case CopyEntriesRpc.Fenced() -> {
                    stateStore.scheduleRefresh();
                    throw new RingstreamException(
                            Reason.UNREACHABLE, target.address() + " has seen a newer cluster state");
                }
            };
            return task.end().isAfter(replicaEnd);
        }
    }
}
