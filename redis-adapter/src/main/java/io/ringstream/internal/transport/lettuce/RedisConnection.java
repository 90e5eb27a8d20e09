package io.ringstream.internal.transport.lettuce;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ValueOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.ConnectionState;
import io.ringstream.internal.transport.InFlightRequests;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.ShardAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection, from its opening to its first failure. It never reconnects, so all of its requests reach the server process
 * whose run id it has read. Confined to the event loop.
 */
final class RedisConnection {
    /** The interval at which the owner calls {@link #checkTimeout}. */
    static final long TICK_MILLIS = 100;

    private final NodeAddress nodeAddress;
    private final ConnectionPurpose purpose;
    private final EventLoop loop;
    private final boolean usesTls;
    private final TransferMonitor transferMonitor = new TransferMonitor();
    private final InFlightRequests inFlightRequests;

    /** Each sends one request that arrived before the state was {@code READY}. */
    private final List<Runnable> queuedSends = new ArrayList<>();

    /** Volatile, because the connecting thread reads it. */
    private volatile ConnectionState state = ConnectionState.CONNECTING;

    /** Null until the state has been {@code IDENTIFYING}. */
    private @Nullable StatefulRedisConnection<byte[], byte[]> delegate;

    /** Empty until the state has been {@code READY}. */
    private String runId = "";

    /** The server that {@code nodeAddress} was resolved to; null before that. */
    private @Nullable Address server;

    /** The subject of error messages: {@code nodeAddress}, and {@code server} if that is another one. */
    private String address;

    /** Starts connecting. {@code writeTimeoutCount} is that of the connection which this one replaces, or else 0. */
    RedisConnection(
            String address, ConnectionPurpose purpose, ConnectionFactory connectionFactory, int writeTimeoutCount) {
        this.address = address;
        this.nodeAddress = NodeAddress.parse(address);
        this.purpose = purpose;
        this.loop = connectionFactory.getLoop();
        this.usesTls = connectionFactory.usesTls();
        this.inFlightRequests = new InFlightRequests(writeTimeoutCount);
        Futures.addCallbacks(
                connectionFactory.findPrimary(nodeAddress),
                primary -> connect(primary, connectionFactory),
                failure -> loop.execute(() -> close(failure)));
    }

    /** Returns true if the connection was opened to another server than {@code primary}. */
    boolean isToOtherServerThan(Address primary) {
        return server != null && !server.equals(primary);
    }

    /** Returns false if the connection must be replaced before the next request. */
    boolean isUsable() {
        return switch (state) {
            case CONNECTING, IDENTIFYING -> true;
            case READY -> requireNonNull(delegate).isOpen();
            case CLOSED -> false;
        };
    }

    int getWriteTimeoutCount() {
        return inFlightRequests.getWriteTimeoutCount();
    }

    /** Returns the run id of a node's server, which is known before the first reply. */
    String getRunId() {
        return runId;
    }

    /** See {@link InFlightRequests#hasWaitedFor}. */
    boolean hasWaitedFor(long minIdleMillis) {
        return inFlightRequests.hasWaitedFor(minIdleMillis);
    }

    /** Sends a request, or queues it until the run id is known. The connection must not be closed. */
    <T> CompletableFuture<T> send(RedisRequest<T> request, long idleTimeoutMillis) {
        var reply = new CompletableFuture<T>();
        inFlightRequests.add(reply, idleTimeoutMillis, request::countBytes);
        switch (state) {
            case CONNECTING, IDENTIFYING -> queuedSends.add(() -> sendNow(request, reply));
            case READY -> sendNow(request, reply);
            case CLOSED -> throw new IllegalStateException("the connection to " + address + " is closed");
        }
        return reply;
    }

    /** Counts one tick, and aborts the connection if it has timed out. Bytes in either direction restart the timeout. */
    void checkTimeout() {
        if (transferMonitor.pollProgress()) {
            inFlightRequests.recordActivity();
        }
        if (inFlightRequests.advanceIdleTime(TICK_MILLIS, state)) {
            abort(
                    usesTls && state != ConnectionState.READY
                            ? "does not answer; is it running, and does it use TLS?"
                            : "does not answer");
        }
    }

    /** Closes the connection, and fails its requests with {@code problem}. They are in doubt only if they were sent. */
    void abort(String problem) {
        close(new NodeException(address, Kind.NO_RESPONSE, state == ConnectionState.READY, problem));
    }

