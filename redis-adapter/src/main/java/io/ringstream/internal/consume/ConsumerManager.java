package io.ringstream.internal.consume;

import io.ringstream.ClientHealth;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.admin.GroupAdmin;
import io.ringstream.internal.admin.MissingStreamRegistry.GroupName;
import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.PeriodicTask;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.context.ClientContext;
import io.ringstream.internal.dispatch.DispatchConfig;
import io.ringstream.internal.dispatch.DispatcherFactory;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.dispatch.PartitionEventNotifier;
import io.ringstream.internal.dispatch.RetryPolicy;
import io.ringstream.internal.dispatch.SubscriptionDispatcher;
import io.ringstream.internal.failover.FencedSegmentTracker;
import io.ringstream.internal.fetch.FetchServices;
import io.ringstream.internal.lease.ChainLeaseClient;
import io.ringstream.internal.lease.ImportLease;
import io.ringstream.internal.lease.LeaseManager;
import io.ringstream.internal.lease.LeaseOwner;
import io.ringstream.internal.lease.LeaseTiming;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.produce.ProducerManager;
import io.ringstream.internal.rpc.LeaseRpc;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Creates a client's subscriptions, and passes them the timer's ticks and the changes to the cluster. Call its methods on the event
 * loop, unless they say otherwise.
 */
public final class ConsumerManager {
    /** Subscriptions are advertised in gossip metadata, which has a size limit. */
    public static final int MAX_SUBSCRIPTIONS = 1024;

    private final ClientContext context;
    private final EventLoop loop;
    private final FetchServices fetchServices;
    private final ProducerManager producerManager;
    private final GroupAdmin groupAdmin;
    private final Executor defaultHandlerExecutor;
    private final LeaseManager leaseManager;
    private final DispatcherFactory dispatcherFactory;
    private final SubscriptionDirectory directory;
    private final PeriodicTask tickTask;
    private final List<GroupConsumer> consumers = new CopyOnWriteArrayList<>();

    private ConsumerInterceptor interceptor = ConsumerInterceptor.NONE;
    private long tick;
    private boolean closed;

    /**
     * Creates a manager without subscriptions.
     *
     * @param context the client's shared services
     * @param fencedSegments records each segment that a node reports as fenced to a lease request
     * @param fetchServices creates the fetchers
     * @param producerManager publishes dead-letter records
     * @param groupAdmin creates a group that does not exist
     * @param defaultHandlerExecutor runs the handlers of a subscription that has no executor of its own
     * @param tuning the polling thresholds
     */
    public ConsumerManager(
            ClientContext context,
            FencedSegmentTracker fencedSegments,
            FetchServices fetchServices,
            ProducerManager producerManager,
            GroupAdmin groupAdmin,
            Executor defaultHandlerExecutor,
            ConsumerTuning tuning) {
        this.context = context;
        this.loop = context.loop();
        this.fetchServices = fetchServices;
        this.producerManager = producerManager;
        this.groupAdmin = groupAdmin;
        this.defaultHandlerExecutor = defaultHandlerExecutor;
        var leaseClient = new ChainLeaseClient(
                new LeaseRpc(context.nodeClient()),
                context.stateStore(),
                context.healthTracker(),
                fencedSegments,
                context.outageDescriber(),
                loop);
        this.leaseManager = new LeaseManager(loop, leaseClient, tuning.maxLeaseProbesPerScan());
        this.dispatcherFactory = new DispatcherFactory(loop);
        this.directory = new SubscriptionDirectory(context.membership());
        this.tickTask = new PeriodicTask(loop, LeaseTiming.TICK_MILLIS, this::onTick, () -> !consumers.isEmpty());

        // This check is synchronous, so that nothing is fetched or committed under the new state before it.
        context.stateStore()
                .addListener(
                        (before, after) -> forEachConsumer(consumer -> consumer.checkFetchPositions(before, after)));
        var clusterChangeTask = new CoalescingTask(loop, this::onClusterChange);
        context.changeNotifier().addListener(() -> clusterChangeTask.scheduleWithin(0));
        context.membership().addListener(() -> forEachConsumer(GroupConsumer::assignPartitions));
    }

    /**
     * Sets what observes the subscriptions.
     *
     * @param interceptor wraps the handlers of later subscriptions, and receives the partition events of all
     */
    public void setInterceptor(ConsumerInterceptor interceptor) {
        this.interceptor = interceptor;
    }

    /** Does what {@link #subscribe(SubscriptionConfig, HandlerMode, Executor)} does, with the default executor. */
    public GroupConsumer subscribe(SubscriptionConfig config, HandlerMode handlerMode) {
        return subscribe(config, handlerMode, defaultHandlerExecutor);
    }

