package io.ringstream.internal.transport;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.NodeException.Kind;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Limits the bytes of bulk transfers in flight between one client and each node. A node builds a whole reply at once and buffers
 * it until it is sent, so bytes beyond the bandwidth-delay product only cost the node memory. A lost connection lowers the limit,
 * because the node or a proxy may have closed it for exceeding a buffer limit. Confined to the event loop.
 */
public final class FetchLimiter {
    /** The size limit of a reply with more than one entry. */
    public static final int MAX_REPLY_BYTES = 2 << 20;

    static final int MIN_REPLY_BYTES = 4 << 10;

    /** The bytes in flight for each millisecond of the shortest round trip, which counts as at least one millisecond. */
    static final int BYTES_PER_ROUND_TRIP_MILLI = 512 << 10;

    /** A lowered limit doubles after each such interval without a failure. */
    static final long RECOVERY_INTERVAL_MILLIS = 15_000;

    private record Transfer<T>(int bytes, Supplier<CompletableFuture<T>> start, CompletableFuture<T> result) {}

    private record Reduction(int limitBytes, long sinceMillis) {}

    private static final class NodeQueue {
        final Queue<Transfer<?>> transfers = new ArrayDeque<>();
        long bytesInFlight;
        /** Zero before the first reply. */
        long minRoundTripMillis;
    }

    private final EventLoop loop;
    private final Map<String, NodeQueue> queues = new HashMap<>();
    private final Map<String, Reduction> reductions = new HashMap<>();

    /** @param loop the clock */
    public FetchLimiter(EventLoop loop) {
        this.loop = loop;
    }

    /**
     * Returns a node's current limit.
     *
     * @param address the node's address
     * @return the size of the largest transfer of several entries that is currently expected to succeed
     */
    public int getLimitBytes(String address) {
        Reduction reduction = reductions.get(address);
        if (reduction == null) {
            return MAX_REPLY_BYTES;
        }
        long doublingCount = (loop.nowMillis() - reduction.sinceMillis()) / RECOVERY_INTERVAL_MILLIS;
        long limitBytes = (long) reduction.limitBytes() << Math.min(doublingCount, Integer.SIZE);
        if (limitBytes >= MAX_REPLY_BYTES) {
            reductions.remove(address);
        }
        return (int) Math.min(limitBytes, MAX_REPLY_BYTES);
    }

    /**
     * Starts a transfer as soon as it is within the limit, or no other transfer to the node is in flight.
     *
     * @param address the node's address
     * @param bytes the transfer's expected size
     * @param start starts the transfer
     * @return the transfer's result; a queued transfer also fails when an earlier one fails with a {@link NodeException}
     */
    public <T> CompletableFuture<T> submit(String address, int bytes, Supplier<CompletableFuture<T>> start) {
        var transfer = new Transfer<T>(Math.max(1, bytes), start, new CompletableFuture<>());
        NodeQueue queue = queues.computeIfAbsent(address, _ -> new NodeQueue());
        queue.transfers.add(transfer);
        startQueuedTransfers(address, queue);
        return transfer.result();
    }

    private void startQueuedTransfers(String address, NodeQueue queue) {
        while (!queue.transfers.isEmpty() && canStartNext(address, queue)) {
            startTransfer(address, queue, queue.transfers.remove());
        }
        if (queue.bytesInFlight == 0) {
            queues.remove(address, queue);
        }
    }

    private boolean canStartNext(String address, NodeQueue queue) {
        int limitBytes = getLimitBytes(address);
        return limitBytes == MAX_REPLY_BYTES
                ? queue.bytesInFlight < BYTES_PER_ROUND_TRIP_MILLI * Math.max(1, queue.minRoundTripMillis)
                : queue.bytesInFlight == 0
                        || queue.bytesInFlight + queue.transfers.element().bytes() <= limitBytes;
    }

    private <T> void startTransfer(String address, NodeQueue queue, Transfer<T> transfer) {
        long startMicros = loop.nowMicros();
        Reduction reductionAtStart = reductions.get(address);
        queue.bytesInFlight += transfer.bytes();
        Futures.addCallbacks(
                Futures.invokeSafely(transfer.start()),
                value -> {
                    long roundTripMillis = Math.max(1, (loop.nowMicros() - startMicros) / 1000);
                    queue.minRoundTripMillis = queue.minRoundTripMillis == 0
                            ? roundTripMillis
                            : Math.min(roundTripMillis, queue.minRoundTripMillis);
                    queue.bytesInFlight -= transfer.bytes();
                    startQueuedTransfers(address, queue);
                    transfer.result().complete(value);
                },
                failure -> {
                    // All transfers in flight fail with one connection, which lowers the limit once.
                    Reduction reduction = reductions.get(address);
                    if (isConnectionLost(failure) && (reduction == null || reduction.equals(reductionAtStart))) {
                        lowerLimit(address, queue.bytesInFlight);
                    }
                    // Queued transfers were sized for the old limit, and would time out one after another.
                    List<Transfer<?>> canceled =
                            failure instanceof NodeException ? List.copyOf(queue.transfers) : List.of();
                    canceled.forEach(_ -> queue.transfers.remove());
                    queue.bytesInFlight -= transfer.bytes();
                    startQueuedTransfers(address, queue);
                    // They fail first, so that their retries are not queued behind a transfer that can never succeed.
                    canceled.forEach(queued -> queued.result().completeExceptionally(failure));
                    transfer.result().completeExceptionally(failure);
                });
    }

    private void lowerLimit(String address, long bytesInFlight) {
        // A node that crashes during small reads must not be read slowly after its restart.
        long failedBytes = Math.min(getLimitBytes(address), Math.max(bytesInFlight, 2L * BYTES_PER_ROUND_TRIP_MILLI));
        reductions.put(address, new Reduction((int) Math.max(MIN_REPLY_BYTES, failedBytes / 2), loop.nowMillis()));
    }

    private static boolean isConnectionLost(RingstreamException failure) {
        return NodeException.hasKind(failure, Kind.NO_RESPONSE) && NodeException.mayHaveExecuted(failure);
    }
}
