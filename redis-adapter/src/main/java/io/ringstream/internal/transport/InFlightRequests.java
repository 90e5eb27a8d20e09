package io.ringstream.internal.transport;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.EventLoop;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/**
 * The requests on one connection that have no reply yet, and the connection's idle timeout. Idle time is the sum of the event
 * loop's ticks and not elapsed time, so a pause of this process does not count against the server. Confined to the event loop.
 */
public final class InFlightRequests {
    /** Connecting includes name resolution, a TLS handshake and, in a new process, class loading. */
    private static final int CONNECTING_TIMEOUT_FACTOR = 4;

    /**
     * Socket buffers and proxies accept a large request at once, and the client cannot observe its progress beyond them. So its
     * timeout is extended by the transfer time of up to {@code MAX_BUFFERED_BYTES} at this rate. That extension doubles with
     * each consecutive write timeout, up to {@code MAX_WRITE_TIMEOUT_COUNT} times.
     */
    private static final int BUFFERED_BYTES_PER_MILLI = 128;

    private static final int MAX_BUFFERED_BYTES = 1 << 20;
    private static final int MAX_WRITE_TIMEOUT_COUNT = 4;

    /** In the order of the requests. A size is computed only when the reply is overdue. */
    @SuppressWarnings("UndefinedEquals") // Futures are compared by identity.
    private final SequencedMap<CompletableFuture<?>, LongSupplier> requestBytesByReply = new LinkedHashMap<>();

    private long timeoutMillis;
    private long idleMillis;
    private int writeTimeoutCount;

    /** @param writeTimeoutCount the {@link #getWriteTimeoutCount} of the connection that this one replaces, or else 0 */
    public InFlightRequests(int writeTimeoutCount) {
        this.writeTimeoutCount = writeTimeoutCount;
    }

    /**
     * Registers a request.
     *
     * @param reply the future of its reply
     * @param timeoutMillis the connection's idle timeout from now on
     * @param requestBytes computes the request's size
     */
    @SuppressWarnings("CollectionUndefinedEquality") // Futures are compared by identity.
    public void add(CompletableFuture<?> reply, long timeoutMillis, LongSupplier requestBytes) {
        if (requestBytesByReply.isEmpty()) {
            idleMillis = 0;
        }
        requestBytesByReply.put(reply, requestBytes);
        this.timeoutMillis = timeoutMillis;
    }

    /**
     * Unregisters a request whose reply has arrived.
     *
     * @param reply the future that was passed to {@link #add}
     */
    @SuppressWarnings("CollectionUndefinedEquality") // Futures are compared by identity.
    public void remove(CompletableFuture<?> reply) {
        requestBytesByReply.remove(reply);
    }

    /** Restarts the idle timeout, because the connection has transferred bytes. */
    public void recordActivity() {
        idleMillis = 0;
    }

    /**
     * Adds one tick to the idle time.
     *
     * @param tickMillis the length of the tick
     * @param state the connection's state
     * @return true if the connection has timed out, and must be closed
     */
    public boolean advanceIdleTime(long tickMillis, ConnectionState state) {
        idleMillis += tickMillis;
        long overdueMillis =
                idleMillis - (state == ConnectionState.CONNECTING ? CONNECTING_TIMEOUT_FACTOR : 1) * timeoutMillis;
        if (requestBytesByReply.isEmpty() || overdueMillis <= 0) {
            return false;
        }
        long sentBytes = state == ConnectionState.READY
                ? requestBytesByReply.firstEntry().getValue().getAsLong()
                : 0;
        long transferMillis = Math.min(sentBytes, MAX_BUFFERED_BYTES) / BUFFERED_BYTES_PER_MILLI;
        if (overdueMillis <= transferMillis << writeTimeoutCount) {
            return false;
        }
        writeTimeoutCount = transferMillis > tickMillis ? Math.min(writeTimeoutCount + 1, MAX_WRITE_TIMEOUT_COUNT) : 0;
        return true;
    }

    /**
     * Tests whether a reply is outstanding on an idle connection.
     *
     * @param minIdleMillis the minimum idle time; 0 tests only for an outstanding reply
     * @return true if a request is in flight, and the idle time is at least {@code minIdleMillis}
     */
    public boolean hasWaitedFor(long minIdleMillis) {
        return !requestBytesByReply.isEmpty() && idleMillis >= minIdleMillis;
    }

    /** {@return the number of consecutive timeouts of large requests, on this connection and on those that it replaces} */
    public int getWriteTimeoutCount() {
        return writeTimeoutCount;
    }

    /**
     * Unregisters all requests, and fails them in a later task, so that no callback runs inside this call.
     *
     * @param loop runs that task
     * @param failure the connection's failure
     */
    public void failAll(EventLoop loop, RingstreamException failure) {
        List<CompletableFuture<?>> replies = List.copyOf(requestBytesByReply.keySet());
        requestBytesByReply.clear();
        loop.execute(() -> replies.forEach(reply -> reply.completeExceptionally(failure)));
    }
}
