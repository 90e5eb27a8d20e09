package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.lettuce.core.protocol.CommandType;
import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport.ConnectionType;
import io.ringstream.internal.transport.SentinelAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Asks Sentinels for the current primary of a master name. Confined to the event loop. */
final class SentinelClient {
    private final EventLoop loop;
    private final ConnectionPool connections;
    private final Map<SentinelAddress, TopologyLookup<Address>> lookups = new HashMap<>();

    SentinelClient(EventLoop loop, ConnectionPool connections) {
        this.loop = loop;
        this.connections = connections;
    }

    /** While no Sentinel answers, the result is the last known primary. */
    CompletableFuture<Address> findPrimary(SentinelAddress address) {
        return lookups.computeIfAbsent(address, _ -> new TopologyLookup<>(loop, () -> querySentinels(address)))
                .getRecentValue();
    }

    private CompletableFuture<Address> querySentinels(SentinelAddress address) {
        return Futures.recover(
                TopologyLookup.queryPlurality(loop, address.sentinels(), sentinel -> querySentinel(sentinel, address)),
                failure -> failedFuture(explainFailure(address, failure)));
    }

    CompletableFuture<Address> querySentinel(Address sentinel, SentinelAddress address) {
        var request = RedisRequest.of(
                CommandType.SENTINEL,
                new ScriptReplyOutput(),
                List.of(
                        RawArguments.toArgument("GET-MASTER-ADDR-BY-NAME"),
                        RawArguments.toArgument(address.masterName())));
        return connections
                .send(new ConnectionPool.Key(sentinel.toString(), ConnectionType.CONTROL), request, 0)
                .thenApply(reply -> {
                    Address primary = reply.size() != 2
                            ? null
                            : Address.tryCreate(
                                    new String((byte[]) reply.get(0), UTF_8),
                                    new String((byte[]) reply.get(1), UTF_8),
                                    address.database());
                    if (primary == null) {
                        throw NodeException.notExecuted(
                                sentinel.toString(),
                                Kind.UNSUITABLE,
                                "monitors no primary named '" + address.masterName() + "'");
                    }
                    return primary;
                });
    }

    /** A Sentinel's refused connection says nothing about the primary, so it must not count as the node's. */
    private static NodeException explainFailure(SentinelAddress address, RingstreamException failure) {
        if (NodeException.hasKind(failure, Kind.DENIED)) {
            return NodeException.notExecuted(
                    address.toString(),
                    Kind.DENIED,
                    "cannot be resolved, because a Sentinel denied access; the credentials in an address are those of the data"
                            + " nodes, and Sentinel's own are a separate setting");
        }
        Kind kind = NodeException.hasKind(failure, Kind.UNSUITABLE) ? Kind.UNSUITABLE : Kind.NO_RESPONSE;
        return NodeException.notExecuted(address.toString(), kind, "cannot be resolved: " + failure.getMessage());
    }
}
