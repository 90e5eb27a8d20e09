package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.ShardAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * A blocking connection to the server of one key outside the cluster. If it fails, the request is retried on a new one with a lower
 * size limit. In a Redis Cluster or a Sentinel group, each new connection goes to the key's current primary.
 */
final class ExternalConnection implements AutoCloseable {
    /**
     * The size of one request and its reply. One entry is always allowed.
     *
     * @param maxBytes applies where the entries' sizes are known in advance
     * @param maxUnsizedCount the number of entries where they are not
     */
    record SizeLimit(int maxBytes, int maxUnsizedCount) {}

    /** One attempt at a request. An earlier attempt may have been executed in part. */
    interface Request<T> {
        T execute(SizeLimit limit, boolean isRetry);
    }

    /** The server replied with an error. The connection remains usable. */
    static final class ErrorReplyException extends RuntimeException {
        private static final long serialVersionUID = 1;

        private ErrorReplyException(String reply) {
            super(reply);
        }
    }

    private static final class ConnectionFailedException extends RuntimeException {
        private static final long serialVersionUID = 1;

        private ConnectionFailedException(String problem) {
            super(problem);
        }
    }

    /** The server has not executed a command because of a failover or a slot move. */
    private static final class RedirectException extends RuntimeException {
        private static final long serialVersionUID = 1;

        private RedirectException(String reply) {
            super(reply);
        }
    }

    /** ASK is not followed: the request waits until the slot's migration is complete. */
    private static final Pattern REDIRECT_REPLY =
            Pattern.compile("(MOVED|ASK|TRYAGAIN|CLUSTERDOWN|READONLY|MASTERDOWN|LOADING) ");

    /** Twice Sentinel's default failure timeout, and four times that of Redis Cluster. */
    private static final Duration FAILOVER_TIMEOUT = Duration.ofSeconds(60);

    private static final List<SizeLimit> SIZE_LIMITS =
            List.of(new SizeLimit(2 << 20, 16), new SizeLimit(256 << 10, 2), new SizeLimit(1, 1));

    /** After this many successful requests, the next larger limit is tried again. */
    private static final int RECOVERY_REQUEST_COUNT = 64;

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(250);

    /** The progress of a request in socket buffers cannot be observed, so its timeout is extended by its transfer time at this rate. */
    private static final int BUFFERED_BYTES_PER_MILLI = 32;

    private static final int MAX_BUFFERED_BYTES = 4 << 20;

    private final Duration idleTimeout;
    private final ConnectionFactory connectionFactory;

    /** The configured address or, once that has turned out to be a Redis Cluster member, the slot of the key. */
    private NodeAddress address;

    /** The server of {@code connection}. */
    private Address server;

    private StatefulRedisConnection<byte[], byte[]> connection;
    private TransferMonitor transferMonitor = new TransferMonitor();
    private int sizeLimitIndex;
    private int successCount;

    /** @param idleTimeout how long a request may go without a byte sent or received */
    ExternalConnection(NodeAddress configuredAddress, byte[] key, ConnectionConfig config, Duration idleTimeout) {
        this.address = configuredAddress instanceof ShardAddress shard ? shard.member() : configuredAddress;
        this.idleTimeout = idleTimeout;
        this.connectionFactory = new ConnectionFactory(config);
        try {
            this.server = findPrimary();
            this.connection = openConnection(server);
            if (address instanceof Address && providesSlotMap()) {
                // The other members must be known before this one fails.
                awaitLookup(() -> connectionFactory.getSlotMapClient().fetchSlotMap(List.of(server)));
                this.address = new ShardAddress(server, SlotHash.getSlot(key));
            }
        } catch (RuntimeException e) {
            connectionFactory.close();
            throw e;
        }
    }

