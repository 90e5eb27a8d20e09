package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ValueOutput;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.PeriodicTask;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.SentinelAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Queries a server's configuration, its ACL and its view of the topology. Confined to the event loop. */
public final class DiagnosticsClient {
    private static final String CHECK_ACL_SCRIPT = Script.readSource(DiagnosticsClient.class, "check_acl");

    private final ConnectionFactory connectionFactory;

    /** @param connectionFactory opens the connections, and supplies the event loop */
    public DiagnosticsClient(ConnectionFactory connectionFactory) {
        this.connectionFactory = connectionFactory;
    }

    /**
     * Runs INFO.
     *
     * @param address the server
     * @return the fields of the default sections, or a {@link NodeException}
     */
    public CompletableFuture<ServerInfo> fetchInfo(String address) {
        return sendOne(
                        address,
                        RedisRequest.of(CommandType.INFO, new ValueOutput<>(ByteArrayCodec.INSTANCE), List.of()))
                .thenApply(ServerInfo::parse);
    }

    /**
     * Checks command lines against the ACL of this client's user, without running them.
     *
     * @param address the server
     * @param commandLines each a command and its arguments, separated by spaces
     * @return the distinct names of the commands that are denied or unknown, or a {@link NodeException}
     */
    public CompletableFuture<List<String>> findDeniedCommands(String address, List<String> commandLines) {
        List<ByteSlice> arguments = Stream.concat(Stream.of(CHECK_ACL_SCRIPT, "0"), commandLines.stream())
                .map(RawArguments::toArgument)
                .toList();
        return sendOne(address, RedisRequest.of(CommandType.EVAL, new ScriptReplyOutput(), arguments))
                .thenApply(names -> names.stream()
                        .map(name -> new String((byte[]) name, UTF_8))
                        .distinct()
                        .toList());
    }

    /**
     * Asks one Sentinel for a primary.
     *
     * @param sentinel one of the group's Sentinels
     * @param group the master name and the database
     * @return the primary according to that Sentinel, or a {@link NodeException}
     */
    public CompletableFuture<Address> querySentinel(Address sentinel, SentinelAddress group) {
        return connectionFactory.getSentinelClient().querySentinel(sentinel, group);
    }

    /**
     * Runs a command on a member of a Redis Cluster, which may be a replica.
     *
     * @param member the server
     * @param commandLine a command and its arguments, separated by spaces
     * @return the strings in the reply, in order, or a {@link NodeException}
     */
    public CompletableFuture<List<String>> queryMember(Address member, String commandLine) {
        List<String> tokens = List.of(commandLine.split(" ", -1));
        var request = RedisRequest.of(
                CommandType.valueOf(tokens.getFirst()),
                new ScriptReplyOutput(),
                tokens.stream().skip(1).map(RawArguments::toArgument).toList());
        return sendAll(member.toString(), ConnectionPurpose.CLUSTER_MEMBER, List.of(request))
                .thenApply(replies -> replies.getFirst().stream()
                        .filter(byte[].class::isInstance)
                        .map(value -> new String((byte[]) value, UTF_8))
                        .toList());
    }

    /** Pipelines commands whose replies are strings. Each command is a list of its name and its arguments. */
    CompletableFuture<List<String>> runCommands(String address, List<List<String>> commands) {
        return sendAll(
                        address,
                        ConnectionPurpose.NODE,
                        commands.stream().map(DiagnosticsClient::createRequest).toList())
                .thenApply(replies ->
                        replies.stream().map(reply -> new String(reply, UTF_8)).toList());
    }

    private static RedisRequest<byte[]> createRequest(List<String> command) {
        return RedisRequest.of(
                CommandType.valueOf(command.getFirst()),
                new ValueOutput<>(ByteArrayCodec.INSTANCE),
                command.stream().skip(1).map(RawArguments::toArgument).toList());
    }

    /** As in {@link ConnectionPool}, time spent on class loading must not count against the server. */
    private void checkTimeout(RedisConnection connection) {
        if (!connectionFactory.isInitializingChannel()) {
            connection.checkTimeout();
        }
    }

    private <T> CompletableFuture<T> sendOne(String address, RedisRequest<T> request) {
        return sendAll(address, ConnectionPurpose.NODE, List.of(request)).thenApply(List::getFirst);
    }

    private <T> CompletableFuture<List<T>> sendAll(
            String address, ConnectionPurpose purpose, List<RedisRequest<T>> requests) {
        var connection = new RedisConnection(address, purpose, connectionFactory, 0);
        CompletableFuture<List<T>> replies = Futures.collectAll(requests.stream()
                .map(request -> connection.send(request, connectionFactory.getIdleTimeoutMillis()))
                .toList());
        new PeriodicTask(
                        connectionFactory.getLoop(),
                        RedisConnection.TICK_MILLIS,
                        () -> checkTimeout(connection),
                        () -> !replies.isDone())
                .start();
        Futures.runOnCompletion(replies, () -> connection.abort("was disconnected after its last reply"));
        return replies;
    }
}
