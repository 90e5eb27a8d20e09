package io.ringstream.internal.transport.lettuce;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ValueOutput;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.PeriodicTask;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.FetchLimiter;
import io.ringstream.internal.transport.KeyTag;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import io.ringstream.internal.transport.SentinelAddress;
import io.ringstream.internal.transport.ServerIdentity;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.internal.transport.SlotMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The transport to real servers. For a node on a Redis Cluster, it adds the hash tag to every key. */
public final class LettuceTransport implements RedisTransport {
    /** A lost packet delays all that follows it on a connection, so a health check bypasses a stalled one on a spare. */
    private static final int MAX_SPARE_CONNECTIONS = 3;

    private static final long STALL_THRESHOLD_MILLIS = 2 * RedisConnection.TICK_MILLIS;

    /** A primary that Sentinel has replaced may keep its connections open, so its group is resolved again at this interval. */
    private static final long SENTINEL_CHECK_INTERVAL_MILLIS = 1000;

    private final ConnectionFactory connectionFactory;
    private final ConnectionPool connections;
    private final FetchLimiter fetchLimiter;
    private final PeriodicTask sentinelCheck;
    private final Map<String, KeyTag> tagsByAddress = new HashMap<>();

    /**
     * Creates a transport without connections.
     *
     * @param connectionFactory opens the connections, and supplies the event loop
     */
    public LettuceTransport(ConnectionFactory connectionFactory) {
        this.connectionFactory = connectionFactory;
        this.connections = new ConnectionPool(connectionFactory, ConnectionPurpose.NODE);
        this.fetchLimiter = new FetchLimiter(connectionFactory.getLoop());
        this.sentinelCheck = new PeriodicTask(
                connectionFactory.getLoop(),
                SENTINEL_CHECK_INTERVAL_MILLIS,
                this::closeConnectionsToFormerPrimaries,
                () -> !listSentinelAddresses().isEmpty());
    }

    @Override
    public CompletableFuture<ScriptReply> evalScript(String address, ScriptCall call) {
        return Futures.recover(
                sendScript(address, call, false),
                failure -> NodeException.hasKind(failure, Kind.NO_SCRIPT)
                        ? sendScript(address, call, true)
                        : failedFuture(failure));
    }

    @Override
    public CompletableFuture<EntryPage> readRange(
            String address,
            String expectedRunId,
            String key,
            Position after,
            Position upTo,
            int maxEntries,
            int maxBytes) {
        return sendRangeCommand(
                address, expectedRunId, CommandType.XRANGE, key, "(" + after, upTo.toString(), maxEntries, maxBytes);
    }

    @Override
    public CompletableFuture<EntryPage> readReverseRange(
            String address,
            String expectedRunId,
            String key,
            Position after,
            Position upTo,
            int maxEntries,
            int maxBytes) {
        return sendRangeCommand(
                address, expectedRunId, CommandType.XREVRANGE, key, upTo.toString(), "(" + after, maxEntries, maxBytes);
    }

    @Override
    public CompletableFuture<Map<String, EntryPage>> readStreams(
            String address,
            String expectedRunId,
            Map<String, Position> afterByKey,
            int maxEntries,
            int maxBytes,
            long blockMillis) {
        boolean isBlocking = blockMillis != 0;
        List<ByteSlice> arguments = isBlocking
                ? toArguments("COUNT", maxEntries, "BLOCK", blockMillis, "STREAMS")
                : toArguments("COUNT", maxEntries, "STREAMS");
        afterByKey.keySet().forEach(key -> arguments.add(RawArguments.toArgument(toServerKey(address, key))));
        afterByKey
                .values()
                .forEach(after -> arguments.add(RawArguments.toArgument(after.equals(Position.END) ? "$" : after)));
        CompletableFuture<Map<String, EntryPage>> pages = sendRead(
                new ConnectionPool.Key(address, isBlocking ? ConnectionType.BLOCKING_READ : ConnectionType.BULK),
                expectedRunId,
                RedisRequest.of(CommandType.XREAD, EntryPagesOutput.forXread(maxEntries, maxBytes), arguments),
                blockMillis);
        return findKeyTag(address) == null ? pages : pages.thenApply(LettuceTransport::removeKeyTags);
    }

    @Override
    public FetchLimiter getFetchLimiter() {
        return fetchLimiter;
    }

    @Override
    public CompletableFuture<Void> requireSafeAofReplay(String address, String sampleKey) {
        var diagnosticsClient = new DiagnosticsClient(connectionFactory);
        return diagnosticsClient
                .fetchInfo(address)
                .thenCompose(info -> new AofReplayCheck(diagnosticsClient)
                        .checkServer(address, info, toServerKey(address, sampleKey)))
                .thenAccept(result -> {
                    if (result == AofReplayCheck.Result.DROPPED) {
                        throw NodeException.notExecuted(
                                address, Kind.UNSUITABLE, AofReplayCheck.PROBLEM + "; " + AofReplayCheck.ADVICE);
                    }
                });
    }

    @Override
    public void openReadConnections(String address) {
        connections.getOrOpenConnection(new ConnectionPool.Key(address, ConnectionType.BULK));
        connections.getOrOpenConnection(new ConnectionPool.Key(address, ConnectionType.BLOCKING_READ));
    }

    @Override
    public void abortConnections(String address) {
        connections.abortConnections(address, _ -> true, "does not answer, and was evicted from the view");
    }

