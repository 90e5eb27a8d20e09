package io.ringstream.internal.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.ClientHealth;
import io.ringstream.Delivery;
import io.ringstream.RingstreamException;
import io.ringstream.internal.consume.GroupConsumer;
import java.time.Duration;
import java.util.List;

/** The operations on one running subscription, for application threads. Thread-safe. */
public final class SubscriptionOperations {
    private final Client client;
    private final GroupConsumer consumer;

    SubscriptionOperations(Client client, GroupConsumer consumer) {
        this.client = client;
        this.consumer = consumer;
    }

    /**
     * Pauses or resumes delivery.
     *
     * @param paused true to pause
     */
    public void setPaused(boolean paused) {
        consumer.setPaused(paused);
    }

    /** {@return the records that have been delivered and are not finished} */
    public List<Delivery> listPendingRecords() {
        return client.callOnLoop(() -> completedFuture(consumer.listPendingRecords()));
    }

    /** {@return the subscription's health, which has a problem if the event loop does not respond within seconds} */
    public ClientHealth.Subscriber checkHealth() {
        return client.queryLoop(consumer::getHealth, consumer::createDownHealth);
    }

    /**
     * Waits for the next records of a subscription without a handler.
     *
     * @param maxRecords the maximum number of records
     * @param timeout the maximum time to wait
     * @return the records, or an empty list after the timeout
     * @throws InterruptedException if the calling thread is interrupted
     */
    public List<Delivery> poll(int maxRecords, Duration timeout) throws InterruptedException {
        return consumer.poll(maxRecords, timeout);
    }

    /**
     * Marks a polled record as processed.
     *
     * @param record a result of {@link #poll}
     * @return false if the record was already acknowledged or its partition was lost
     */
    public boolean acknowledge(Delivery record) {
        return consumer.acknowledge(record);
    }

    /**
     * Waits until the subscription is closed.
     *
     * @throws RingstreamException if the group was deleted, the thread is interrupted or the client stops
     */
    public void awaitClosed() {
        client.awaitResult(consumer.getCloseFuture());
    }

    /** Closes the subscription. Closing waits for handlers, so a call from a handler does not wait for it. */
    public void close() {
        consumer.close();
        if (!client.getEngine().getConsumerManager().isHandlerThread()) {
            // The close future fails if the group was deleted, which is not a failure of this call.
            client.awaitResult(consumer.getCloseFuture().exceptionally(_ -> null));
        }
    }
}
