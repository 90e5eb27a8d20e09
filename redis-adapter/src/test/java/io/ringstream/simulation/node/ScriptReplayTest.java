package io.ringstream.simulation.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.lettuce.core.Range;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.StreamMessage;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.scenario.SimulationRun;
import io.ringstream.testkit.RedisServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Replays the script calls of complete runs on a real server, which must return the same reply to each. */
class ScriptReplayTest {
    private static final int MIN_SEEDS = 4;
    private static final int MAX_SEEDS = 100;
    private static final byte[] CLOCK_KEY = {'t'};

    private record RecordedCall(ScriptCall call, String runId, List<String> timeReply, Object reply) {}

    private record NodeLog(List<RecordedCall> calls, Keyspace keyspace) {}

    private final Map<Script, String> scriptHashes = new HashMap<>();

    @Test
    @SuppressWarnings("FutureReturnValueIgnored") // a later reply on the same connection shows the effect
    void realServerReturnsSameRepliesAsSimulatedNode() throws Exception {
        Set<String> uncoveredScripts = new TreeSet<>();
        for (var field : Script.class.getFields()) {
            uncoveredScripts.add(field.get(null).toString());
        }
        // It reports the server's memory, and changes nothing.
        uncoveredScripts.remove(Script.DESCRIBE_NODE.toString());
        // A restore is not simulated: RestoreTest runs its scripts on real servers.
        uncoveredScripts.removeAll(List.of(Script.PREPARE_RESTORE.toString(), Script.RESTORE_NODE.toString()));
        // Small hashes keep their order, as the simulated ones do.
        try (RedisServer server = RedisServer.start("--hash-max-listpack-value", "1000000");
                RedisClient client = RedisClient.create(server.uri())) {
            RedisAsyncCommands<byte[], byte[]> redis =
                    client.connect(ByteArrayCodec.INSTANCE).async();
            for (long seed = 1; seed <= MIN_SEEDS || (seed <= MAX_SEEDS && !uncoveredScripts.isEmpty()); seed++) {
                for (NodeLog nodeLog : recordNodeLogs(seed)) {
                    List<RecordedCall> calls = nodeLog.calls();
                    if (seed <= MIN_SEEDS
                            || calls.stream().map(this::getScriptName).anyMatch(uncoveredScripts::contains)) {
                        redis.flushall();
                        replayCalls(redis, calls, seed);
                        compareEntries(redis, nodeLog.keyspace());
                        calls.stream().map(this::getScriptName).forEach(uncoveredScripts::remove);
                    }
                }
            }
        }
        assertEquals(Set.of(), uncoveredScripts, "scripts that no run has used");
    }

    /** Returns each standalone node's calls up to the first fault that replaced its keyspace. */
    private static List<NodeLog> recordNodeLogs(long seed) {
        Map<SimulatedNode, List<RecordedCall>> calls = new LinkedHashMap<>();
        Map<SimulatedNode, Keyspace> initialKeyspaces = new HashMap<>();
        new SimulationRun(seed, new Lua(), null)
                .addObserver(new SimulatedNode.NodeObserver() {
                    @Override
                    public void onScriptReply(SimulatedNode node, ScriptCall call, Object reply) {
                        if (node.slot == SimulatedNode.NO_SLOT
                                && initialKeyspaces
                                        .computeIfAbsent(node, SimulatedNode::getKeyspace)
                                        .equals(node.getKeyspace())
                                && !call.getScript().equals(Script.DESCRIBE_NODE)) {
                            calls.computeIfAbsent(node, _ -> new ArrayList<>())
                                    .add(new RecordedCall(
                                            call, node.server.getRunId(), node.server.getTimeReply(), reply));
                        }
                    }
                })
                .run();
        return calls.entrySet().stream()
                .map(node -> new NodeLog(node.getValue(), initialKeyspaces.get(node.getKey())))
                .toList();
    }

    private static void compareEntries(RedisAsyncCommands<byte[], byte[]> redis, Keyspace keyspace) {
        for (String key : keyspace.getStreamKeys()) {
            assertEquals(
                    redis.xrange(key.getBytes(ISO_8859_1), Range.unbounded()).toCompletableFuture().join().stream()
                            .map(StreamMessage::getId)
                            .toList(),
                    keyspace.getEntries(key).keySet().stream()
                            .map(Object::toString)
                            .toList(),
                    key);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a later reply on the same connection shows the effect
    private void replayCalls(RedisAsyncCommands<byte[], byte[]> redis, List<RecordedCall> calls, long seed) {
        List<RedisFuture<List<Object>>> replies = new ArrayList<>();
        for (RecordedCall recorded : calls) {
            String sha = scriptHashes.computeIfAbsent(
                    recorded.call().getScript(),
                    script -> redis.scriptLoad(
                                    script.getSource().replace("call('TIME')", "call('HMGET', 't', 's', 'u')"))
                            .toCompletableFuture()
                            .join());
            redis.hset(
                    CLOCK_KEY,
                    Map.of(
                            toBytes("s"),
                            toBytes(recorded.timeReply().get(0)),
                            toBytes("u"),
                            toBytes(recorded.timeReply().get(1))));
            List<byte[]> arguments = new ArrayList<>(recorded.call().getArguments());
            arguments.add(0, toBytes(recorded.runId()));
            byte[][] keys = recorded.call().getKeys().toArray(byte[][]::new);
            replies.add(redis.evalsha(sha, ScriptOutputType.MULTI, keys, arguments.toArray(byte[][]::new)));
            // With no other client, the commands of a transaction need no MULTI.
            for (List<String> command : SimulatedNode.listStagedCommands(recorded.call(), recorded.runId())) {
                var commandArguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
                command.stream().skip(1).forEach(argument -> commandArguments.add(argument.getBytes(ISO_8859_1)));
                redis.dispatch(
                        CommandType.valueOf(command.get(0)),
                        new ArrayOutput<>(ByteArrayCodec.INSTANCE),
                        commandArguments);
            }
        }
        for (int i = 0; i < calls.size(); i++) {
            Object realReply = replies.get(i)
                    .<Object>handle((values, error) -> error == null ? values : error)
                    .toCompletableFuture()
                    .join();
            assertEquals(
                    normalizeReply(realReply),
                    normalizeReply(calls.get(i).reply()),
                    getScriptName(calls.get(i)) + ", call " + i + " of seed " + seed);
        }
    }

    private String getScriptName(RecordedCall recorded) {
        return recorded.call().getScript().toString();
    }

    private static Object normalizeReply(Object reply) {
        if (reply instanceof List<?> values) {
            return values.stream().map(ScriptReplayTest::normalizeReply).toList();
        }
        if (reply instanceof Throwable error) {
            return error.getMessage().substring(0, error.getMessage().indexOf(' '));
        }
        return reply instanceof byte[] text ? new String(text, ISO_8859_1) : reply;
    }

    private static byte[] toBytes(String text) {
        return text.getBytes(UTF_8);
    }
}