    /**
     * Starts a subscription.
     *
     * @param config its settings
     * @param handlerMode its handler, and how that is called
     * @param handlerExecutor runs its handler and its partition listener; {@code execute} must not block
     * @return the subscription, which joins its group as soon as the stream exists
     * @throws RingstreamException CLOSED after {@link #close}, or CONFLICT above {@link #MAX_SUBSCRIPTIONS}
     */
    public GroupConsumer subscribe(SubscriptionConfig config, HandlerMode handlerMode, Executor handlerExecutor) {
        if (closed) {
            throw new RingstreamException(Reason.CLOSED, "the client is closed");
        }
        if (consumers.size() >= MAX_SUBSCRIPTIONS) {
            throw new RingstreamException(
                    Reason.CONFLICT, "one client has at most " + MAX_SUBSCRIPTIONS + " subscriptions");
        }
        GroupConsumer consumer = createConsumer(config, interceptor.wrapHandler(config, handlerMode), handlerExecutor);
        consumers.add(consumer);
        tickTask.start();
        try {
            consumer.start();
        } catch (RuntimeException | Error failure) {
            consumer.close();
            throw failure;
        }
        return consumer;
    }

    /**
     * Creates the lease that admits one import into a stream at a time.
     *
     * @param partition the stream's first partition
     * @return a lease that has not been acquired
     */
    public ImportLease createImportLease(PartitionId partition) {
        String ownerId =
                context.membership().getAgentId() + "/import" + loop.getRandom().nextLong();
        return leaseManager.createImportLease(
                partition, ownerId, request -> fetchServices.getReadRetrier().retry(_ -> request.get()));
    }

    /** Returns true inside a handler or listener of this client, which must not wait for handlers to end. Thread-safe. */
    public boolean isHandlerThread() {
        return dispatcherFactory.isHandlerThread();
    }

    /**
     * Stops all dispatch, for a client whose event loop has died. Thread-safe.
     *
     * @param cause what every poll throws from now on
     */
    public void terminate(RingstreamException cause) {
        consumers.forEach(consumer -> consumer.terminate(cause));
    }

    /** Returns the health of each subscription. */
    public List<ClientHealth.Subscriber> getHealth() {
        return consumers.stream().map(GroupConsumer::getHealth).toList();
    }

    /** Returns the group of each subscription. */
    public List<GroupName> getGroupNames() {
        return consumers.stream()
                .map(GroupConsumer::getConfig)
                .map(config -> new GroupName(config.stream(), config.group()))
                .toList();
    }

    /** Starts to close every subscription. No record starts after this returns. Thread-safe. */
    public void closeSubscriptions() {
        consumers.forEach(GroupConsumer::close);
    }

    /** Refuses new subscriptions and closes the existing ones. The result completes once all have closed. */
    public CompletableFuture<Void> close() {
        closed = true;
        closeSubscriptions();
        return Futures.toVoid(Futures.collectSuccesses(List.copyOf(consumers), GroupConsumer::getCloseFuture));
    }

    private GroupConsumer createConsumer(SubscriptionConfig config, HandlerMode handlerMode, Executor handlerExecutor) {
        ClusterStateStore stateStore = context.stateStore();
        String name = config.toString();
        var owner = new LeaseOwner(directory.createMemberId(), name);
        var drainTimeouts = new DrainTimeouts(
                handlerMode instanceof HandlerMode.Pull, config.closeTimeout().toMillis());
        var memory = new SubscriptionMemory(loop, consumers::size);
        var partitions = new PartitionConsumerRegistry(loop.getFailureLog(), name);
        var retryPolicy = new RetryPolicy(config.initialBackoff(), config.maxBackoff(), config.maxAttempts());
        SubscriptionDispatcher dispatcher = dispatcherFactory.createDispatcher(
                new DispatchConfig(name, handlerMode, config.concurrency(), retryPolicy),
                handlerExecutor,
                new GroupDeadLetterPublisher(producerManager, stateStore, config.stream(), config.group()),
                partitions::abortAll);
        var notifier = new PartitionEventNotifier(
                loop,
                name,
                () -> interceptor.createPartitionListener(config),
                config.listener(),
                dispatcher::executeCallback);
        var consumerFactory = new PartitionConsumerFactory(
                loop, config, drainTimeouts, dispatcher, notifier, fetchServices, memory, partitions);
        var joiner = new GroupJoiner(
                loop, config, owner, stateStore, groupAdmin, leaseManager, consumerFactory, this::openReadConnections);
        var watchdog = new ProgressWatchdog(
                loop.getFailureLog(),
                stateStore,
                context.nodeClient(),
                context.healthTracker(),
                dispatcher,
                notifier,
                memory,
                drainTimeouts);
        var health = new SubscriptionHealth(loop, config, stateStore, dispatcher, joiner, partitions, watchdog);
        return new GroupConsumer(
                loop,
                config,
                owner.id(),
                drainTimeouts,
                directory,
                dispatcher,
                memory,
                joiner,
                partitions,
                health,
                consumers::remove);
    }

    /** Connecting can take a cold JVM longer than the rest of a rebalance, so it starts before the lease is acquired. */
    private void openReadConnections(PartitionId partition) {
        NodeState tail = context.stateStore().getState().getChain(partition).getLast();
        context.transport().openReadConnections(tail.address());
    }

    private void onTick() {
        tick++;
        forEachConsumer(consumer -> consumer.onTick(tick));
    }

    private CompletableFuture<Void> onClusterChange() {
        leaseManager.onClusterChange();
        forEachConsumer(GroupConsumer::onClusterChange);
        return Futures.completedVoid();
    }

    private void forEachConsumer(Consumer<GroupConsumer> step) {
        consumers.forEach(consumer -> consumer.runGuarded(() -> step.accept(consumer)));
    }
}