    private void connect(Address primary, ConnectionFactory connectionFactory) {
        server = primary;
        if (!primary.equals(nodeAddress.getContactAddress())) {
            address = nodeAddress + " (at " + primary + ")";
        }
        addLoopCallbacks(
                connectionFactory.openConnection(primary, purpose, () -> state != ConnectionState.CLOSED),
                this::onConnected,
                failure -> close(ConnectFailures.toNodeException(address, failure)));
    }

    private void onConnected(StatefulRedisConnection<byte[], byte[]> connection) {
        delegate = connection;
        if (state == ConnectionState.CLOSED) {
            closeDelegate();
            return;
        }
        state = ConnectionState.IDENTIFYING;
        inFlightRequests.recordActivity();
        if (purpose != ConnectionPurpose.NODE) {
            becomeReady();
            return;
        }
        dispatch(
                _ -> transferMonitor.createInstallingCommand(
                        CommandType.INFO, new ValueOutput<>(ByteArrayCodec.INSTANCE)),
                reply -> onServerInfo(ServerInfo.parse(reply)),
                this::close);
    }

    private void onServerInfo(ServerInfo info) {
        try {
            info.requireSuitable(address, nodeAddress instanceof ShardAddress);
        } catch (NodeException unsuitable) {
            close(unsuitable);
            return;
        }
        runId = info.getRunId();
        becomeReady();
    }

    private void becomeReady() {
        state = ConnectionState.READY;
        queuedSends.forEach(Runnable::run);
        queuedSends.clear();
    }

    private <T> void sendNow(RedisRequest<T> request, CompletableFuture<T> reply) {
        dispatch(
                request,
                value -> {
                    inFlightRequests.remove(reply);
                    reply.complete(value);
                },
                failure -> {
                    inFlightRequests.remove(reply);
                    reply.completeExceptionally(failure);
                });
    }

    /** If the connection fails, neither callback runs: {@link #close} fails the requests in flight. */
    private <T> void dispatch(RedisRequest<T> request, Consumer<T> onReply, Consumer<NodeException> onErrorReply) {
        var command = new AsyncCommand<>(request.createCommand(runId));
        requireNonNull(delegate).dispatch(command);
        addLoopCallbacks(
                command,
                value -> {
                    inFlightRequests.recordActivity();
                    if (state != ConnectionState.CLOSED) {
                        onReply.accept(value);
                    }
                },
                failure -> {
                    if (failure instanceof RedisCommandExecutionException) {
                        handleErrorReply(request.translateError(String.valueOf(failure.getMessage())), onErrorReply);
                    } else {
                        abort(
                                state == ConnectionState.READY
                                        ? RedisTransport.CONNECTION_CLOSED
                                        : ConnectFailures.CLOSED_WITHOUT_REPLY);
                    }
                });
    }

    private void handleErrorReply(String errorReply, Consumer<NodeException> onErrorReply) {
        NodeException failure = NodeException.fromErrorReply(address, errorReply);
        inFlightRequests.recordActivity();
        onErrorReply.accept(failure);
        if (NodeException.hasKind(failure, Kind.DENIED)
                || NodeException.hasKind(failure, Kind.UNSUITABLE)
                || NodeException.hasKind(failure, Kind.MOVED)) {
            // A new connection may get rotated credentials, or resolve the address to another server.
            abort("was disconnected after it rejected a call");
        }
    }

    /** Runs the callback in a task of its own, so that the protocol never runs inside Lettuce's decoder or inside a send. */
    @SuppressWarnings("FutureReturnValueIgnored") // The handler only submits a task.
    private <T> void addLoopCallbacks(
            CompletableFuture<T> future, Consumer<T> onSuccess, Consumer<Throwable> onFailure) {
        future.whenComplete((value, error) -> loop.execute(() -> {
            if (error == null) {
                onSuccess.accept(value);
            } else {
                onFailure.accept(error);
            }
        }));
    }

    private void close(RingstreamException failure) {
        if (state != ConnectionState.CLOSED) {
            state = ConnectionState.CLOSED;
            closeDelegate();
            inFlightRequests.failAll(loop, failure);
        }
    }

    private void closeDelegate() {
        // Lettuce logs a warning for a second close, and closes every connection itself when its client shuts down.
        if (delegate instanceof RedisChannelHandler<?, ?> handler && !handler.isClosed()) {
            var _ = handler.closeAsync();
        }
    }
}
