package io.ringstream.internal.restore;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.RestoreRpc;
import io.ringstream.internal.rpc.RestoreRpc.Target;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.internal.transport.SlotMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Describes the servers to restore: the listed ones or, if those are members of a Redis Cluster, all its shards. */
final class RestoreTargetFinder {
    /** How long to retry while a server loads its backup, or a Redis Cluster starts. */
    private static final long UNAVAILABLE_TIMEOUT_MILLIS = 30_000;

    private static final long RETRY_DELAY_MILLIS = 100;

    private final EventLoop loop;
    private final RedisTransport transport;
    private final String markerKey;
    private final RestoreRpc restoreRpc;

    RestoreTargetFinder(BootstrapClient bootstrapClient, RestoreRpc restoreRpc) {
        this.loop = bootstrapClient.loop();
        this.transport = bootstrapClient.transport();
        this.markerKey = bootstrapClient.keys().getMarkerKey();
        this.restoreRpc = restoreRpc;
    }

    /** Fails unless every server replies, because a restore without one would discard the records that only it has. */
    CompletableFuture<List<Target>> findTargets(List<String> addresses) {
        return findTargets(addresses, loop.nowMillis() + UNAVAILABLE_TIMEOUT_MILLIS);
    }

    private CompletableFuture<List<Target>> findTargets(List<String> addresses, long deadlineMillis) {
        CompletableFuture<List<Target>> targets = QuorumResponses.collectAll(addresses, restoreRpc::describeTarget)
                .thenCompose(responses -> areAllClusterMembers(responses)
                        ? describeShards(addresses)
                        : completedFuture(requireAllTargets(addresses, responses)));
        return Futures.recover(
                targets,
                failure -> NodeException.isTransient(failure) && loop.nowMillis() < deadlineMillis
                        ? loop.sleep(RETRY_DELAY_MILLIS).thenCompose(_ -> findTargets(addresses, deadlineMillis))
                        : failedFuture(failure));
    }

    private static boolean areAllClusterMembers(QuorumResponses<String, Target> responses) {
        return responses.values().isEmpty()
                && responses.failures().values().stream()
                        .allMatch(failure -> NodeException.hasKind(failure, NodeException.Kind.CLUSTER_MEMBER));
    }

    private static List<Target> requireAllTargets(List<String> addresses, QuorumResponses<String, Target> responses) {
        if (responses.failures().isEmpty()) {
            return addresses.stream()
                    .map(address -> requireNonNull(responses.values().get(address)))
                    .toList();
        }
        RingstreamException cause = responses.failures().values().iterator().next();
        throw NodeException.isTransient(cause)
                ? cause
                : new RingstreamException(
                        cause.reason(), "a restore needs every listed server: " + responses.describeFailures(), cause);
    }

    private CompletableFuture<List<Target>> describeShards(List<String> memberAddresses) {
        List<Address> members = memberAddresses.stream()
                .map(address -> NodeAddress.parse(address).getContactAddress())
                .toList();
        return transport
                .fetchSlotMap(members)
                .thenCompose(slotMap -> Futures.collectAll(
                        slotMap.shards().stream().map(this::listNodeAddresses).toList()))
                .thenCompose(addressesByShard -> Futures.collectAll(addressesByShard.stream()
                        .flatMap(List::stream)
                        .map(address -> restoreRpc.describeTarget(address.toString()))
                        .toList()));
    }

    /** Returns an address for each slot of {@code shard} that has a marker or, if none has, that of a new node. */
    private CompletableFuture<List<ShardAddress>> listNodeAddresses(SlotMap.Shard shard) {
        return transport
                .findSlotsWithKey(shard, markerKey)
                .thenApply(slots -> slots.isEmpty()
                        ? List.of(shard.createNodeAddress())
                        : slots.reversed().stream()
                                .map(slot -> new ShardAddress(shard.primary(), slot))
                                .toList());
    }
}
