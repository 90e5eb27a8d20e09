package io.ringstream.internal.fetch;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.ReplicaStatus;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the end offsets of a stream's partitions, and its groups' committed positions. Confined to the event loop. */
public final class EndOffsetFetcher {
    /**
     * The offsets of one partition.
     *
     * @param logStart the position after which records are retained
     * @param end the last record that readers can see
     * @param storedRanges the offsets between the two that have records
     * @param bytesPerRecord the average size of a record
     * @param leases the leases by group id
     */
    public record PartitionOffsets(
            Position logStart,
            Position end,
            StoredRanges storedRanges,
            long bytesPerRecord,
            Map<Integer, Lease> leases) {
        /** {@return the number of stored records} */
        public long countRecords() {
            return storedRanges.countRecords();
        }

        /**
         * Computes a group's lag in this partition.
         *
         * @param group a group of the stream
         * @param partitionIndex the index of this partition
         * @return the number of stored records that the group has not finished
         */
        public long computeLag(GroupState group, int partitionIndex) {
            return storedRanges.computeLag(getCommittedPosition(group, partitionIndex));
        }

        /**
         * Finds the lease of the partition's current owner in a group.
         *
         * @param group a group of the stream
         * @param nowMillis the time by the clock of the chain's head
         * @return the group's lease if it has an owner and has not expired, and otherwise null
         */
        public @Nullable Lease findLiveLease(GroupState group, long nowMillis) {
            Lease lease = leases.get(group.id());
            return lease != null && lease.owned() && lease.expiryMillis() > nowMillis ? lease : null;
        }

        /**
         * Combines the position in a group's lease with the group's start position.
         *
         * @param group a group of the stream
         * @param partitionIndex the index of this partition
         * @return the position from which the group's next lease owner would continue
         */
        public CommittedPosition getCommittedPosition(GroupState group, int partitionIndex) {
            Lease lease = leases.get(group.id());
            return group.resolveCommittedPosition(
                    partitionIndex, lease == null ? CommittedPosition.NONE : lease.progress());
        }
    }

    /**
     * The offsets of several partitions of one stream.
     *
     * @param state the state under which the offsets were read
     * @param stream the stream in {@code state}
     * @param partitions the offsets, in the order in which the partitions were requested
     */
    public record StreamOffsets(ClusterState state, StreamState stream, List<PartitionOffsets> partitions) {}

    private final ClusterStateStore stateStore;
    private final ReplicaSelector selector;
    private final ReadRetrier retrier;
    private final Function<ClusterState, ReplicaStatusReader> statusReaderFactory;

    EndOffsetFetcher(
            ClusterStateStore stateStore,
            ReplicaSelector selector,
            ReadRetrier retrier,
            Function<ClusterState, ReplicaStatusReader> statusReaderFactory) {
        this.stateStore = stateStore;
        this.selector = selector;
        this.retrier = retrier;
        this.statusReaderFactory = statusReaderFactory;
    }

    /**
     * Reads the offsets of all partitions. It retries during a failover, and if a replica was moved during the read.
     *
     * @param streamName the stream
     * @return the offsets; fails with {@code NOT_FOUND} if the stream does not exist, or {@code UNREACHABLE} after the retries
     */
    public CompletableFuture<StreamOffsets> fetchStreamOffsets(String streamName) {
        return withStreamOffsets(streamName, CompletableFuture::completedFuture);
    }

    /**
     * Like {@link #fetchStreamOffsets}, with further reads that are also retried if a replica was moved meanwhile.
     *
     * @param streamName the stream
     * @param reads starts the further reads; it can run several times
     * @return the result of {@code reads}
     */
    public <T> CompletableFuture<T> withStreamOffsets(
            String streamName, Function<StreamOffsets, CompletableFuture<T>> reads) {
        return withStreamOffsets(streamName, StreamState::listPartitionIds, reads);
    }

    /**
     * Like {@link #withStreamOffsets(String, Function)}, for some of the partitions.
     *
     * @param streamName the stream
     * @param partitionSelector selects the partitions to read
     * @param reads starts the further reads; it can run several times
     * @return the result of {@code reads}
     */
    public <T> CompletableFuture<T> withStreamOffsets(
            String streamName,
            Function<StreamState, List<PartitionId>> partitionSelector,
            Function<StreamOffsets, CompletableFuture<T>> reads) {
        return retrier.retry(_ -> stateStore.refresh().thenCompose(state -> {
            StreamState stream = state.requireStream(streamName);
            List<PartitionId> ids = partitionSelector.apply(stream);
            return fetchOffsets(state, stream, ids)
                    .thenCompose(reads)
                    .thenCompose(result ->
                            verifyReplicasUnchanged(state, streamName, ids).thenApply(_ -> result));
        }));
    }