    /**
     * Tolerates as many connection failures as there are size limits, so the last attempt is for a single entry. Redirects do not
     * count, and are retried for {@link #FAILOVER_TIMEOUT}.
     */
    <T> T executeWithRetries(Request<T> request) {
        long deadlineNanos = computeFailoverDeadline();
        int failureCount = 0;
        for (boolean isRetry = false; ; isRetry = true) {
            try {
                T result = request.execute(SIZE_LIMITS.get(sizeLimitIndex), isRetry);
                if (sizeLimitIndex > 0 && ++successCount == RECOVERY_REQUEST_COUNT) {
                    sizeLimitIndex--;
                    successCount = 0;
                }
                return result;
            } catch (ErrorReplyException e) {
                throw translateErrorReply(String.valueOf(e.getMessage()));
            } catch (RedirectException e) {
                awaitRetry(translateErrorReply(String.valueOf(e.getMessage())), deadlineNanos);
            } catch (ConnectionFailedException e) {
                if (++failureCount == SIZE_LIMITS.size()) {
                    throw new RingstreamException(
                            Reason.UNREACHABLE,
                            server + " failed a request " + failureCount
                                    + " times, the last time at the smallest size: " + e.getMessage());
                }
                sizeLimitIndex = Math.min(sizeLimitIndex + 1, SIZE_LIMITS.size() - 1);
                successCount = 0;
                deadlineNanos = computeFailoverDeadline();
            }
            reconnect(deadlineNanos);
        }
    }

    /** Returns true if the connection was to another server than the current primary, and has been replaced. */
    boolean reconnectIfPrimaryChanged() {
        boolean hasChanged = !findPrimary().equals(server);
        if (hasChanged) {
            reconnect(computeFailoverDeadline());
        }
        return hasChanged;
    }

    /** Sends one command, and blocks for its reply. Only for use within {@link #executeWithRetries}. */
    <T> T send(Command<byte[], byte[], T> command) {
        return sendAll(List.of(command), 0).getFirst();
    }

    /**
     * Pipelines the commands, and blocks for their replies. Only for use within {@link #executeWithRetries}.
     *
     * @param largestCommandBytes 0 if all commands are small
     */
    <T> List<T> sendAll(List<Command<byte[], byte[], T>> commands, int largestCommandBytes) {
        List<AsyncCommand<byte[], byte[], T>> pendingCommands =
                commands.stream().map(AsyncCommand::new).toList();
        connection.dispatch(List.<RedisCommand<byte[], byte[], ?>>copyOf(pendingCommands));
        List<T> replies = new ArrayList<>();
        Duration timeout =
                idleTimeout.plusMillis(Math.min(largestCommandBytes, MAX_BUFFERED_BYTES) / BUFFERED_BYTES_PER_MILLI);
        pendingCommands.forEach(command -> replies.add(awaitReply(command, timeout)));
        return replies;
    }

    @Override
    public void close() {
        connectionFactory.close();
    }

    /** A standalone server rejects CLUSTER SLOTS. */
    private boolean providesSlotMap() {
        return executeWithRetries((_, _) -> {
            try {
                return !send(new Command<>(
                                CommandType.CLUSTER,
                                new NestedMultiOutput<>(ByteArrayCodec.INSTANCE),
                                new CommandArgs<>(ByteArrayCodec.INSTANCE).add("SLOTS")))
                        .isEmpty();
            } catch (ErrorReplyException _) {
                return false;
            }
        });
    }

    private boolean followsFailovers() {
        return !(address instanceof Address);
    }

    private NodeException translateErrorReply(String reply) {
        NodeException failure = NodeException.fromErrorReply(server.toString(), reply);
        return NodeException.hasKind(failure, Kind.MOVED) && !followsFailovers()
                ? NodeException.notExecuted(
                        server.toString(),
                        Kind.DENIED,
                        "is a Redis Cluster member that does not own the stream's slot, and its user lacks +cluster|slots")
                : failure;
    }

    private void reconnect(long deadlineNanos) {
        var _ = connection.closeAsync();
        while (true) {
            try {
                server = findPrimary();
                connection = openConnection(server);
                return;
            } catch (RingstreamException failure) {
                if (!followsFailovers() || failure.reason() != Reason.UNREACHABLE) {
                    throw failure;
                }
                awaitRetry(failure, deadlineNanos);
            }
        }
    }

