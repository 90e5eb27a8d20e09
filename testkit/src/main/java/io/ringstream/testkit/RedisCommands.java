package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/** Sends each command on a connection of its own, so kills and restarts leave no stale state. */
final class RedisCommands {
    private static final int REPLY_TIMEOUT_MILLIS = 10_000;

    private final InetSocketAddress server;
    private final @Nullable String password;

    RedisCommands(InetSocketAddress server, @Nullable String password) {
        this.server = server;
        this.password = password;
    }

    List<String> call(String... command) {
        if (command.length == 0) {
            throw new IllegalArgumentException("The command is empty");
        }
        return callPipelined(List.of(List.of(command))).getFirst();
    }

    List<List<String>> callPipelined(List<List<String>> pipeline) {
        try {
            return sendPipeline(pipeline);
        } catch (JedisException e) {
            // The message contains only the command name, because the arguments may contain a password.
            throw new IllegalStateException(
                    pipeline.getFirst().getFirst() + " failed on port " + server.getPort() + ": " + e.getMessage(), e);
        }
    }

    /** Any reply except LOADING means ready, because a test may configure a server that rejects PING. */
    boolean isReady() {
        try {
            sendPipeline(List.of(List.of("PING")));
            return true;
        } catch (JedisDataException e) {
            return !String.valueOf(e.getMessage()).startsWith("LOADING");
        } catch (JedisConnectionException e) {
            return false;
        }
    }

    private List<List<String>> sendPipeline(List<List<String>> pipeline) {
        try (Connection connection = new Connection(server.getHostString(), server.getPort())) {
            connection.connect();
            connection.setSoTimeout(REPLY_TIMEOUT_MILLIS);
            if (password != null) {
                connection.sendCommand(Protocol.Command.AUTH, password);
                connection.getOne();
            }
            for (List<String> command : pipeline) {
                connection.sendCommand(
                        () -> command.getFirst().getBytes(UTF_8),
                        command.stream().skip(1).toArray(String[]::new));
            }
            List<List<String>> replies = new ArrayList<>();
            while (replies.size() < pipeline.size()) {
                replies.add(flattenReply(connection.getOne()).toList());
            }
            return replies;
        }
    }

    private static Stream<String> flattenReply(@Nullable Object reply) {
        return switch (reply) {
            case null -> Stream.of("");
            case List<?> items -> items.stream().flatMap(RedisCommands::flattenReply);
            case byte[] bytes -> Stream.of(new String(bytes, UTF_8));
            default -> Stream.of(reply.toString());
        };
    }
}
