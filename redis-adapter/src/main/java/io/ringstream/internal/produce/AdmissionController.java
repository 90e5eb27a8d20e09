package io.ringstream.internal.produce;

import io.ringstream.PublishException;
import io.ringstream.PublishException.Outcome;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides whether a record enters the buffer, waits for space or is rejected. Thread-safe. */
final class AdmissionController {
    private final EventLoop loop;
    private final BufferLimiter bufferLimiter;
    private final BooleanSupplier isCallbackThread;
    private final long publishTimeoutMillis;
    private volatile boolean closed;

    AdmissionController(
            EventLoop loop, BufferLimiter bufferLimiter, BooleanSupplier isCallbackThread, long publishTimeoutMillis) {
        this.loop = loop;
        this.bufferLimiter = bufferLimiter;
        this.isCallbackThread = isCallbackThread;
        this.publishTimeoutMillis = publishTimeoutMillis;
    }

    /** Rejects all later records. */
    void close() {
        closed = true;
    }

    /** Reserves buffer space if it is free now. */
    boolean tryAdmit(int bytes, boolean isPartitionBlocked) {
        return bufferLimiter.tryReserve(bytes, isPartitionBlocked) && keepReservationUnlessClosed(bytes);
    }

    /**
     * Reserves buffer space for a record that {@link #tryAdmit} has rejected.
     *
     * @param blockingCause supplies the current blocking cause of the record's partition
     * @param mayWait false if the caller's thread must not block
     * @return null once the space is reserved, and otherwise the publish's failure
     */
    @Nullable
    PublishException admit(
            int bytes, Supplier<@Nullable BlockingCause> blockingCause, boolean mayWait, long deadlineMillis) {
        if (!mayWait || closed) {
            return createRejection(blockingCause.get(), mayWait);
        }
        PublishException failure = isCallbackThread.getAsBoolean()
                ? overcommitBuffer(bytes)
                : awaitSpace(bytes, blockingCause, deadlineMillis);
        return failure != null || keepReservationUnlessClosed(bytes) ? failure : createClosedException();
    }

    /** Only the callback thread releases space, so it cannot wait for any. */
    private @Nullable PublishException overcommitBuffer(int bytes) {
        return bufferLimiter.tryOvercommit(bytes)
                ? null
                : new PublishException(
                        Outcome.NOT_WRITTEN,
                        Reason.BUFFER_FULL,
                        "a callback has filled the publish buffer to twice its limit of "
                                + bufferLimiter.getLimitBytes()
                                + " bytes, and cannot wait for space; publish from another thread");
    }

    private @Nullable PublishException awaitSpace(
            int bytes, Supplier<@Nullable BlockingCause> blockingCause, long deadlineMillis) {
        try (BufferLimiter.Reservation reservation = bufferLimiter.createReservation(bytes)) {
            BlockingCause cause;
            do {
                cause = blockingCause.get();
                long nowMillis = loop.nowMillis();
                boolean isBlockedBeyondTimeout =
                        cause != null && nowMillis - cause.sinceMillis() >= publishTimeoutMillis;
                if (nowMillis >= deadlineMillis - ProducerManager.TICK_MILLIS || isBlockedBeyondTimeout || closed) {
                    return createRejection(cause, true);
                }
            } while (!reservation.awaitGrant(cause != null));
            return null;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return new PublishException(
                    Outcome.NOT_WRITTEN,
                    Reason.INTERRUPTED,
                    "the thread was interrupted while it waited for buffer space",
                    e);
        }
    }

    /** {@code closed} is read after the space is reserved, so a close either waits for the record or is seen here. */
    private boolean keepReservationUnlessClosed(int bytes) {
        if (closed) {
            bufferLimiter.release(bytes);
            return false;
        }
        return true;
    }

    private PublishException createRejection(@Nullable BlockingCause cause, boolean mayWait) {
        if (closed) {
            return createClosedException();
        }
        return new PublishException(
                Outcome.NOT_WRITTEN,
                cause != null && mayWait ? cause.reason() : Reason.BUFFER_FULL,
                "the publish buffer of " + bufferLimiter.getLimitBytes() + " bytes is full"
                        + (cause != null
                                ? ", because a node blocks writes; see health()"
                                : "; slow down, or use add or submit, which wait for buffer space"));
    }

    private static PublishException createClosedException() {
        return new PublishException(Outcome.NOT_WRITTEN, Reason.CLOSED, "the client is closed");
    }
}
