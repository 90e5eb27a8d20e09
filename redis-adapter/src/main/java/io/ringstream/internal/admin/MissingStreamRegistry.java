package io.ringstream.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.AgentRegistryRpc;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Registers on the nodes an agent's subscriptions to streams that do not exist. Such a subscription has no lease, so
 * {@code status} in another process could not find it otherwise. An agent without such a subscription sends nothing.
 */
public final class MissingStreamRegistry {
    private static final long INTERVAL_MILLIS = GroupProblemFinder.STARTUP_GRACE_MILLIS / 2;
    private static final long TTL_MILLIS = 3 * INTERVAL_MILLIS;
    private static final int REGISTRY_NODE_COUNT = 2;

    /** Names have a size limit, so this bounds an agent's entry in bytes. */
    private static final int MAX_SUBSCRIPTION_COUNT = 20;

    /**
     * The names that identify a subscription's group.
     *
     * @param stream the stream's name
     * @param group the group's name
     */
    public record GroupName(String stream, String group) {
        private static GroupName decode(String text) {
            String[] names = text.split("/", 2);
            return new GroupName(URLDecoder.decode(names[0], UTF_8), URLDecoder.decode(names[1], UTF_8));
        }

        private String encode() {
            return URLEncoder.encode(stream, UTF_8) + "/" + URLEncoder.encode(group, UTF_8);
        }
    }

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeHealthTracker healthTracker;
    private final AgentRegistryRpc registryRpc;
    private final String agentId;
    private final Supplier<List<GroupName>> subscriptions;
    private List<GroupName> previouslyMissing = List.of();
    private List<NodeState> registeredNodes = List.of();

    MissingStreamRegistry(
            EventLoop loop,
            ClusterStateStore stateStore,
            NodeHealthTracker healthTracker,
            AgentRegistryRpc registryRpc,
            String agentId,
            Supplier<List<GroupName>> subscriptions) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.healthTracker = healthTracker;
        this.registryRpc = registryRpc;
        this.agentId = agentId;
        this.subscriptions = subscriptions;
    }

    /** One message for each subscription that is registered on {@code nodes} and whose stream is not in {@code state}. */
    static CompletableFuture<List<String>> findProblems(
            AgentRegistryRpc registryRpc, ClusterState state, Collection<NodeState> nodes) {
        return Futures.collectSuccesses(nodes, registryRpc::readMissingStreams)
                .thenApply(entriesByNode -> entriesByNode.values().stream()
                        .flatMap(List::stream)
                        .flatMap(entry -> Stream.of(entry.split(" ", -1)))
                        .map(GroupName::decode)
                        .filter(name -> !state.streams().containsKey(name.stream()))
                        .map(name -> "group '" + name.group() + "' is subscribed to stream '" + name.stream()
                                + "', which does not exist; check the stream's name")
                        .distinct()
                        .sorted()
                        .toList());
    }

    void start() {
        var task = new CoalescingTask(loop, this::updateEntry);
        loop.schedulePeriodically(INTERVAL_MILLIS, () -> task.scheduleWithin(0));
    }

    /** Registers the subscriptions whose stream was also missing one interval ago. */
    private CompletableFuture<Void> updateEntry() {
        ClusterState state = stateStore.getState();
        List<GroupName> missing = subscriptions.get().stream()
                .filter(name -> !state.streams().containsKey(name.stream())
                        && !GroupProblemFinder.isDeadLetterStream(name.stream()))
                .distinct()
                .limit(MAX_SUBSCRIPTION_COUNT)
                .toList();
        String entry = missing.stream()
                .filter(previouslyMissing::contains)
                .map(GroupName::encode)
                .collect(joining(" "));
        previouslyMissing = missing;
        List<NodeState> targets = entry.isEmpty()
                ? List.of()
                : healthTracker.filterUsable(state.nodes()).stream()
                        .filter(node -> !node.draining())
                        .limit(REGISTRY_NODE_COUNT)
                        .toList();
        List<NodeState> nodesToUpdate = Stream.concat(targets.stream(), registeredNodes.stream())
                .distinct()
                .toList();
        registeredNodes = targets;
        // A failed write is repeated in the next interval, and an entry that could not be deleted expires.
        return Futures.toVoid(Futures.collectSuccesses(
                nodesToUpdate,
                node -> registryRpc.writeMissingStreams(
                        node, agentId, targets.contains(node) ? entry : "", TTL_MILLIS)));
    }
}
