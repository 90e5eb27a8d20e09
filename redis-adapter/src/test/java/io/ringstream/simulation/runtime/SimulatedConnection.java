package io.ringstream.simulation.runtime;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.ConnectionState;
import io.ringstream.internal.transport.InFlightRequests;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.simulation.node.ErrorReply;
import io.ringstream.simulation.node.SimulatedServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A client's connection to one server process. A request that was sent may still execute after the connection fails.
 */
final class SimulatedConnection {
    private static final long IDLE_TIMEOUT_MILLIS = 2000;
    private static final long MAX_LATE_DELIVERY_MILLIS = 8000;

    /**
     * The server side of one call. It passes one reply to {@code replyConsumer}, possibly later, or throws
     * {@link ErrorReply}.
     */
    interface Request<T> {
        void execute(SimulatedServer server, String runId, Consumer<T> replyConsumer);
    }

    private final SimulatedNetwork network;
    private final EventLoop loop;
    private final String address;
    private final SimulatedServer server;
    private final SimulatedChannel requestChannel;
    private final SimulatedChannel replyChannel;
    private final InFlightRequests inFlightRequests = new InFlightRequests(0);
    private final List<Runnable> sendsAwaitingHandshake = new ArrayList<>();
    private String runId;
    private boolean isFailed;
    private boolean isReset;

    SimulatedConnection(SimulatedNetwork network, EventLoop loop, String client, String address) {
        this.network = network;
        this.loop = loop;
        this.address = address;
        this.server = network.resolveServer(address);
        this.requestChannel = new SimulatedChannel(
                network, () -> !server.isPaused() && network.deliversRequests(client, server.address));
        this.replyChannel = new SimulatedChannel(
                network, () -> !server.isPaused() && network.deliversReplies(client, server.address));
        requestChannel.send(this::handshake);
    }

    boolean isUsable() {
        return !isFailed;
    }

    /** Returns the server's run id, or null before the handshake has completed. */
    String getRunId() {
        return runId;
    }

    <T> CompletableFuture<T> send(Request<T> request, long blockMillis) {
        var reply = new CompletableFuture<T>();
        inFlightRequests.add(reply, IDLE_TIMEOUT_MILLIS + blockMillis, () -> 0);
        Runnable sendAction = () -> requestChannel.send(() -> {
            if (!isReset && network.scheduler.drawBoolean(network.getResetProbability())) {
                resetAndDeliverLate(request);
            } else {
                serveRequest(request, reply);
            }
        });
        if (runId == null) {
            sendsAwaitingHandshake.add(sendAction);
        } else {
            sendAction.run();
        }
        return reply;
    }

    void advanceIdleTime(long millis) {
        if (inFlightRequests.advanceIdleTime(
                millis, runId == null ? ConnectionState.IDENTIFYING : ConnectionState.READY)) {
            abort("does not answer");
        }
    }

    void abort(String message) {
        failConnection(new NodeException(address, Kind.NO_RESPONSE, runId != null, message));
    }

    private void handshake() {
        if (!server.isAlive()) {
            sendToClient(() ->
                    failConnection(NodeException.notExecuted(address, Kind.CONNECTION_REFUSED, "refuses connections")));
            return;
        }
        if (server.isReplica() && NodeState.isShardAddress(address)) {
            sendToClient(() -> failConnection(NodeException.fromErrorReply(address, "READONLY")));
            return;
        }
        String serverRunId = server.getRunId();
        server.acceptConnection(this::reset);
        sendToClient(() -> {
            runId = serverRunId;
            sendsAwaitingHandshake.forEach(Runnable::run);
        });
    }

    /** Resets the connection and still delivers {@code request} after a delay, as a proxy can. */
    private <T> void resetAndDeliverLate(Request<T> request) {
        reset();
        network.scheduler.schedule(network.scheduler.drawLogUniform(1, MAX_LATE_DELIVERY_MILLIS), () -> {
            if (server.isServing() && server.getRunId().equals(runId)) {
                try {
                    request.execute(server, runId, _ -> {});
                } catch (ErrorReply _) {
                    // The connection is closed, so the error reply is dropped.
                }
            }
        });
    }

    private <T> void serveRequest(Request<T> request, CompletableFuture<T> reply) {
        if (isReset) {
            return;
        }
        try {
            request.execute(server, runId, value -> sendReply(reply, () -> reply.complete(value)));
        } catch (ErrorReply error) {
            sendReply(reply, () -> {
                NodeException failure = NodeException.fromErrorReply(address, error.getMessage());
                reply.completeExceptionally(failure);
                if (NodeException.hasKind(failure, Kind.MOVED)) {
                    abort("was disconnected after it rejected a call");
                }
            });
        }
    }

    private void sendReply(CompletableFuture<?> reply, Runnable completion) {
        if (network.scheduler.drawBoolean(network.getResetProbability())) {
            reset();
        } else if (!isReset) {
            sendToClient(() -> {
                inFlightRequests.remove(reply);
                completion.run();
            });
        }
    }

    /** Closes the connection from the server side. */
    void reset() {
        if (!isReset) {
            isReset = true;
            if (network.scheduler.drawBoolean(0.5)) {
                replyChannel.dropPackets();
            }
            sendToClient(() -> abort(RedisTransport.CONNECTION_CLOSED));
        }
    }

    private void sendToClient(Runnable onArrival) {
        replyChannel.send(() -> loop.execute(() -> {
            inFlightRequests.recordActivity();
            if (!isFailed) {
                onArrival.run();
            }
        }));
    }

    private void failConnection(NodeException failure) {
        if (!isFailed) {
            isFailed = true;
            replyChannel.dropPackets();
            if (network.scheduler.drawBoolean(0.3)) {
                requestChannel.dropPackets();
                isReset = true;
            }
            inFlightRequests.failAll(loop, failure);
        }
    }
}
