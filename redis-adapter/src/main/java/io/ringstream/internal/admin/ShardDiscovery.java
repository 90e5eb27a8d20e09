package io.ringstream.internal.admin;

import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.internal.transport.SlotMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * Keeps one node on each shard of a Redis Cluster. It adds a node to a shard that has none, and cancels the drain of a shard's
 * only node. A shard that loses its slots needs no action here: its node moves with its slot to another server, and drains there.
 * Confined to the event loop.
 */
final class ShardDiscovery {
    private static final long POLL_INTERVAL_MILLIS = 1000;

    /** Only one agent polls at every interval. The others poll in case gossip is wrong, and to keep their list of members current. */
    private static final int INTERVALS_PER_BACKGROUND_POLL = 15;

    private final EventLoop loop;
    private final RedisTransport transport;
    private final ClusterStateStore stateStore;
    private final BooleanSupplier isFirstAgent;
    private final Function<String, CompletableFuture<Void>> joinNode;
    private final RateLimitedLogger log;

    /** The addresses that the last poll would have given new nodes. */
    private List<ShardAddress> pendingAddresses = List.of();

    private long intervalCount;

    /** @param joinNode adds the node with the given address to the view, and does not fail */
    ShardDiscovery(
            EventLoop loop,
            RedisTransport transport,
            ClusterStateStore stateStore,
            BooleanSupplier isFirstAgent,
            Function<String, CompletableFuture<Void>> joinNode) {
        this.loop = loop;
        this.transport = transport;
        this.stateStore = stateStore;
        this.isFirstAgent = isFirstAgent;
        this.joinNode = joinNode;
        this.log = new RateLimitedLogger(ShardDiscovery.class, loop);
    }

    void start() {
        var pollTask = new CoalescingTask(loop, this::poll);
        pollTask.scheduleWithin(0);
        loop.schedulePeriodically(POLL_INTERVAL_MILLIS, () -> {
            if (isFirstAgent.getAsBoolean()
                    || !pendingAddresses.isEmpty()
                    || ++intervalCount % INTERVALS_PER_BACKGROUND_POLL == 0) {
                pollTask.scheduleWithin(0);
            }
        });
    }

    private CompletableFuture<Void> poll() {
        return Futures.recover(transport.fetchSlotMap(List.of()).thenCompose(this::reconcile), failure -> {
            log.warn("poll", "The nodes cannot be compared with the Redis Cluster's shards: {}", failure.getMessage());
            return Futures.completedVoid();
        });
    }

    private CompletableFuture<Void> reconcile(SlotMap slotMap) {
        List<ShardAddress> previousAddresses = pendingAddresses;
        pendingAddresses = slotMap.shards().stream()
                .filter(shard -> listNodesOn(shard).isEmpty())
                .map(SlotMap.Shard::createNodeAddress)
                .toList();
        return Futures.runSequentially(loop, slotMap.shards(), shard -> {
            List<NodeState> nodes = listNodesOn(shard);
            if (nodes.isEmpty()) {
                // While a shard receives slots its highest one changes,
                // and an earlier one would be the first to move again.
                ShardAddress address = shard.createNodeAddress();
                return previousAddresses.contains(address)
                        ? joinNode.apply(address.toString())
                        : Futures.completedVoid();
            }
            return nodes.stream().allMatch(NodeState::draining)
                    ? stateStore.update(state ->
                            ViewTransitions.setDraining(state, nodes.getFirst().id(), false))
                    : Futures.completedVoid();
        });
    }

    private List<NodeState> listNodesOn(SlotMap.Shard shard) {
        return stateStore.getState().nodes().stream()
                .filter(node -> NodeAddress.parse(node.address()) instanceof ShardAddress address
                        && shard.ownsSlot(address.slot()))
                .toList();
    }
}