    @Override
    public CompletableFuture<SlotMap> fetchSlotMap(List<Address> seeds) {
        return connectionFactory.getSlotMapClient().fetchSlotMap(seeds);
    }

    @Override
    public CompletableFuture<List<Integer>> findSlotsWithKey(SlotMap.Shard shard, String key) {
        return new SlotScanner(connectionFactory).findSlotsWithKey(shard, key);
    }

    @Override
    public CompletableFuture<String> readKeyInOtherCluster(ShardAddress address, SlotMap ownSlotMap, String key) {
        return new OtherClusterReader(connectionFactory).readKey(address, ownSlotMap, key);
    }

    @Override
    public CompletableFuture<Address> findPrimary(String address) {
        return connectionFactory.findPrimary(NodeAddress.parse(address));
    }

    @Override
    public CompletableFuture<ServerIdentity> identifyServer(Address member) {
        var pool = new ConnectionPool(connectionFactory, ConnectionPurpose.CLUSTER_MEMBER);
        CompletableFuture<byte[]> reply = pool.send(
                new ConnectionPool.Key(member.toString(), ConnectionType.CONTROL),
                RedisRequest.of(CommandType.INFO, new ValueOutput<>(ByteArrayCodec.INSTANCE), List.of()),
                0);
        Futures.runOnCompletion(
                reply,
                () -> pool.abortConnections(member.toString(), _ -> true, "was disconnected after its last reply"));
        return reply.thenApply(info -> ServerInfo.parse(info).toIdentity());
    }

    private List<String> listSentinelAddresses() {
        return connections.listAddresses().stream()
                .filter(SentinelAddress::isSentinelAddress)
                .toList();
    }

    private void closeConnectionsToFormerPrimaries() {
        for (String address : listSentinelAddresses()) {
            Futures.ignoreResult(findPrimary(address)
                    .thenAccept(primary -> connections.abortConnections(
                            address,
                            connection -> connection.isToOtherServerThan(primary),
                            "has been replaced by " + primary)));
        }
    }

    /** Returns null for a node that is not on a Redis Cluster. */
    private @Nullable KeyTag findKeyTag(String address) {
        return NodeState.isShardAddress(address)
                ? tagsByAddress.computeIfAbsent(
                        address, _ -> HashTags.getKeyTag(((ShardAddress) NodeAddress.parse(address)).slot()))
                : null;
    }

    private String toServerKey(String address, String key) {
        KeyTag tag = findKeyTag(address);
        return tag == null ? key : tag.addTo(key);
    }

    private static Map<String, EntryPage> removeKeyTags(Map<String, EntryPage> pagesByServerKey) {
        Map<String, EntryPage> pagesByKey = new LinkedHashMap<>();
        pagesByServerKey.forEach((key, page) -> pagesByKey.put(KeyTag.removeFrom(key), page));
        return pagesByKey;
    }

    private CompletableFuture<ScriptReply> sendScript(String address, ScriptCall call, boolean includeSource) {
        KeyTag tag = findKeyTag(address);
        return send(
                        selectConnection(address, call.getScript()),
                        new ScriptRequest(tag == null ? call : call.withKeyTag(tag), includeSource),
                        0)
                .thenApply(ScriptReply::new);
    }

    private ConnectionPool.Key selectConnection(String address, Script script) {
        var key = new ConnectionPool.Key(address, script.getConnectionType());
        boolean isHealthCheck = script.equals(Script.DESCRIBE_NODE);
        while (isHealthCheck
                && key.index() < MAX_SPARE_CONNECTIONS
                && connections.hasWaitedFor(key, STALL_THRESHOLD_MILLIS)) {
            key = new ConnectionPool.Key(address, key.type(), key.index() + 1);
        }
        return key;
    }

    private CompletableFuture<EntryPage> sendRangeCommand(
            String address,
            String expectedRunId,
            CommandType type,
            String key,
            String startId,
            String endId,
            int maxEntries,
            int maxBytes) {
        var request = RedisRequest.of(
                type,
                EntryPagesOutput.forRange(maxEntries, maxBytes),
                toArguments(toServerKey(address, key), startId, endId, "COUNT", maxEntries));
        return sendRead(new ConnectionPool.Key(address, ConnectionType.BULK), expectedRunId, request, 0)
                .thenApply(EntryPagesOutput::getRangePage);
    }

    /** A connection has one server process for its lifetime, so its run id identifies the source of a reply at no cost to the server. */
    private <T> CompletableFuture<T> sendRead(
            ConnectionPool.Key key, String expectedRunId, RedisRequest<T> request, long blockMillis) {
        CompletableFuture<T> reply = send(key, request, blockMillis);
        if (expectedRunId.equals(ANY_RUN_ID)) {
            return reply;
        }
        RedisConnection connection = connections.getLastConnection(key);
        return reply.thenApply(value -> {
            if (!connection.getRunId().equals(expectedRunId)) {
                throw NodeException.incarnationMismatch(key.address());
            }
            return value;
        });
    }

    private <T> CompletableFuture<T> send(ConnectionPool.Key key, RedisRequest<T> request, long blockMillis) {
        if (SentinelAddress.isSentinelAddress(key.address())) {
            sentinelCheck.start();
        }
        return connections.send(key, request, blockMillis);
    }

    private static List<ByteSlice> toArguments(Object... values) {
        List<ByteSlice> arguments = new ArrayList<>();
        for (Object value : values) {
            arguments.add(RawArguments.toArgument(value));
        }
        return arguments;
    }
}
