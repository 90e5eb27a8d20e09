package io.ringstream.internal.rpc;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Incarnations;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.ServerIdentity;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.internal.transport.SlotMap;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Decides whether a node's keys have reached another server of its Redis Cluster without loss. The keys cannot show that: they look
 * the same after a slot move as after the promotion of a lagging replica, and either can follow the other. So the current primaries
 * are compared with the incarnations in the cluster state that came with the keys. A restart or a promotion replaces a primary,
 * whereas a resharding only adds new ones or removes some. Confined to the event loop.
 */
final class SlotMoveVerifier {
    /** How long a stale slot map or an unreachable primary may delay the node's admission. The move then counts as a restart. */
    private static final long TIMEOUT_MILLIS = 1000;

    private static final long RETRY_DELAY_MILLIS = 50;

    private final EventLoop loop;
    private final RedisTransport transport;
    private final NodeInfo server;
    private final List<String> storedIncarnations;
    private final CompletableFuture<Boolean> isLossless = new CompletableFuture<>();

    /** @param server describes, with its state, a shard node whose marker is not current */
    SlotMoveVerifier(EventLoop loop, RedisTransport transport, NodeInfo server) {
        this.loop = loop;
        this.transport = transport;
        this.server = server;
        ClusterState state = server.state();
        this.storedIncarnations = state == null
                ? List.of()
                : state.nodes().stream().map(NodeState::incarnation).toList();
    }

    /** Returns the prefix of the node's next incarnation, which is empty unless the move was lossless. It does not fail. */
    CompletableFuture<String> createIncarnationPrefix() {
        String predecessor = server.incarnation();
        loop.schedule(TIMEOUT_MILLIS, () -> isLossless.complete(false));
        checkPrimaries();
        return isLossless.thenApply(result -> result
                ? Incarnations.createSuccessorPrefix(predecessor, storedIncarnations.contains(predecessor))
                : "");
    }

    private void checkPrimaries() {
        Futures.addCallbacks(
                transport.fetchSlotMap(List.of()).thenCompose(this::queryPrimaries),
                result -> result.ifPresentOrElse(isLossless::complete, this::scheduleRetry),
                _ -> scheduleRetry());
    }

    private void scheduleRetry() {
        if (!isLossless.isDone()) {
            loop.schedule(RETRY_DELAY_MILLIS, this::checkPrimaries);
        }
    }

    /** One promoted primary decides the result, so a failover does not wait for the others. */
    private CompletableFuture<Optional<Boolean>> queryPrimaries(SlotMap slotMap) {
        Function<QuorumResponses<SlotMap.Shard, ServerIdentity>, Optional<Boolean>> evaluator =
                responses -> evaluateResponses(slotMap, responses.values());
        return QuorumResponses.collectUntil(
                        slotMap.shards(),
                        shard -> transport.identifyServer(shard.primary()),
                        responses -> evaluator.apply(responses).isPresent())
                .thenApply(evaluator);
    }

    /** The result is empty if a primary has not replied, or if {@code slotMap} assigns the node's slot to another server. */
    private Optional<Boolean> evaluateResponses(SlotMap slotMap, Map<SlotMap.Shard, ServerIdentity> primariesByShard) {
        Collection<ServerIdentity> primaries = primariesByShard.values();
        List<String> incarnations = Stream.concat(Stream.of(server.incarnation()), storedIncarnations.stream())
                .filter(incarnation -> !incarnation.isEmpty())
                .toList();
        List<ServerIdentity> addedPrimaries = primaries.stream()
                .filter(primary -> incarnations.stream().noneMatch(primary::isUnchangedSince))
                .toList();
        if (!addedPrimaries.stream().allMatch(ServerIdentity::isNew)) {
            return Optional.of(false);
        }
        int slot = ((ShardAddress) NodeAddress.parse(server.address())).slot();
        boolean isOwnerConfirmed = primariesByShard.entrySet().stream()
                .anyMatch(entry -> entry.getKey().ownsSlot(slot)
                        && entry.getValue().runId().equals(server.runId()));
        if (!isOwnerConfirmed || primaries.size() < slotMap.shards().size()) {
            return Optional.empty();
        }
        boolean isAnyPrimaryRemoved = incarnations.stream()
                .anyMatch(
                        incarnation -> primaries.stream().noneMatch(primary -> primary.isUnchangedSince(incarnation)));
        return Optional.of(addedPrimaries.isEmpty() || !isAnyPrimaryRemoved);
    }
}
