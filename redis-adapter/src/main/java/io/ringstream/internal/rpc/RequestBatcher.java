package io.ringstream.internal.rpc;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Combines the requests for one node into few script calls, for scripts that take any number of requests.
 *
 * <p>This is the only flow control on such calls. While a call to a node is in flight, new requests are queued and form the
 * next, so calls grow with the load. Only after a call that was full may a second one follow at once, which keeps the connection
 * busy. Requests for different scripts share the queue and its limits, and are sent together as one call per script.
 * Confined to the event loop.
 */
public final class RequestBatcher {
    /** With its framing a call stays below 1 MiB, so that several share one of the 4 MiB chunks that Netty pools. */
    public static final int DEFAULT_MAX_CALL_BYTES = 896 << 10;

    private static final int MAX_CALL_REQUESTS = 512;
    private static final int MAX_CALLS_IN_FLIGHT = 2;

    private sealed interface QueueEntry {}

    /** Runs when it reaches the front of the queue. A request that it submits is inserted at the front. */
    private record CapacityCallback(Runnable action) implements QueueEntry {}

    private record Request<R>(
            Supplier<ScriptCall> callFactory,
            int costBytes,
            Consumer<ScriptCall> encoder,
            Function<ScriptReply, R> decoder,
            CompletableFuture<R> result)
            implements QueueEntry {
        /** Returns the action that completes the result, so that no caller runs before the whole reply is decoded. */
        Runnable decode(ScriptReply reply) {
            R value = decoder.apply(reply);
            return () -> result.complete(value);
        }
    }

    private static final class NodeQueue {
        final Deque<QueueEntry> entries = new ArrayDeque<>();
        int callsInFlight;
        boolean isDrainScheduled;

        /** The last call reached a size limit, so entries remained in the queue. */
        boolean wasLastCallFull;

        boolean maySend() {
            return !entries.isEmpty() && callsInFlight < (wasLastCallFull ? MAX_CALLS_IN_FLIGHT : 1);
        }
    }

    private final EventLoop loop;
    private final BiFunction<NodeState, ScriptCall, CompletableFuture<ScriptReply>> scriptRunner;
    private final int maxCallBytes;
    private final Supplier<ScriptCall> defaultCallFactory;
    private final Map<NodeState, NodeQueue> queues = new HashMap<>();

    /**
     * @param nodeClient sends the calls
     * @param callFactory creates a call with the keys and arguments that precede the requests
     */
    RequestBatcher(NodeClient nodeClient, Supplier<ScriptCall> callFactory) {
        this(nodeClient.getLoop(), nodeClient::runScript, DEFAULT_MAX_CALL_BYTES, callFactory);
    }

    RequestBatcher(
            EventLoop loop,
            BiFunction<NodeState, ScriptCall, CompletableFuture<ScriptReply>> scriptRunner,
            int maxCallBytes,
            Supplier<ScriptCall> callFactory) {
        this.loop = loop;
        this.scriptRunner = scriptRunner;
        this.maxCallBytes = maxCallBytes;
        this.defaultCallFactory = callFactory;
    }

    /**
     * Queues a request of negligible cost.
     *
     * @param node the node that runs the script
     * @param encoder adds the request's keys and arguments to a call
     * @param decoder reads the request's part of the reply
     * @return the decoded response, or the failure of a call to the node
     */
    public <R> CompletableFuture<R> submit(
            NodeState node, Consumer<ScriptCall> encoder, Function<ScriptReply, R> decoder) {
        return submit(node, 0, encoder, decoder);
    }

    /**
     * Queues a request.
     *
     * @param node the node that runs the script
     * @param costBytes the request's cost, which counts towards the size limit of a call
     * @param encoder adds the request's keys and arguments to a call
     * @param decoder reads the request's part of the reply
     * @return the decoded response, or the failure of a call to the node
     */
    public <R> CompletableFuture<R> submit(
            NodeState node, int costBytes, Consumer<ScriptCall> encoder, Function<ScriptReply, R> decoder) {
        return submit(node, defaultCallFactory, costBytes, encoder, decoder);
    }

    /** Queues a request for another script. Requests that are dequeued together form one call for each {@code callFactory}. */
    <R> CompletableFuture<R> submit(
            NodeState node,
            Supplier<ScriptCall> callFactory,
            int costBytes,
            Consumer<ScriptCall> encoder,
            Function<ScriptReply, R> decoder) {
        var request = new Request<>(callFactory, costBytes, encoder, decoder, new CompletableFuture<>());
        enqueueEntry(node, request);
        return request.result();
    }

