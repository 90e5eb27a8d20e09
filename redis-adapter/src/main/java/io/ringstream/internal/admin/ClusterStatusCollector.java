package io.ringstream.internal.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.ClusterStatus;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ChainPlacement;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.AgentRegistryRpc;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.transport.Address;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** Builds the cluster's status from a check of every node and replica. It changes nothing. */
final class ClusterStatusCollector {
    /** How long to wait for the nodes that are down after all others have replied. */
    private static final long GRACE_PERIOD_MILLIS = 500;

    private static final int MAX_ATTEMPTS = 3;

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeClient nodeClient;
    private final AgentRegistryRpc registryRpc;
    private final String localAgentId;
    private final HealthMessages healthMessages;
    private final BiFunction<ClusterState, Set<NodeState>, GroupProblemFinder> groupProblemFinderFactory;

    ClusterStatusCollector(
            EventLoop loop,
            ClusterStateStore stateStore,
            NodeClient nodeClient,
            AgentRegistryRpc registryRpc,
            String localAgentId,
            HealthMessages healthMessages,
            BiFunction<ClusterState, Set<NodeState>, GroupProblemFinder> groupProblemFinderFactory) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.nodeClient = nodeClient;
        this.registryRpc = registryRpc;
        this.localAgentId = localAgentId;
        this.healthMessages = healthMessages;
        this.groupProblemFinderFactory = groupProblemFinderFactory;
    }

    CompletableFuture<ClusterStatus> collectStatus() {
        return collectWithRetries(1);
    }

    private CompletableFuture<ClusterStatus> collectWithRetries(int attempt) {
        return stateStore
                .refresh()
                .thenCompose(state -> checkNodes(state)
                        .thenCompose(nodeInfos -> findPrimaries(state)
                                .thenCompose(primaries -> checkCluster(state, nodeInfos, primaries)))
                        .thenCompose(status -> retryIfStale(status, state, attempt)));
    }

    /** A replica that a newer state has moved appears to be missing under {@code checkedState}. */
    private CompletableFuture<ClusterStatus> retryIfStale(
            ClusterStatus status, ClusterState checkedState, int attempt) {
        if (status.underReplicated() == 0 || attempt == MAX_ATTEMPTS) {
            return completedFuture(status);
        }
        return stateStore
                .refresh()
                .thenCompose(current -> current.version() == checkedState.version()
                        ? completedFuture(status)
                        : collectWithRetries(attempt + 1));
    }

    private CompletableFuture<Map<NodeState, NodeInfo>> checkNodes(ClusterState state) {
        return QuorumResponses.collectWithGracePeriod(
                        state.nodes(),
                        nodeClient::checkNode,
                        responses -> state.listUpNodes().stream().allMatch(responses::hasOutcome),
                        loop,
                        GRACE_PERIOD_MILLIS)
                .thenApply(QuorumResponses::values);
    }

    /** The result lacks the nodes whose addresses cannot be resolved. */
    private CompletableFuture<Map<NodeState, Address>> findPrimaries(ClusterState state) {
        return Futures.collectSuccesses(
                state.nodes(), node -> nodeClient.getTransport().findPrimary(node.address()));
    }

    private CompletableFuture<ClusterStatus> checkCluster(
            ClusterState state, Map<NodeState, NodeInfo> nodeInfos, Map<NodeState, Address> primaries) {
        Set<NodeState> respondingNodes = nodeInfos.keySet();
        return groupProblemFinderFactory
                .apply(state, respondingNodes)
                .findProblems()
                .thenCompose(groupProblems -> {
                    CompletableFuture<ReplicationChecker.Result> replicationCheck =
                            new ReplicationChecker(nodeClient, state, respondingNodes).checkPartitions();
                    // checkMemory records an out-of-memory node in the health tracker, which createStatus reads.
                    return Futures.collectSuccesses(respondingNodes, nodeClient::checkMemory)
                            .thenCompose(_ -> listAgents(respondingNodes))
                            .thenCombine(
                                    replicationCheck,
                                    (agents, replication) -> createStatus(
                                            state, nodeInfos, primaries, agents, replication, groupProblems));
                });
    }

    /** The registered agents in id order, each with its registration of the highest epoch. */
    private CompletableFuture<List<ClusterStatus.Agent>> listAgents(Set<NodeState> nodes) {
        return Futures.collectSuccesses(nodes, registryRpc::listAgents).thenApply(agentsByNode -> {
            Map<String, ClusterStatus.Agent> agentsById = new TreeMap<>();
            agentsByNode.values().stream()
                    .flatMap(List::stream)
                    .forEach(agent -> agentsById.merge(
                            agent.id(),
                            agent,
                            BinaryOperator.maxBy(Comparator.comparingLong(ClusterStatus.Agent::epoch))));
            return List.copyOf(agentsById.values());
        });
    }

    private ClusterStatus createStatus(
            ClusterState state,
            Map<NodeState, NodeInfo> nodeInfos,
            Map<NodeState, Address> primaries,
            List<ClusterStatus.Agent> agents,
            ReplicationChecker.Result replication,
            List<String> groupProblems) {
        int underReplicatedCount =
                replication.underReplicatedCount() + (isStateUnderReplicated(state, nodeInfos.values()) ? 1 : 0);
        List<String> problems = new ArrayList<>(healthMessages.listNodeProblems(state));
        problems.addAll(healthMessages.listUnreachablePartitions(state));
        problems.addAll(RepairCapacity.findProblems(state, nodeInfos.values()));
        problems.addAll(HealthMessages.listInconsistentReplicas(replication.inconsistentPartitions()));
        problems.addAll(HealthMessages.summarizeLosses(state.streams().values(), /* afterVersion= */ 0));
        if (agents.isEmpty()
                && (underReplicatedCount > 0 || state.nodes().stream().anyMatch(NodeState::draining))) {
            problems.add(
                    "no agent is running, so nothing is being repaired; start an application or 'ringstream agent'");
        }
        problems.addAll(groupProblems);
        return new ClusterStatus(
                state.id(),
                state.epoch(),
                new ChainPlacement(state).computeChecksum(),
                underReplicatedCount,
                state.nodes().stream()
                        .map(node -> describeNode(state, node, nodeInfos.get(node), primaries.get(node)))
                        .toList(),
                agents.stream()
                        .filter(agent -> !agent.id().equals(localAgentId))
                        .toList(),
                problems);
    }

    /** The cluster state itself belongs on every node that is up, and on at least a quorum. */
    private static boolean isStateUnderReplicated(ClusterState state, Collection<NodeInfo> nodeInfos) {
        long replicaCount = nodeInfos.stream()
                .filter(nodeInfo -> nodeInfo.stateVersion() >= state.version())
                .count();
        return replicaCount
                < Math.max(state.getQuorumSize(), state.listUpNodes().size());
    }

    /** {@code nodeInfo} is null if the node failed its check, and {@code primary} if its address cannot be resolved. */
    private static ClusterStatus.Node describeNode(
            ClusterState state, NodeState node, @Nullable NodeInfo nodeInfo, @Nullable Address primary) {
        List<Integer> chainIndexes = state.streams().values().stream()
                .flatMap(stream -> stream.partitions().stream())
                .map(partition -> partition.activeSegment().listNodeIds().indexOf(node.id()))
                .filter(index -> index >= 0)
                .toList();
        ClusterStatus.NodeState reportedState = nodeInfo == null || !node.up()
                ? ClusterStatus.NodeState.DOWN
                : node.draining() ? ClusterStatus.NodeState.DRAINING : ClusterStatus.NodeState.UP;
        return new ClusterStatus.Node(
                node.address(),
                Objects.toString(primary, ""),
                reportedState,
                node.weight(),
                node.zone(),
                Collections.frequency(chainIndexes, 0),
                chainIndexes.size(),
                nodeInfo == null ? 0 : nodeInfo.usedBytes(),
                nodeInfo == null ? 0 : nodeInfo.maxBytes());
    }
}
