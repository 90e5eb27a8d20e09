package io.ringstream.internal.transport.lettuce;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.RedisTransport.ConnectionType;
import io.ringstream.internal.transport.SlotMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Finds a cluster's nodes on a shard without the cluster state, by one EXISTS for each slot. Confined to the event loop. */
final class SlotScanner {
    private final ConnectionPool connections;

    SlotScanner(ConnectionFactory connectionFactory) {
        this.connections = new ConnectionPool(connectionFactory, ConnectionPurpose.CLUSTER_MEMBER);
    }

    /** See {@link RedisTransport#findSlotsWithKey}. */
    CompletableFuture<List<Integer>> findSlotsWithKey(SlotMap.Shard shard, String key) {
        String address = shard.primary().toString();
        List<Integer> slots = shard.ranges().stream()
                .flatMap(range ->
                        IntStream.rangeClosed(range.first(), range.last()).boxed())
                .toList();
        var results = Futures.collectAll(slots.stream()
                .map(slot -> mayHaveKey(address, HashTags.getKeyTag(slot).addTo(key)))
                .toList());
        Futures.runOnCompletion(
                results,
                () -> connections.abortConnections(address, _ -> true, "was disconnected after its last reply"));
        return results.thenApply(matches -> IntStream.range(0, slots.size())
                .filter(matches::get)
                .mapToObj(slots::get)
                .toList());
    }

    private CompletableFuture<Boolean> mayHaveKey(String address, String taggedKey) {
        var request = RedisRequest.of(
                CommandType.EXISTS,
                new IntegerOutput<>(ByteArrayCodec.INSTANCE),
                List.of(RawArguments.toArgument(taggedKey)));
        return Futures.recover(
                connections
                        .send(new ConnectionPool.Key(address, ConnectionType.BULK), request, 0)
                        .thenApply(count -> count > 0),
                failure -> NodeException.hasKind(failure, NodeException.Kind.MIGRATING)
                        ? completedFuture(true)
                        : failedFuture(failure));
    }
}
