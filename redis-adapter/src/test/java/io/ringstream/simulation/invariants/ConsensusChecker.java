package io.ringstream.simulation.invariants;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.runtime.SimulatedNetwork;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Collects every state that a node or client treats as chosen. Checks that each version has one state, and that each
 * verified replica in a state is complete on its node.
 */
public final class ConsensusChecker {
    private record SegmentId(PartitionId partition, long segment) {}

    private final SimulatedNetwork network;
    private final RedisKeys keys;
    private final ApplicableGuarantees guarantees;
    private final TreeMap<Long, ClusterState> statesByVersion = new TreeMap<>();
    private final Map<SegmentId, String> tailAddresses = new HashMap<>();
    private final Map<String, PartitionId> partitionsByGroupsKey = new HashMap<>();
    private final Map<PartitionId, Position> logStarts = new HashMap<>();
    private final Map<PartitionId, Position> dataLossPositions = new HashMap<>();
    private final List<Runnable> listeners = new ArrayList<>();
    private ClusterState latestState;

    public ConsensusChecker(SimulatedNetwork network, RedisKeys keys, ApplicableGuarantees guarantees) {
        this.network = network;
        this.keys = keys;
        this.guarantees = guarantees;
    }

    /** Adds a listener that runs whenever the latest state changes. */
    public void addStateListener(Runnable listener) {
        listeners.add(listener);
    }

    /** Returns the latest chosen state. */
    public ClusterState getLatestState() {
        return latestState;
    }

    /** Makes {@code version} the latest state, if all nodes and clients have lost the later ones. */
    public void rollBackToVersion(long version) {
        if (!guarantees.isConsensusDurable()
                && version < latestState.version()
                && statesByVersion.containsKey(version)) {
            latestState = statesByVersion.get(version);
            listeners.forEach(Runnable::run);
        }
    }

    /** Checks and records a {@code state} that {@code source}, a node or client, treats as chosen. */
    public void observeState(String source, ClusterState state) {
        if (latestState != null && !latestState.id().equals(state.id())) {
            network.scheduler.reportViolation("a second cluster was created, at " + source);
            return;
        }
        ClusterState existing = statesByVersion.putIfAbsent(state.version(), state);
        if (existing != null) {
            if (!existing.equals(state)) {
                network.scheduler.reportViolation(
                        "two states for version " + state.version() + ", the second at " + source);
            }
            return;
        }
        network.scheduler.trace(() -> source + " has " + describeState(state));
        state.getPartitionsById().forEach((id, partition) -> indexPartition(state, id, partition));
        // After all nodes have lost a state, a recovery on a lagging clock can produce a lower version.
        if (latestState == null || state.version() > latestState.version() || !guarantees.isConsensusDurable()) {
            latestState = state;
            state.getPartitionsById().forEach((id, partition) -> checkReplicas(state, id, partition));
            listeners.forEach(Runnable::run);
        }
    }

    /** Returns whether {@code member} runs the incarnation that the state records. */
    public boolean hasSameIncarnation(NodeState member) {
        SimulatedNode node = network.getNode(member.address());
        String marker = node.getKeyspace().getString(keys.getMarkerKey());
        return marker != null
                && marker.endsWith(" " + member.incarnation())
                && node.server.getRunId().equals(member.getRunId())
                && (node.server.getPromotionCount() == 0
                        || member.incarnation().contains("+" + node.server.getPromotionCount() + "+"));
    }

    /** Returns the partition whose leases {@code key} stores, or null for any other key. */
    PartitionId findPartitionByGroupsKey(String key) {
        return partitionsByGroupsKey.get(key);
    }

    boolean isTail(SimulatedNode node, PartitionId id, long segment) {
        return node.hasAddress(tailAddresses.get(new SegmentId(id, segment)));
    }

    /**
     * Returns whether {@code millis} is over a second ahead of a node's clock. That node then reuses it as a timestamp.
     */
    boolean isAheadOfANodeClock(long millis) {
        return getLatestState().listAddresses().stream()
                .anyMatch(address -> millis / 1000
                        > Long.parseLong(network.getNode(address)
                                        .server
                                        .getTimeReply()
                                        .get(0))
                                + 1);
    }

    boolean isTrimmed(PartitionId id, Position position) {
        return !position.isAfter(logStarts.get(id));
    }

    boolean isReportedLost(PartitionId id, Position position) {
        return position.isAfter(dataLossPositions.getOrDefault(id, Position.END));
    }

    private void indexPartition(ClusterState state, PartitionId id, Partition partition) {
        List<Replica> chain = partition.activeSegment().chain();
        if (!partition.activeSegment().sealing()) {
            if (state.getChain(id).stream().map(NodeState::getRunId).distinct().count() < chain.size()) {
                network.scheduler.reportViolation(
                        "two replicas on one server: " + id + " at version " + state.version());
            }
            tailAddresses.put(
                    new SegmentId(id, partition.activeSegment().id()),
                    state.getNode(chain.get(chain.size() - 1).nodeId()).address());
        }
        partitionsByGroupsKey.put(keys.getGroupsKey(id), id);
        logStarts.merge(id, partition.logStart(), Position::max);
        if (partition.dataLoss() != null) {
            dataLossPositions.merge(id, partition.dataLoss().after(), Position::min);
        }
    }

    private void checkReplicas(ClusterState state, PartitionId id, Partition partition) {
        for (SealedSegment segment : partition.sealedSegments()) {
            for (Replica replica : segment.replicas()) {
                NodeState node = state.getNode(replica.nodeId());
                if (!replica.unverified()
                        && guarantees.isConsensusDurable()
                        && hasSameIncarnation(node)
                        && !network.getNode(node.address())
                                .getKeyspace()
                                .getEntries(keys.getReplicaKey(id, replica.id()))
                                .containsKey(segment.end())) {
                    network.scheduler.reportViolation("incomplete replica: version " + state.version() + " lists "
                            + node.address() + " for " + id + " up to " + segment.end());
                }
            }
        }
    }

    /**
     * Formats {@code state} for a trace. A replica appears as {@code nodeId@replicaId}, with {@code ?} if it is
     * unverified.
     */
    public static String describeState(ClusterState state) {
        var text = new StringBuilder(state.toString());
        state.nodes().forEach(node -> text.append("\n      ").append(node));
        state.getPartitionsById()
                .forEach((id, partition) ->
                        text.append("\n      ").append(id).append(": ").append(partition));
        return text.toString()
                .replaceAll("Replica\\[nodeId=(\\d+), id=(\\d+), unverified=false]", "$1@$2")
                .replaceAll("Replica\\[nodeId=(\\d+), id=(\\d+), unverified=true]", "$1@$2?");
    }
}