    /**
     * Reads one partition's offsets from the tail of its active segment, without a retry.
     *
     * @param statusReader a reader for {@code state}, which batches the requests for several partitions
     * @param state the state that lists the replicas
     * @param id the partition
     * @return the offsets; fails if the tail is unreachable or the segment is being sealed
     */
    public CompletableFuture<PartitionOffsets> fetchPartitionOffsets(
            ReplicaStatusReader statusReader, ClusterState state, PartitionId id) {
        Partition partition = state.getPartition(id);
        Segment activeSegment = partition.activeSegment();
        if (activeSegment.sealing()) {
            return failedFuture(selector.createUnreachableError(
                    "the end offset of " + id + " cannot be read", state, activeSegment.chain()));
        }
        Replica tail = ReplicaSelector.listReadableReplicas(partition, null).getFirst();
        return statusReader.readStatus(id, tail, true).thenApply(status -> computeOffsets(partition, status));
    }

    /**
     * Like {@link #fetchPartitionOffsets}, but with each group's oldest lease in the chain. A node that resumes after a pause
     * can accept a commit for a segment that was sealed without it. As the tail of a later segment, it would then report a
     * committed position that the next lease owner does not receive.
     *
     * @param statusReader a reader for {@code state}, which batches the requests for several partitions
     * @param state the state that lists the replicas
     * @param id the partition
     * @return the offsets, with only the leases that every replica has; fails if any replica is unreachable
     */
    public CompletableFuture<PartitionOffsets> fetchWithReplicatedLeases(
            ReplicaStatusReader statusReader, ClusterState state, PartitionId id) {
        List<Replica> chain = state.getPartition(id).activeSegment().chain();
        return fetchPartitionOffsets(statusReader, state, id)
                .thenCompose(tailOffsets -> Futures.collectAll(chain.subList(0, chain.size() - 1).stream()
                                .map(replica -> statusReader.readStatus(id, replica, true))
                                .toList())
                        .thenApply(statuses -> retainOldestLeases(tailOffsets, statuses)));
    }

    private CompletableFuture<StreamOffsets> fetchOffsets(
            ClusterState state, StreamState stream, List<PartitionId> ids) {
        ReplicaStatusReader statusReader = statusReaderFactory.apply(state);
        return Futures.collectAll(ids.stream()
                        .map(id -> fetchPartitionOffsets(statusReader, state, id))
                        .toList())
                .thenApply(partitions -> new StreamOffsets(state, stream, partitions));
    }

    /** A replica that the newest state no longer lists may have been deleted, and would have been read as empty. */
    private CompletableFuture<Void> verifyReplicasUnchanged(
            ClusterState readState, String streamName, List<PartitionId> ids) {
        return stateStore.refresh().thenAccept(newestState -> {
            if (!ids.stream().allMatch(id -> retainsReplicas(readState, newestState, id))) {
                throw new RingstreamException(
                        Reason.UNREACHABLE,
                        "the replicas of stream '" + streamName + "' moved during the read; try again");
            }
        });
    }

    private static boolean retainsReplicas(ClusterState oldState, ClusterState newState, PartitionId id) {
        if (!newState.hasPartition(id)) {
            return false;
        }
        Partition oldPartition = oldState.getPartition(id);
        Partition newPartition = newState.getPartition(id);
        return newPartition.activeSegment().id() == oldPartition.activeSegment().id()
                && newPartition.listReplicas().containsAll(oldPartition.listReplicas());
    }

    private static PartitionOffsets computeOffsets(Partition partition, ReplicaStatus tailStatus) {
        Position base = partition.activeSegment().base();
        Position end = tailStatus.end().max(base);
        // A segment's bytes include its trimmed records, so the record count must include them too.
        long appendedBytes = tailStatus.bytes();
        long appendedRecordCount = end.offset() - base.offset();
        for (SealedSegment segment : partition.sealedSegments()) {
            appendedBytes += segment.bytes();
            appendedRecordCount += segment.end().offset() - segment.baseOffset();
        }
        return new PartitionOffsets(
                partition.logStart(),
                end,
                new StoredRanges(partition, end),
                Math.round((double) appendedBytes / Math.max(1, appendedRecordCount)),
                tailStatus.leases());
    }

    private static PartitionOffsets retainOldestLeases(
            PartitionOffsets tailOffsets, List<ReplicaStatus> upstreamStatuses) {
        Map<Integer, Lease> oldestLeases = new HashMap<>(tailOffsets.leases());
        for (ReplicaStatus status : upstreamStatuses) {
            oldestLeases.keySet().retainAll(status.leases().keySet());
            status.leases()
                    .forEach((groupId, lease) ->
                            oldestLeases.computeIfPresent(groupId, (_, oldest) -> oldest.selectOlder(lease)));
        }
        return new PartitionOffsets(
                tailOffsets.logStart(),
                tailOffsets.end(),
                tailOffsets.storedRanges(),
                tailOffsets.bytesPerRecord(),
                oldestLeases);
    }
}
