package io.ringstream.simulation.runtime;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.ConditionalFetchRpc;
import io.ringstream.internal.rpc.FetchRpc;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.FetchLimiter;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import io.ringstream.internal.transport.ServerIdentity;
import io.ringstream.internal.transport.SlotMap;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.simulation.node.ErrorReply;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.node.SimulatedRedisCluster;
import io.ringstream.simulation.node.SimulatedServer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One client's transport to the simulated nodes. */
public final class SimulatedTransport implements RedisTransport {
    private static final long TICK_MILLIS = 100;
    private static final Pattern BINARY_SUFFIX = Pattern.compile("(?s)[^ -~].*");

    private static final int FETCH_MAX_BYTES_INDEX = 5;
    private static final int CONDITIONAL_FETCH_MAX_BYTES_INDEX = 2;

    private record ConnectionKey(String address, ConnectionType type) {}

    private final SimulatedNetwork network;
    private final EventScheduler scheduler;
    private final EventLoop loop;
    private final String client;
    private final FetchLimiter fetchLimiter;
    private final Map<ConnectionKey, SimulatedConnection> connections = new LinkedHashMap<>();

    public SimulatedTransport(SimulatedNetwork network, EventLoop loop, String client) {
        this.network = network;
        this.scheduler = network.scheduler;
        this.loop = loop;
        this.client = client;
        this.fetchLimiter = new FetchLimiter(loop);
        loop.schedulePeriodically(
                TICK_MILLIS, () -> connections.values().forEach(connection -> connection.advanceIdleTime(TICK_MILLIS)));
    }

    @Override
    public CompletableFuture<ScriptReply> evalScript(String address, ScriptCall original) {
        if (network.getRedisCluster() != null && !NodeState.isShardAddress(address)) {
            return loop.sleep(1)
                    .thenCompose(_ -> failedFuture(
                            NodeException.notExecuted(address, Kind.CLUSTER_MEMBER, "is a Redis Cluster node")));
        }
        ScriptCall call = copyCall(original);
        return Futures.recover(
                sendScript(address, call, false),
                failure -> NodeException.hasKind(failure, Kind.NO_SCRIPT)
                        ? sendScript(address, call, true)
                        : failedFuture(failure));
    }

    /**
     * Copies {@code call}, because a producer reuses a batch's buffer while a request may still be delivered or
     * recorded.
     */
    private static ScriptCall copyCall(ScriptCall call) {
        var copy = new ScriptCall(call.getScript()).addArguments(call.getArguments());
        call.getKeys().forEach(copy::addKey);
        for (ScriptCall.StagedEntries staged : call.getStagedEntries()) {
            copy.addStagedEntries(
                    staged.stagingKey().toBytes(),
                    staged.replicaKey().toBytes(),
                    new String(staged.entryId().toBytes(), UTF_8),
                    staged.entries().stream()
                            .map(fieldsAndValues -> fieldsAndValues.stream()
                                    .map(slice -> ByteSlice.of(slice.toBytes().clone()))
                                    .toList())
                            .toList());
        }
        return copy;
    }

    private CompletableFuture<ScriptReply> sendScript(String address, ScriptCall call, boolean withSource) {
        SimulatedConnection connection = getConnection(address, call.getScript().getConnectionType());
        return connection.send(
                (server, runId, replyConsumer) -> {
                    SimulatedNode node = routeCall(server, address, () -> listKeys(call));
                    call.getArguments().forEach(argument -> scheduler.addToDigest(Arrays.hashCode(argument)));
                    try {
                        List<Object> reply = node.evalScript(call, runId, withSource);
                        scheduler.trace(() -> describeCall(address, call) + " = " + formatValues(reply));
                        checkFetchReply(connection, call, reply);
                        replyConsumer.accept(new ScriptReply(reply));
                    } catch (ErrorReply error) {
                        scheduler.trace(() -> describeCall(address, call) + " = " + error.getMessage());
                        throw error;
                    }
                },
                0);
    }

    private SimulatedNode routeCall(SimulatedServer server, String address, Supplier<List<String>> keys) {
        try {
            return server.routeCall(SimulatedNetwork.parseSlot(address), keys);
        } catch (ErrorReply redirect) {
            scheduler.trace(() -> client + " > " + address + " at " + server.address + " = " + redirect.getMessage());
            throw redirect;
        }
    }

    private static List<String> listKeys(ScriptCall call) {
        return call.getKeys().stream().map(key -> new String(key, ISO_8859_1)).toList();
    }