    /** Runs the action just before a call to the node is sent, so that it can build its request as late as possible. */
    void awaitCapacity(NodeState node, Runnable action) {
        enqueueEntry(node, new CapacityCallback(action));
    }

    private void enqueueEntry(NodeState node, QueueEntry entry) {
        NodeQueue queue = queues.computeIfAbsent(node, _ -> new NodeQueue());
        queue.entries.add(entry);
        scheduleDrain(node, queue);
    }

    private void scheduleDrain(NodeState node, NodeQueue queue) {
        if (queue.isDrainScheduled) {
            return;
        }
        queue.isDrainScheduled = true;

        loop.execute(() -> drainQueue(node, queue));
    }

    /** While this runs {@code isDrainScheduled} stays set, so the requests of capacity callbacks schedule no further drain. */
    private void drainQueue(NodeState node, NodeQueue queue) {
        try {
            while (queue.maySend()) {
                dequeueRequests(queue).forEach((callFactory, requests) -> sendCall(node, queue, callFactory, requests));
            }
        } finally {
            queue.isDrainScheduled = false;
        }
        if (queue.callsInFlight == 0) {
            queues.remove(node, queue);
        }
    }

    /** Dequeues entries in order until the size limit is reached, and groups their requests by script. */
    private Map<Supplier<ScriptCall>, List<Request<?>>> dequeueRequests(NodeQueue queue) {
        Map<Supplier<ScriptCall>, List<Request<?>>> requestsByScript = new LinkedHashMap<>();
        Deque<QueueEntry> entries = queue.entries;
        int requestCount = 0;
        long callCostBytes = 0;
        boolean isFull = false;
        while (!isFull && !entries.isEmpty()) {
            switch (entries.element()) {
                case CapacityCallback callback -> runFirstCallback(entries, callback);
                case Request<?> request -> {
                    callCostBytes += request.costBytes();
                    isFull = requestCount > 0 && (requestCount == MAX_CALL_REQUESTS || callCostBytes > maxCallBytes);
                    if (!isFull) {
                        entries.remove();
                        requestCount++;
                        requestsByScript
                                .computeIfAbsent(request.callFactory(), _ -> new ArrayList<>())
                                .add(request);
                    }
                }
            }
        }
        queue.wasLastCallFull = isFull;
        return requestsByScript;
    }

    private void runFirstCallback(Deque<QueueEntry> entries, CapacityCallback callback) {
        entries.remove();
        int sizeBefore = entries.size();
        try {
            callback.action().run();
        } catch (RuntimeException | Error failure) {
            // The requests that were already taken for this call must still be sent.
            loop.getFailureLog().reportUncaught(failure);
        }
        for (int added = entries.size() - sizeBefore; added > 0; added--) {
            entries.addFirst(entries.removeLast());
        }
    }

    private void sendCall(
            NodeState node, NodeQueue queue, Supplier<ScriptCall> callFactory, List<Request<?>> requests) {
        queue.callsInFlight++;
        Futures.addCallbacks(
                Futures.invokeSafely(() -> scriptRunner.apply(node, encodeCall(callFactory, requests)))
                        .thenApply(reply -> decodeReply(reply, requests)),
                completions -> {
                    endCall(node, queue);
                    completions.forEach(Runnable::run);
                },
                failure -> {
                    endCall(node, queue);
                    // The queued requests fail too, so that none waits for a timeout of its own.
                    List<QueueEntry> failed = new ArrayList<>(requests);
                    failed.addAll(queue.entries);
                    queue.entries.removeIf(Request.class::isInstance);
                    for (QueueEntry entry : failed) {
                        if (entry instanceof Request<?> request) {
                            request.result().completeExceptionally(failure);
                        }
                    }
                });
    }

    private void endCall(NodeState node, NodeQueue queue) {
        queue.callsInFlight--;
        scheduleDrain(node, queue);
    }

    private static ScriptCall encodeCall(Supplier<ScriptCall> callFactory, List<Request<?>> requests) {
        ScriptCall call = callFactory.get();
        for (Request<?> request : requests) {
            request.encoder().accept(call);
        }
        return call;
    }

    private static List<Runnable> decodeReply(ScriptReply reply, List<Request<?>> requests) {
        List<Runnable> completions = new ArrayList<>(requests.size());
        for (Request<?> request : requests) {
            completions.add(request.decode(reply));
        }
        return completions;
    }
}
