package io.ringstream;

import io.ringstream.internal.client.SubscriptionOperations;
import java.util.List;

/**
 * One member of a consumer group. It owns a share of the stream's partitions until it is closed. A subscription does not
 * keep the JVM alive, so a program that only consumes calls {@link #await()}.
 *
 * <p>This class is thread-safe.
 *
 * @see Group#subscribe
 */
public sealed class Subscription implements AutoCloseable permits Poller {
    final SubscriptionOperations operations;

    Subscription(SubscriptionOperations operations) {
        this.operations = operations;
    }

    /**
     * Pauses delivery. No handler call starts after this returns, and running calls continue. The subscription keeps its
     * partitions.
     */
    public void pause() {
        operations.setPaused(true);
    }

    /** Resumes delivery after {@link #pause()}. It has no effect if the subscription is not paused. */
    public void resume() {
        operations.setPaused(false);
    }

    /**
     * Lists this subscription's in-flight records, without a request to any node.
     *
     * @return the records that have been passed to the handler or returned by a poll, and are not finished
     * @throws RingstreamException with {@code CLOSED} if the client is closed
     */
    public List<Delivery> pending() {
        return operations.listPendingRecords();
    }

    /**
     * Computes this subscription's health, without a request to any node. If the client's event loop is blocked, this
     * reports that as a problem after 3 s.
     *
     * @return the subscription's partitions, stalled records and problems
     * @throws RingstreamException with {@code CLOSED} if the client is closed
     */
    public ClientHealth.Subscriber health() {
        return operations.checkHealth();
    }

    /**
     * Blocks until the subscription is closed.
     *
     * @throws RingstreamException with {@code NOT_FOUND} if the group was deleted, with {@code INTERRUPTED} if the
     *     calling thread is interrupted, or with {@code INTERNAL} if the client's event loop has terminated
     */
    public void await() {
        operations.awaitClosed();
    }

    /**
     * Stops delivery, waits up to the {@linkplain Group#closeTimeout close timeout} for running handlers, commits, and
     * releases the partitions. A record whose handler is still running is not committed, so it is delivered again.
     *
     * <p>If a handler or a partition listener of the same client calls this method, it returns immediately and the
     * subscription closes in the background.
     *
     * @throws RingstreamException with {@code INTERRUPTED} if the calling thread is interrupted while it waits
     */
    @Override
    public void close() {
        operations.close();
    }
}
