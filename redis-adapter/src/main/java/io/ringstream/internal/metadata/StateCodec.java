package io.ringstream.internal.metadata;

import com.google.protobuf.InvalidProtocolBufferException;
import io.ringstream.Retention;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.proto.Storage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Converts the cluster state to and from the messages of storage.proto. */
public final class StateCodec {
    /** The storage format of new clusters. It covers the key layout, the entry formats, the state and the placement. */
    public static final int FORMAT_VERSION = 2;

    private StateCodec() {}

    /** Returns {@code state} as the nodes store it. */
    public static byte[] encode(ClusterState state) {
        return Storage.ClusterState.newBuilder()
                .setFormatVersion(state.formatVersion())
                .setId(state.id())
                .setGossipKey(state.gossipKey())
                .setVersion(state.version())
                .setEpoch(state.epoch())
                .addAllNodes(mapToList(state.nodes(), StateCodec::encodeNode))
                .addAllRemovedAddresses(state.removedAddresses())
                .addAllStreams(mapToList(state.streams().values(), StateCodec::encodeStream))
                .setNextId(state.nextId())
                .addAllTombstones(mapToList(state.tombstones(), StateCodec::encodeTombstone))
                .build()
                .toByteArray();
    }

    /**
     * Returns the state that a node stores as {@code bytes}.
     *
     * @throws RingstreamException with {@code CONFLICT} if {@code bytes} is corrupt or in an unsupported format
     */
    public static ClusterState decode(byte[] bytes) {
        Storage.ClusterState message;
        try {
            message = Storage.ClusterState.parseFrom(bytes);
        } catch (InvalidProtocolBufferException e) {
            throw new RingstreamException(Reason.CONFLICT, "the stored cluster state is corrupt: " + e.getMessage(), e);
        }
        if (message.getFormatVersion() < 1 || message.getFormatVersion() > FORMAT_VERSION) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    "the cluster is stored in format " + message.getFormatVersion()
                            + ", and this Ringstream reads formats 1 to " + FORMAT_VERSION + "; upgrade it");
        }
        Map<String, StreamState> streams = new LinkedHashMap<>();
        message.getStreamsList().forEach(stream -> streams.put(stream.getName(), decodeStream(stream)));
        return new ClusterState(
                message.getId(),
                message.getFormatVersion(),
                message.getGossipKey(),
                message.getVersion(),
                message.getEpoch(),
                mapToList(message.getNodesList(), StateCodec::decodeNode),
                List.copyOf(message.getRemovedAddressesList()),
                streams,
                message.getNextId(),
                mapToList(message.getTombstonesList(), StateCodec::decodeTombstone));
    }

    static Storage.Position encodePosition(Position position) {
        return Storage.Position.newBuilder()
                .setMillis(position.millis())
                .setOffset(position.offset())
                .build();
    }

    static Position decodePosition(Storage.Position message) {
        return new Position(message.getMillis(), message.getOffset());
    }

    private static Storage.Node encodeNode(NodeState node) {
        return Storage.Node.newBuilder()
                .setId(node.id())
                .setAddress(node.address())
                .setIncarnation(node.incarnation())
                .setUp(node.up())
                .setDraining(node.draining())
                .setWeight(node.weight())
                .setZone(node.zone())
                .build();
    }

    private static NodeState decodeNode(Storage.Node message) {
        return new NodeState(
                message.getId(),
                message.getAddress(),
                message.getIncarnation(),
                message.getUp(),
                message.getDraining(),
                message.getWeight(),
                message.getZone());
    }

    private static Storage.Stream encodeStream(StreamState stream) {
        return Storage.Stream.newBuilder()
                .setId(stream.id())
                .setName(stream.name())
                .setReplicationFactor(stream.options().copies())
                .setFormat(
                        Storage.Stream.Format.valueOf(stream.options().format().name()))
                .addAllPartitions(mapToList(stream.partitions(), StateCodec::encodePartition))
                .addAllGroups(mapToList(stream.groups().values(), StateCodec::encodeGroup))
                .setRetention(encodeRetention(stream.retention()))
                .build();
    }

    private static StreamState decodeStream(Storage.Stream message) {
        var options = new StreamOptions(
                message.getPartitionsCount(),
                message.getReplicationFactor(),
                Format.valueOf(message.getFormat().name()));
        Map<String, GroupState> groups = new LinkedHashMap<>();
        message.getGroupsList().forEach(group -> groups.put(group.getName(), decodeGroup(group)));
        return new StreamState(
                message.getId(),
                message.getName(),
                options,
                mapToList(message.getPartitionsList(), StateCodec::decodePartition),
                groups,
                decodeRetention(message.getRetention()));
    }

    private static Storage.StreamTombstone encodeTombstone(StreamTombstone tombstone) {
        return Storage.StreamTombstone.newBuilder()
                .setId(tombstone.id())
                .setName(tombstone.name())
                .setPartitionCount(tombstone.partitionCount())
                .build();
    }

    private static StreamTombstone decodeTombstone(Storage.StreamTombstone message) {
        return new StreamTombstone(message.getId(), message.getName(), message.getPartitionCount());
    }

    private static Storage.Partition encodePartition(Partition partition) {
        Segment active = partition.activeSegment();
        var message = Storage.Partition.newBuilder()
                .setActiveSegment(Storage.Segment.newBuilder()
                        .setId(active.id())
                        .setBase(encodePosition(active.base()))
                        .addAllChain(mapToList(active.chain(), StateCodec::encodeReplica))
                        .setSealing(active.sealing()));
        for (SealedSegment segment : partition.sealedSegments()) {
            message.addSealedSegments(Storage.SealedSegment.newBuilder()
                    .setBaseOffset(segment.baseOffset())
                    .setEnd(encodePosition(segment.end()))
                    .setBytes(segment.bytes())
                    .addAllReplicas(mapToList(segment.replicas(), StateCodec::encodeReplica)));
        }
        ReplicationTask task = partition.replicationTask();
        if (task != null) {
            message.setReplicationTask(Storage.ReplicationTask.newBuilder()
                    .setReplicaId(task.replicaId())
                    .setStart(encodePosition(task.start()))
                    .setEnd(encodePosition(task.end()))
                    .addAllTargetNodeIds(task.targetNodeIds()));
        }
        if (!partition.logStart().equals(Position.START)) {
            message.setLogStart(encodePosition(partition.logStart()));
        }
        DataLossMarker dataLoss = partition.dataLoss();
        if (dataLoss != null) {
            message.setDataLoss(Storage.DataLossMarker.newBuilder()
                    .setVersion(dataLoss.version())
                    .setAfter(encodePosition(dataLoss.after()))
                    .setReplicaSurvived(dataLoss.replicaSurvived()));
        }
        return message.build();
    }

    private static Partition decodePartition(Storage.Partition message) {
        Storage.Segment active = message.getActiveSegment();
        Storage.ReplicationTask task = message.getReplicationTask();
        Storage.DataLossMarker dataLoss = message.getDataLoss();
        return new Partition(
                mapToList(
                        message.getSealedSegmentsList(),
                        segment -> new SealedSegment(
                                segment.getBaseOffset(),
                                decodePosition(segment.getEnd()),
                                segment.getBytes(),
                                mapToList(segment.getReplicasList(), StateCodec::decodeReplica))),
                new Segment(
                        active.getId(),
                        decodePosition(active.getBase()),
                        mapToList(active.getChainList(), StateCodec::decodeReplica),
                        active.getSealing()),
                message.hasReplicationTask()
                        ? new ReplicationTask(
                                task.getReplicaId(),
                                decodePosition(task.getStart()),
                                decodePosition(task.getEnd()),
                                List.copyOf(task.getTargetNodeIdsList()))
                        : null,
                message.hasDataLoss()
                        ? new DataLossMarker(
                                dataLoss.getVersion(),
                                decodePosition(dataLoss.getAfter()),
                                dataLoss.getReplicaSurvived())
                        : null,
                decodePosition(message.getLogStart()));
    }

    private static Storage.Group encodeGroup(GroupState group) {
        var message = Storage.Group.newBuilder()
                .setId(group.id())
                .setName(group.name())
                .setGeneration(group.generation())
                .addAllStartPositions(mapToList(group.startPositions(), CommittedPosition::toMessage));
        if (!group.limit().equals(Position.END)) {
            message.setLimit(encodePosition(group.limit()));
        }
        return message.build();
    }

    private static GroupState decodeGroup(Storage.Group message) {
        return new GroupState(
                message.getId(),
                message.getName(),
                message.getGeneration(),
                mapToList(message.getStartPositionsList(), CommittedPosition::fromMessage),
                message.hasLimit() ? decodePosition(message.getLimit()) : Position.END);
    }

    private static Storage.Retention encodeRetention(Retention retention) {
        return Storage.Retention.newBuilder()
                .setMaxAgeMillis(retention.maxAge().toMillis())
                .setMaxRecords(retention.maxRecords())
                .setMaxBytes(retention.maxBytes())
                .setUntilHandled(retention.untilHandled())
                .setDropsUnhandled(retention.dropsUnhandled())
                .build();
    }

    private static Retention decodeRetention(Storage.Retention message) {
        return new Retention(
                Duration.ofMillis(message.getMaxAgeMillis()),
                message.getMaxRecords(),
                message.getMaxBytes(),
                message.getUntilHandled(),
                message.getDropsUnhandled());
    }

    private static Storage.Replica encodeReplica(Replica replica) {
        return Storage.Replica.newBuilder()
                .setNodeId(replica.nodeId())
                .setId(replica.id())
                .setUnverified(replica.unverified())
                .build();
    }

    private static Replica decodeReplica(Storage.Replica message) {
        return new Replica(message.getNodeId(), message.getId(), message.getUnverified());
    }

    /** Avoids a stream pipeline, because it runs several times for each partition on every state change. */
    private static <T, R> List<R> mapToList(Collection<T> items, Function<T, R> mapper) {
        List<R> results = new ArrayList<>(items.size());
        for (T item : items) {
            results.add(mapper.apply(item));
        }
        return Collections.unmodifiableList(results);
    }
}