    private static <T> CompletableFuture<T> requireRunId(
            String address, String expectedRunId, SimulatedConnection connection, CompletableFuture<T> reply) {
        return reply.thenApply(value -> {
            if (!expectedRunId.equals(ANY_RUN_ID) && !expectedRunId.equals(connection.getRunId())) {
                throw NodeException.incarnationMismatch(address);
            }
            return value;
        });
    }

    private void checkFetchReply(SimulatedConnection connection, ScriptCall call, List<Object> reply) {
        Script script = call.getScript();
        if (script.equals(Script.FETCH) || script.equals(Script.FETCH_BEFORE_LONG_POLL)) {
            List<StreamEntry> entries = FetchRpc.decodeResults(new ScriptReply(reply)).values().stream()
                    .flatMap(result -> result.entries().stream())
                    .toList();
            checkReply(connection, entries, parseArgument(call, FETCH_MAX_BYTES_INDEX));
        } else if (script.equals(Script.CONDITIONAL_FETCH)) {
            List<StreamEntry> entries = ConditionalFetchRpc.decodeResults(new ScriptReply(reply)).values().stream()
                    .flatMap(result -> result.page().entries().stream())
                    .toList();
            checkReply(connection, entries, parseArgument(call, CONDITIONAL_FETCH_MAX_BYTES_INDEX));
        }
    }

    private static long parseArgument(ScriptCall call, int index) {
        return Long.parseLong(new String(call.getArguments().get(index), ISO_8859_1));
    }

    private void checkReply(SimulatedConnection connection, List<StreamEntry> entries, long maxBytes) {
        network.replyChecker.checkBound(entries, maxBytes);
        if (network.replyChecker.exceedsReplyLimit(entries)) {
            scheduler.trace(() -> client + " is disconnected for a reply of " + entries.size() + " entries");
            connection.reset();
        }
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
        return readRange(address, expectedRunId, key, after, upTo, false, maxEntries, maxBytes);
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
        return readRange(address, expectedRunId, key, after, upTo, true, maxEntries, maxBytes);
    }

    private CompletableFuture<EntryPage> readRange(
            String address,
            String expectedRunId,
            String key,
            Position after,
            Position upTo,
            boolean reverse,
            int maxEntries,
            int maxBytes) {
        SimulatedConnection connection = getConnection(address, ConnectionType.BULK);
        CompletableFuture<EntryPage> reply = connection.send(
                (server, _, replyConsumer) -> {
                    SimulatedNode node = routeCall(server, address, () -> List.of(key));
                    List<StreamEntry> sentEntries = node.readRange(
                                    key, after, upTo, reverse, maxEntries, Long.MAX_VALUE)
                            .entries();
                    scheduler.trace(() -> "%s > %s range %s after %s to %s = %d entries"
                            .formatted(client, address, key, after, upTo, sentEntries.size()));
                    checkReply(connection, sentEntries, maxBytes);
                    replyConsumer.accept(node.readRange(key, after, upTo, reverse, maxEntries, maxBytes));
                },
                0);
        return requireRunId(address, expectedRunId, connection, reply);
    }

    @Override
    public CompletableFuture<Map<String, EntryPage>> readStreams(
            String address,
            String expectedRunId,
            Map<String, Position> after,
            int maxEntries,
            int maxBytes,
            long blockMillis) {
        SimulatedConnection connection =
                getConnection(address, blockMillis == 0 ? ConnectionType.BULK : ConnectionType.BLOCKING_READ);
        CompletableFuture<Map<String, EntryPage>> reply = connection.send(
                (server, _, replyConsumer) -> {
                    SimulatedNode node = routeCall(server, address, () -> List.copyOf(after.keySet()));
                    new StreamRead(connection, node, after, maxEntries, maxBytes, replyConsumer).start(blockMillis);
                },
                blockMillis);
        return requireRunId(address, expectedRunId, connection, reply);
    }

    /** Asks a reachable primary if there is one, as the real transport does after it has tried the others. */
    @Override
    public CompletableFuture<SlotMap> fetchSlotMap(List<Address> seeds) {
        SimulatedRedisCluster redisCluster = network.getRedisCluster();
        List<SimulatedServer> primaries = redisCluster.listPrimaries();
        SimulatedServer member = primaries.stream()
                .filter(primary -> primary.isAlive() && !primary.isPaused() && network.isReachable(client, primary))
                .findFirst()
                .orElse(primaries.getFirst());
        return queryMember(member.address, _ -> redisCluster.drawSlotMap());
    }

