package io.ringstream.internal.transport.lettuce;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.concurrent.PeriodicTask;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.RedisTransport.ConnectionType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * Connections of one purpose, with their timeouts. Each is opened on first use, and replaced on the first use after its failure.
 * Confined to the event loop.
 */
final class ConnectionPool {
    /** {@code index} is 0 for the regular connection, and counts the spare ones from 1. */
    record Key(String address, ConnectionType type, int index) {
        Key(String address, ConnectionType type) {
            this(address, type, 0);
        }
    }

    private final ConnectionFactory connectionFactory;
    private final ConnectionPurpose purpose;
    private final PeriodicTask timeoutCheck;
    private final Map<Key, RedisConnection> connections = new HashMap<>();

    ConnectionPool(ConnectionFactory connectionFactory, ConnectionPurpose purpose) {
        this.connectionFactory = connectionFactory;
        this.purpose = purpose;
        this.timeoutCheck = new PeriodicTask(
                connectionFactory.getLoop(),
                RedisConnection.TICK_MILLIS,
                this::checkTimeouts,
                () -> connections.values().stream().anyMatch(connection -> connection.hasWaitedFor(0)));
    }

    /** @param blockMillis how long the server may wait before it replies */
    <T> CompletableFuture<T> send(Key key, RedisRequest<T> request, long blockMillis) {
        RedisConnection connection = getOrOpenConnection(key);
        timeoutCheck.start();
        return connection.send(request, connectionFactory.getIdleTimeoutMillis() + blockMillis);
    }

    RedisConnection getOrOpenConnection(Key key) {
        RedisConnection existing = connections.get(key);
        if (existing != null && existing.isUsable()) {
            return existing;
        }
        int writeTimeoutCount = 0;
        if (existing != null) {
            existing.abort(RedisTransport.CONNECTION_CLOSED);
            writeTimeoutCount = existing.getWriteTimeoutCount();
        }
        var replacement = new RedisConnection(key.address(), purpose, connectionFactory, writeTimeoutCount);
        connections.put(key, replacement);
        return replacement;
    }

    boolean hasWaitedFor(Key key, long minIdleMillis) {
        RedisConnection connection = connections.get(key);
        return connection != null && connection.hasWaitedFor(minIdleMillis);
    }

    List<String> listAddresses() {
        return connections.keySet().stream().map(Key::address).distinct().toList();
    }

    /** Returns the connection that the preceding {@link #send} with {@code key} has used. */
    RedisConnection getLastConnection(Key key) {
        return requireNonNull(connections.get(key));
    }

    /** Closes the connections to {@code address} that match {@code filter}, and fails their requests with {@code problem}. */
    void abortConnections(String address, Predicate<RedisConnection> filter, String problem) {
        connections.entrySet().removeIf(entry -> {
            boolean matches = entry.getKey().address().equals(address) && filter.test(entry.getValue());
            if (matches) {
                entry.getValue().abort(problem);
            }
            return matches;
        });
    }

    /** The time that a CPU-starved process spends on class loading must not count against the servers. */
    private void checkTimeouts() {
        if (!connectionFactory.isInitializingChannel()) {
            connections.values().forEach(RedisConnection::checkTimeout);
        }
    }
}