    private static long computeFailoverDeadline() {
        return System.nanoTime() + FAILOVER_TIMEOUT.toNanos();
    }

    /** Sleeps for one poll interval, or throws {@code failure} if {@code deadlineNanos} has passed. */
    private static void awaitRetry(RingstreamException failure, long deadlineNanos) {
        if (System.nanoTime() - deadlineNanos > 0) {
            throw failure;
        }
        try {
            Thread.sleep(POLL_INTERVAL);
        } catch (InterruptedException _) {
            throw restoreInterrupt();
        }
    }

    private Address findPrimary() {
        return awaitLookup(() -> connectionFactory.findPrimary(address));
    }

    private <T> T awaitLookup(Supplier<CompletableFuture<T>> lookup) {
        return awaitSetup(
                address, Futures.completedVoid().thenComposeAsync(_ -> lookup.get(), connectionFactory.getLoop()));
    }

    private StatefulRedisConnection<byte[], byte[]> openConnection(Address target) {
        var newConnection = awaitSetup(target, connectionFactory.openConnection(target, () -> true));
        transferMonitor = new TransferMonitor();
        // The command only installs the monitor, so its reply is ignored, even an error.
        newConnection.dispatch(
                transferMonitor.createInstallingCommand(CommandType.PING, new StatusOutput<>(ByteArrayCodec.INSTANCE)));
        return newConnection;
    }

    /** Waits for one step of connecting to {@code target}. */
    private static <T> T awaitSetup(NodeAddress target, Future<T> step) {
        try {
            return awaitResult(step, CONNECT_TIMEOUT);
        } catch (ExecutionException e) {
            throw ConnectFailures.toNodeException(target.toString(), e);
        } catch (TimeoutException _) {
            throw new RingstreamException(
                    Reason.UNREACHABLE, target + " did not answer in " + CONNECT_TIMEOUT.toSeconds() + " s");
        }
    }

    private <T> T awaitReply(Future<T> reply, Duration timeout) {
        try {
            Duration idleTime = Duration.ZERO;
            while (idleTime.compareTo(timeout) < 0) {
                try {
                    return awaitResult(reply, POLL_INTERVAL);
                } catch (TimeoutException _) {
                    idleTime = hasTransferredBytes() ? Duration.ZERO : idleTime.plus(POLL_INTERVAL);
                }
            }
            throw new ConnectionFailedException("it did not answer in " + timeout.toSeconds() + " s");
        } catch (ExecutionException e) {
            throw switch (e.getCause()) {
                case NumberFormatException invalidId -> invalidId;
                case RedisCommandExecutionException error -> createReplyException(String.valueOf(error.getMessage()));
                case null, default -> createClosedException();
            };
        } catch (CancellationException _) {
            throw createClosedException();
        }
    }

    private RuntimeException createReplyException(String reply) {
        return followsFailovers() && REDIRECT_REPLY.matcher(reply).lookingAt()
                ? new RedirectException(reply)
                : new ErrorReplyException(reply);
    }

    private boolean hasTransferredBytes() throws ExecutionException {
        try {
            return awaitResult(
                    CompletableFuture.supplyAsync(transferMonitor::pollProgress, connectionFactory.getLoop()),
                    POLL_INTERVAL);
        } catch (TimeoutException _) {
            return false;
        }
    }

    private static ConnectionFailedException createClosedException() {
        return new ConnectionFailedException("it closed the connection; check that one entry fits its"
                + " client-output-buffer-limit, client-query-buffer-limit and maxmemory-clients");
    }

    private static <T> T awaitResult(Future<T> future, Duration timeout) throws ExecutionException, TimeoutException {
        try {
            return future.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException _) {
            throw restoreInterrupt();
        }
    }

    private static RingstreamException restoreInterrupt() {
        Thread.currentThread().interrupt();
        return new RingstreamException(Reason.INTERRUPTED, "the thread was interrupted");
    }
}
