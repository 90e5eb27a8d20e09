package io.ringstream.internal.restore;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.ringstream.internal.failover.SealDecision;
import io.ringstream.internal.maintenance.ReplicationPlanner;
import io.ringstream.internal.metadata.ChainPlacement;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.restore.BackupReader.StoredReplica;
import io.ringstream.internal.rpc.ReplicaStatus;
import io.ringstream.internal.rpc.RestoreRpc.Target;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/**
 * Computes the state of a restored cluster from the newest state in its backups. Every replica starts as unverified, and the rules
 * of repair's verification and of a seal decide which records exist. The result has no sealing segment, so it can be read before
 * an agent has run. An instance creates one plan.
 */
final class RestorePlanner {
    private static final int GOSSIP_KEY_BYTES = 32;

    /** As in a recovery round, a version is derived from the clock, so that it exceeds every fence and replica id in a backup. */
    private static final long VERSIONS_PER_MILLISECOND = 1000;

    private static final long MIN_VERSION_INCREMENT = 1_000_000;

    /** A backup can have keys of streams and groups whose state its node had not learned yet. Their ids must not be reused. */
    private static final int SKIPPED_ID_COUNT = 1024;

    /** Covers the difference between the restored servers' clocks and those that timed the original's records. */
    private static final long CLOCK_MARGIN_MILLIS = 1000;

    private final BackupSet backups;
    private final ClusterState source;
    private final Map<PartitionId, List<StoredReplica>> storedReplicas;
    private final long clockMillis;
    private final Map<String, Integer> nodeIdsByAddress = new HashMap<>();
    private final Map<Integer, Integer> originalNodeIdsByNodeId = new HashMap<>();
    private final List<String> warnings = new ArrayList<>();
    private int nextId;

    /** @param storedReplicas the result of {@link BackupReader#readPartitions} */
    RestorePlanner(BackupSet backups, Map<PartitionId, List<StoredReplica>> storedReplicas) {
        this.backups = backups;
        this.source = backups.states().stream().reduce(backups.getNewestState(), StreamTransitions::restoreTombstones);
        this.storedReplicas = storedReplicas;
        this.clockMillis = backups.targets().stream()
                .mapToLong(target -> target.info().clockMillis())
                .max()
                .orElseThrow();
        this.nextId = source.nextId() + SKIPPED_ID_COUNT;
    }

    /** @param random generates the cluster's id and gossip key */
    RestorePlan createPlan(RandomGenerator random) {
        List<NodeState> nodes = createNodes();
        int groupCount = source.streams().values().stream()
                .mapToInt(stream -> stream.groups().size())
                .sum();
        byte[] gossipKey = new byte[GOSSIP_KEY_BYTES];
        random.nextBytes(gossipKey);
        var view = new ClusterState(
                HexFormat.of().toHexDigits(random.nextLong()),
                selectFormatVersion(nodes),
                ByteString.copyFrom(gossipKey),
                Math.max(VERSIONS_PER_MILLISECOND * clockMillis, source.version() + MIN_VERSION_INCREMENT),
                source.epoch() + 1,
                nodes,
                List.of(),
                source.streams(),
                nextId + groupCount,
                source.tombstones());
        var placement = new ChainPlacement(view);
        ClusterState state = view.mapPartitions((id, partition) -> restorePartition(view, placement, id, partition));
        var groupRestorer = new GroupRestorer(storedReplicas, () -> nextId++, warnings::add);
        for (StreamState stream : state.streams().values()) {
            state = state.withStream(groupRestorer.restoreGroups(stream));
        }
        return new RestorePlan(state, backups, source.id(), false, List.copyOf(warnings));
    }

    /** Of several slots on one server, all but the first drain, so those of the newest state's nodes come first. */
    private List<NodeState> createNodes() {
        List<NodeState> nodes = new ArrayList<>();
        for (Target target : backups.targets().stream()
                .sorted(Comparator.comparing(this::isFormerNode))
                .toList()) {
            NodeState original = backups.findOriginalNode(target.info());
            boolean isServerShared = nodes.stream()
                    .anyMatch(other -> other.getRunId().equals(target.info().runId()));
            var node = new NodeState(
                    nextId++,
                    target.getAddress(),
                    target.newIncarnation(),
                    /* up= */ true,
                    /* draining= */ isServerShared,
                    original == null ? 1 : original.weight(),
                    original == null ? "" : original.zone());
            nodes.add(node);
            nodeIdsByAddress.put(node.address(), node.id());
            if (original != null) {
                originalNodeIdsByNodeId.put(node.id(), original.id());
            }
            if (source.findNodeByAddress(node.address()) != null) {
                warnings.add(node.address() + " is also the address of an original node; if it is that node after a"
                        + " restart, the original cluster loses it");
            }
        }
        return List.copyOf(nodes);
    }

    private boolean isFormerNode(Target target) {
        NodeState original = backups.findOriginalNode(target.info());
        return original == null || original.draining() || !source.nodes().contains(original);
    }

    private int selectFormatVersion(List<NodeState> nodes) {
        if (source.formatVersion() == StateCodec.FORMAT_VERSION
                || nodes.stream().allMatch(node -> NodeAddress.parse(node.address()) instanceof Address)) {
            return source.formatVersion();
        }
        warnings.add("the storage format is raised to " + StateCodec.FORMAT_VERSION
                + ", which Sentinel nodes need; older releases cannot use the restored cluster");
        return StateCodec.FORMAT_VERSION;
    }

    private Partition restorePartition(
            ClusterState view, ChainPlacement placement, PartitionId id, Partition partition) {
        Map<Replica, ReplicaStatus> statuses = new LinkedHashMap<>();
        for (StoredReplica stored : requireNonNull(storedReplicas.get(id))) {
            int nodeId = requireNonNull(nodeIdsByAddress.get(stored.address()));
            statuses.put(new Replica(nodeId, stored.replicaId(), /* unverified= */ true), stored.status());
        }
        var resolver = new SealedSegmentResolver(backups.listPartitionVersions(id), statuses);
        Partition verified = ReplicationPlanner.verifyReplicas(
                partition.withReplicationTask(null).withSealedSegments(resolver.resolveSegments()),
                statuses,
                view.version());
        return decideSeal(view, partition.activeSegment(), statuses)
                .applyTo(
                        verified,
                        view.version(),
                        placement.computeChain(id.stream(), view.getStream(id).options(), id.index()),
                        clockMillis + CLOCK_MARGIN_MILLIS);
    }

    /** An empty replica counts only on a backup of a node of the chain, where it shows that the segment had no records. */
    private SealDecision decideSeal(ClusterState view, Segment segment, Map<Replica, ReplicaStatus> statuses) {
        Map<Replica, ReplicaStatus> chainStatuses = new LinkedHashMap<>(statuses);
        chainStatuses
                .entrySet()
                .removeIf(entry -> entry.getKey().id() != segment.id()
                        || (entry.getValue().isEmpty() && !isOnChain(segment, entry.getKey())));
        return requireNonNull(
                SealDecision.decide(view, segment.startSealing(List.copyOf(chainStatuses.keySet())), chainStatuses));
    }

    private boolean isOnChain(Segment originalSegment, Replica replica) {
        Integer originalNodeId = originalNodeIdsByNodeId.get(replica.nodeId());
        return originalNodeId != null && originalSegment.listNodeIds().contains(originalNodeId);
    }
}
