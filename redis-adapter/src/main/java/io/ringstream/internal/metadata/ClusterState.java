package io.ringstream.internal.metadata;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's metadata: the one value that the agents agree on through Paxos.
 *
 * @param id the cluster's random id
 * @param formatVersion the storage format, which only an upgrade raises
 * @param gossipKey the secret that authenticates and encrypts gossip
 * @param version increases with every change
 * @param epoch increases with every change to {@code nodes}
 * @param nodes the view, whose nodes are also the Paxos acceptors
 * @param removedAddresses the addresses of removed nodes, which only an explicit request adds again
 * @param streams the streams by name, in order of creation
 * @param nextId the next unused id for a node, a stream or a group
 * @param tombstones the deleted streams whose keys may still exist on a node
 */
public record ClusterState(
        String id,
        int formatVersion,
        ByteString gossipKey,
        long version,
        long epoch,
        List<NodeState> nodes,
        List<String> removedAddresses,
        Map<String, StreamState> streams,
        int nextId,
        List<StreamTombstone> tombstones) {

    /** Returns the node with the id {@code nodeId}, or null if the view has none. */
    public @Nullable NodeState findNode(int nodeId) {
        for (NodeState node : nodes) {
            if (node.id() == nodeId) {
                return node;
            }
        }
        return null;
    }

    /** Returns the node with the id {@code nodeId}, which must be in the view, as the node of every replica is. */
    public NodeState getNode(int nodeId) {
        return requireNonNull(findNode(nodeId));
    }

    /** Returns the node at {@code address}, or null if the view has none. */
    public @Nullable NodeState findNodeByAddress(String address) {
        return nodes.stream()
                .filter(node -> node.address().equals(address))
                .findFirst()
                .orElse(null);
    }

    /** Returns the nodes that are not evicted. */
    public List<NodeState> listUpNodes() {
        return nodes.stream().filter(NodeState::up).toList();
    }

    /** Returns the addresses of all nodes, including the evicted ones. */
    public List<String> listAddresses() {
        return nodes.stream().map(NodeState::address).toList();
    }

    /** Returns the size of a majority of {@code nodes}, including the evicted ones. */
    public int getQuorumSize() {
        return nodes.size() / 2 + 1;
    }

    /** Returns whether this is the cluster's first state, which lists its nodes before they have incarnations. */
    public boolean isInitial() {
        return nodes.getFirst().incarnation().isEmpty();
    }

    /** Returns the stream of {@code partitionId}, which must exist. */
    public StreamState getStream(PartitionId partitionId) {
        return requireNonNull(streams.get(partitionId.stream()));
    }

    /**
     * Returns the stream called {@code name}.
     *
     * @throws RingstreamException with {@code NOT_FOUND} if there is none
     */
    public StreamState requireStream(String name) {
        StreamState stream = streams.get(name);
        if (stream == null) {
            throw new RingstreamException(Reason.NOT_FOUND, "there is no stream '" + name + "'");
        }
        return stream;
    }

    /** Returns whether the stream of {@code partitionId} exists. A later stream with the same name does not count. */
    public boolean hasPartition(PartitionId partitionId) {
        StreamState stream = streams.get(partitionId.stream());
        return stream != null && stream.id() == partitionId.streamId();
    }

    /** Returns the partition {@code partitionId}, which must exist. */
    public Partition getPartition(PartitionId partitionId) {
        return getStream(partitionId).partitions().get(partitionId.index());
    }

    /** Returns a new map of all partitions, ordered by stream and index. */
    public Map<PartitionId, Partition> getPartitionsById() {
        Map<PartitionId, Partition> partitions = new LinkedHashMap<>();
        for (StreamState stream : streams.values()) {
            for (int index = 0; index < stream.partitions().size(); index++) {
                partitions.put(stream.getPartitionId(index), stream.partitions().get(index));
            }
        }
        return partitions;
    }

    /** Returns the number of partitions of all streams. */
    public int countPartitions() {
        return streams.values().stream()
                .mapToInt(stream -> stream.partitions().size())
                .sum();
    }

    /** Returns the nodes of the active segment of {@code partitionId}, head first. */
    public List<NodeState> getChain(PartitionId partitionId) {
        List<NodeState> chain = new ArrayList<>();
        getPartition(partitionId).activeSegment().chain().forEach(replica -> chain.add(getNode(replica.nodeId())));
        return chain;
    }

    /**
     * Returns the first node of the chain of {@code partitionId}, which assigns offsets and grants leases.
     *
     * @throws java.util.NoSuchElementException if all nodes of the chain were force-removed; the segment is then sealing
     */
    public NodeState getHead(PartitionId partitionId) {
        return getNode(
                getPartition(partitionId).activeSegment().chain().getFirst().nodeId());
    }

    /**
     * Returns the last node of the chain of {@code partitionId}, which serves reads.
     *
     * @throws java.util.NoSuchElementException if all nodes of the chain were force-removed; the segment is then sealing
     */
    public NodeState getTail(PartitionId partitionId) {
        return getNode(
                getPartition(partitionId).activeSegment().chain().getLast().nodeId());
    }

    /** Returns the replication factor of {@code partitionId}, limited to the number of nodes that are not draining. */
    public int getEffectiveReplicationFactor(PartitionId partitionId) {
        return (int) Math.min(
                getStream(partitionId).options().copies(),
                nodes.stream().filter(node -> !node.draining()).count());
    }

    /**
     * Returns whether a reader would skip new records unless it rewinds to the base of the active segment. Records that
     * follow a data loss can have lower ids than the lost ones, if those got their time from a clock that was ahead.
     *
     * @param readPosition supplies the position that the reader has reached; called only after a data loss
     * @param partitionId the partition that is read
     * @param previousState the state under which the reader reached that position
     */
    public boolean requiresRewind(
            Supplier<Position> readPosition, PartitionId partitionId, ClusterState previousState) {
        if (!hasPartition(partitionId) || !previousState.hasPartition(partitionId)) {
            return false;
        }
        Partition partition = getPartition(partitionId);
        Segment segment = partition.activeSegment();
        Segment previousSegment = previousState.getPartition(partitionId).activeSegment();
        return partition.dataLoss() != null
                && segment.id() != previousSegment.id()
                && readPosition.get().isAfter(segment.base());
    }

    /** Returns this state with {@code stream} added, or in place of the stream with the same name. */
    public ClusterState withStream(StreamState stream) {
        Map<String, StreamState> updated = new LinkedHashMap<>(streams);
        updated.put(stream.name(), stream);
        return withStreams(updated, tombstones);
    }

    /** Returns this state with another {@code formatVersion}. */
    public ClusterState withFormatVersion(int formatVersion) {
        return new ClusterState(
                id, formatVersion, gossipKey, version, epoch, nodes, removedAddresses, streams, nextId, tombstones);
    }

    /** Returns this state with another {@code version}. */
    public ClusterState withVersion(long version) {
        return new ClusterState(
                id, formatVersion, gossipKey, version, epoch, nodes, removedAddresses, streams, nextId, tombstones);
    }

    /** Returns this state with each partition replaced by the result of {@code mapper}. */
    public ClusterState mapPartitions(BiFunction<PartitionId, Partition, Partition> mapper) {
        Map<String, StreamState> updated = new LinkedHashMap<>();
        streams.forEach((name, stream) -> updated.put(name, stream.mapPartitions(mapper)));
        return withStreams(updated, tombstones);
    }

    ClusterState withStreams(Map<String, StreamState> streams, List<StreamTombstone> tombstones) {
        return new ClusterState(
                id, formatVersion, gossipKey, version, epoch, nodes, removedAddresses, streams, nextId, tombstones);
    }

    ClusterState withNextEpoch(List<NodeState> nodes, List<String> removedAddresses) {
        return new ClusterState(
                id, formatVersion, gossipKey, version, epoch + 1, nodes, removedAddresses, streams, nextId, tombstones);
    }

    ClusterState incrementNextId() {
        return new ClusterState(
                id, formatVersion, gossipKey, version, epoch, nodes, removedAddresses, streams, nextId + 1, tombstones);
    }

    /** Omits {@code gossipKey}, which is a secret. */
    @Override
    public String toString() {
        return "cluster " + id + " at version " + version + ", epoch " + epoch;
    }

    /** Returns whether the nodes are on the shards of a Redis Cluster. Either all nodes are, or none. */
    public boolean isOnRedisCluster() {
        return nodes.getFirst().isShard();
    }
}
