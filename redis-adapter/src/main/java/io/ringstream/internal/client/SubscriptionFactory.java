package io.ringstream.internal.client;

import io.ringstream.AsyncHandler;
import io.ringstream.BatchHandler;
import io.ringstream.PartitionListener;
import io.ringstream.RecordHandler;
import io.ringstream.Start;
import io.ringstream.internal.admin.GroupAdmin;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consume.ConsumerManager;
import io.ringstream.internal.consume.GroupConsumer;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.HandlerMode;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Starts subscriptions of one consumer group with a fixed configuration. Starting one throws
 * {@link IllegalStateException} if the client is an observer, and otherwise fails like {@link Client#callOnLoop}.
 * Immutable.
 */
public final class SubscriptionFactory {
    private static final int DEFAULT_CONCURRENCY = 1;
    private static final int DEFAULT_ASYNC_CONCURRENCY = 64;

    private final Client client;

    /** Its concurrency is 0 until one is set, because the default depends on the handler mode. */
    private final SubscriptionConfig config;

    /** Null for the client's executor. */
    private final @Nullable Executor handlerExecutor;

    /**
     * Creates a factory with the default configuration.
     *
     * @param client the client that runs the subscriptions
     * @param streamName the stream's name
     * @param groupName the group's name
     */
    public SubscriptionFactory(Client client, String streamName, String groupName) {
        this(client, SubscriptionConfig.createDefault(streamName, groupName), null);
    }

    private SubscriptionFactory(Client client, SubscriptionConfig config, @Nullable Executor handlerExecutor) {
        this.client = client;
        this.config = config;
        this.handlerExecutor = handlerExecutor;
    }

    /** {@return the position at which a new group starts} */
    public Start getStart() {
        return config.start();
    }

    /**
     * {@return a copy with another concurrency}
     *
     * @param concurrency the maximum number of handler calls in flight
     */
    public SubscriptionFactory withConcurrency(int concurrency) {
        return withConfig(config.withConcurrency(concurrency));
    }

    /**
     * {@return a copy with another retry back-off}
     *
     * @param initialDelay the delay after the first failure
     * @param maxDelay the maximum delay
     */
    public SubscriptionFactory withBackoff(Duration initialDelay, Duration maxDelay) {
        return withConfig(config.withBackoff(initialDelay, maxDelay));
    }

    /**
     * {@return a copy that dead-letters records}
     *
     * @param maxAttempts the number of failed attempts after which a record is dead-lettered
     */
    public SubscriptionFactory withMaxAttempts(int maxAttempts) {
        return withConfig(config.withMaxAttempts(maxAttempts));
    }

    /**
     * {@return a copy with another close timeout}
     *
     * @param closeTimeout the time that closing waits for running handlers
     */
    public SubscriptionFactory withCloseTimeout(Duration closeTimeout) {
        return withConfig(config.withCloseTimeout(closeTimeout));
    }

    /**
     * {@return a copy with another start position}
     *
     * @param start the position at which a new group starts
     */
    public SubscriptionFactory withStart(Start start) {
        return withConfig(config.withStart(start));
    }

    /**
     * {@return a copy with another partition listener}
     *
     * @param listener receives the rebalance events
     */
    public SubscriptionFactory withListener(PartitionListener listener) {
        return withConfig(config.withListener(listener));
    }

    /**
     * {@return a copy that overrides the client's handler executor}
     *
     * @param executor runs the handler and the partition listener
     */
    public SubscriptionFactory withHandlerExecutor(Executor executor) {
        return new SubscriptionFactory(client, config, executor);
    }

    /**
     * Starts a subscription that passes one record per call.
     *
     * @param handler processes the records
     * @return the running subscription
     */
    public SubscriptionOperations subscribe(RecordHandler handler) {
        return startSubscription(new HandlerMode.PerRecord(handler), DEFAULT_CONCURRENCY);
    }

    /**
     * Starts a subscription that passes batches.
     *
     * @param maxRecords the maximum number of records in a batch
     * @param handler processes the batches
     * @return the running subscription
     */
    public SubscriptionOperations subscribeBatches(int maxRecords, BatchHandler handler) {
        return startSubscription(new HandlerMode.PerBatch(handler, maxRecords), DEFAULT_CONCURRENCY);
    }

    /**
     * Starts a subscription with an asynchronous handler.
     *
     * @param handler starts processing each record
     * @return the running subscription
     */
    public SubscriptionOperations subscribeAsync(AsyncHandler handler) {
        return startSubscription(new HandlerMode.Async(handler), DEFAULT_ASYNC_CONCURRENCY);
    }

    /**
     * Starts a subscription without a handler.
     *
     * @return the running subscription
     * @throws IllegalArgumentException if the configuration dead-letters records
     */
    public SubscriptionOperations subscribeForPolling() {
        if (config.maxAttempts() != 0) {
            throw new IllegalArgumentException("dead letters need a handler, since a polled record never fails");
        }
        return startSubscription(new HandlerMode.Pull(), DEFAULT_CONCURRENCY);
    }

    private SubscriptionFactory withConfig(SubscriptionConfig newConfig) {
        return new SubscriptionFactory(client, newConfig, handlerExecutor);
    }

    private SubscriptionOperations startSubscription(HandlerMode mode, int defaultConcurrency) {
        client.requireAgent("subscribe");
        // createGroupAtStart resolves END. A stream that it does not find has only later records, so all are delivered.
        SubscriptionConfig effectiveConfig = config.withConcurrency(
                        config.concurrency() > 0 ? config.concurrency() : defaultConcurrency)
                .withStart(config.start().equals(Start.END) ? Start.BEGINNING : config.start());
        Executor executor =
                client.getExecutors().createHandlerExecutor(config.stream() + "/" + config.group(), handlerExecutor);
        ConsumerManager consumerManager = client.getEngine().getConsumerManager();
        GroupConsumer consumer = client.callOnLoop(
                () -> createGroupAtStart().thenApply(_ -> consumerManager.subscribe(effectiveConfig, mode, executor)),
                GroupConsumer::close);
        return new SubscriptionOperations(client, consumer);
    }

    /** Fixes the start position before the caller continues, so that the group receives what the caller publishes next. */
    private CompletableFuture<Void> createGroupAtStart() {
        if (config.start().equals(Start.BEGINNING)) {
            return Futures.completedVoid();
        }
        GroupAdmin groupAdmin = client.getEngine().getAdminServices().getGroupAdmin();
        return groupAdmin.createGroupIfStreamExists(config.stream(), config.group(), config.start());
    }
}
