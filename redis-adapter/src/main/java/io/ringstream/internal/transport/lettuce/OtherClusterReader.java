package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ValueOutput;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.RedisTransport.ConnectionType;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.internal.transport.SlotMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Reads one key of a Redis Cluster that is not this client's, over temporary connections. Confined to the event loop. */
final class OtherClusterReader {
    private final ConnectionPool connections;
    private final SlotMapClient slotMapClient;

    OtherClusterReader(ConnectionFactory connectionFactory) {
        this.connections = new ConnectionPool(connectionFactory, ConnectionPurpose.CLUSTER_MEMBER);
        this.slotMapClient = new SlotMapClient(connectionFactory.getLoop(), connections);
    }

    /** See {@link RedisTransport#readKeyInOtherCluster}. */
    CompletableFuture<String> readKey(ShardAddress address, SlotMap ownSlotMap, String key) {
        CompletableFuture<String> value = slotMapClient
                .fetchSlotMap(List.of(address.member()))
                .thenCompose(slotMap -> {
                    SlotMap.Shard shard = slotMap.findShard(address.slot());
                    return shard == null || slotMap.sharesMemberWith(ownSlotMap)
                            ? completedFuture("")
                            : sendGet(shard, HashTags.getKeyTag(address.slot()).addTo(key));
                });
        Futures.runOnCompletion(value, this::closeConnections);
        return value;
    }

    private CompletableFuture<String> sendGet(SlotMap.Shard shard, String taggedKey) {
        var request = RedisRequest.of(
                CommandType.GET,
                new ValueOutput<>(ByteArrayCodec.INSTANCE),
                List.of(RawArguments.toArgument(taggedKey)));
        return connections
                .send(new ConnectionPool.Key(shard.primary().toString(), ConnectionType.CONTROL), request, 0)
                .thenApply(value -> value == null ? "" : new String(value, UTF_8));
    }

    private void closeConnections() {
        for (String address : connections.listAddresses()) {
            connections.abortConnections(address, _ -> true, "was disconnected after its last reply");
        }
    }
}