    @Override
    public CompletableFuture<List<Integer>> findSlotsWithKey(SlotMap.Shard shard, String key) {
        return queryMember(
                shard.primary().toString(),
                server -> IntStream.range(0, SimulatedRedisCluster.SLOT_COUNT)
                        .filter(slot -> shard.ownsSlot(slot) && mayHaveKey(server, slot, key))
                        .boxed()
                        .toList());
    }

    private static boolean mayHaveKey(SimulatedServer server, int slot, String key) {
        SimulatedNode node = server.routeCall(slot, List::of);
        return node.isMigrating() || node.getKeyspace().hasKey(key);
    }

    @Override
    public CompletableFuture<Address> findPrimary(String address) {
        return completedFuture(Address.parse(network.resolveServer(address).address));
    }

    @Override
    public CompletableFuture<ServerIdentity> identifyServer(Address member) {
        return queryMember(member.toString(), SimulatedServer::getIdentity);
    }

    private <T> CompletableFuture<T> queryMember(String address, Function<SimulatedServer, T> query) {
        return getConnection(address, ConnectionType.CONTROL)
                .send((server, _, replyConsumer) -> replyConsumer.accept(query.apply(server)), 0);
    }

    @Override
    public FetchLimiter getFetchLimiter() {
        return fetchLimiter;
    }

    @Override
    public void abortConnections(String address) {
        for (ConnectionType type : ConnectionType.values()) {
            SimulatedConnection connection = connections.remove(new ConnectionKey(address, type));
            if (connection != null) {
                connection.abort("was removed from the view while a request was in flight");
            }
        }
    }

    private SimulatedConnection getConnection(String address, ConnectionType type) {
        return connections.compute(
                new ConnectionKey(address, type),
                (_, existing) -> existing != null && existing.isUsable()
                        ? existing
                        : new SimulatedConnection(network, loop, client, address));
    }

    private String describeCall(String address, ScriptCall call) {
        return client + " > " + address + " " + call.getScript() + " "
                + formatValues(call.getKeys().subList(1, call.getKeys().size())) + " | "
                + formatValues(
                        call.getArguments().subList(1, call.getArguments().size()));
    }

    private static String formatValues(List<?> values) {
        return values.stream()
                .map(value -> value instanceof byte[] bytes ? new String(bytes, ISO_8859_1) : value.toString())
                .map(text -> BINARY_SUFFIX.matcher(text).replaceFirst("~"))
                .collect(Collectors.joining(" "));
    }

    private final class StreamRead implements BooleanSupplier {
        private final SimulatedConnection connection;
        private final SimulatedNode node;
        private final Map<String, Position> after = new LinkedHashMap<>();
        private final int maxEntries;
        private final int maxBytes;
        private final Consumer<Map<String, EntryPage>> replyConsumer;
        private boolean isCompleted;

        StreamRead(
                SimulatedConnection connection,
                SimulatedNode node,
                Map<String, Position> after,
                int maxEntries,
                int maxBytes,
                Consumer<Map<String, EntryPage>> replyConsumer) {
            this.node = node;
            this.connection = connection;
            after.forEach(
                    (key, position) -> this.after.put(key, position.equals(Position.END) ? findLastId(key) : position));
            this.maxEntries = maxEntries;
            this.maxBytes = maxBytes;
            this.replyConsumer = replyConsumer;
        }

        private Position findLastId(String key) {
            var entries = node.getKeyspace().getEntries(new String(key.getBytes(UTF_8), ISO_8859_1));
            return entries.isEmpty() ? Position.START : entries.lastKey();
        }

        void start(long blockMillis) {
            if (blockMillis == 0) {
                replyConsumer.accept(node.readStreams(after, maxEntries, maxBytes));
            } else if (!getAsBoolean()) {
                node.addBlockedRead(this);
                scheduler.schedule(blockMillis, () -> {
                    if (!isCompleted) {
                        node.removeBlockedRead(this);
                        replyConsumer.accept(Map.of());
                    }
                });
            }
        }

        @Override
        public boolean getAsBoolean() {
            Map<String, EntryPage> pages = node.readStreams(after, maxEntries, maxBytes);
            isCompleted = !pages.isEmpty();
            if (isCompleted) {
                List<StreamEntry> sentEntries = node.readStreams(after, maxEntries, Integer.MAX_VALUE).values().stream()
                        .flatMap(page -> page.entries().stream())
                        .toList();
                checkReply(connection, sentEntries, maxBytes);
                replyConsumer.accept(pages);
            }
            return isCompleted;
        }
    }
}
