package io.ringstream.internal.produce;

import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.PeriodicTask;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.context.ClientContext;
import io.ringstream.internal.failover.FencedSegmentTracker;
import io.ringstream.internal.fetch.ReplicaReader;
import io.ringstream.internal.rpc.AppendRpc;
import io.ringstream.internal.rpc.BatchIdRpc;
import io.ringstream.internal.rpc.CopyEntriesRpc;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * Wires one client's write path, and owns its life cycle: deadlines, flush and close. Confined to the event loop, except where a
 * method says otherwise.
 */
public final class ProducerManager {
    /** The longest publish timeout. A head keeps a producer's state, which detects duplicates, for longer than this. */
    public static final Duration MAX_TIMEOUT = Duration.ofMinutes(10);

    /** The interval at which deadlines are checked. */
    static final long TICK_MILLIS = 50;

    private final EventLoop loop;
    private final BufferLimiter bufferLimiter;
    private final CallbackDispatcher callbackDispatcher;
    private final AdmissionController admission;
    private final SenderScheduler scheduler;
    private final LingerPolicy lingerPolicy;
    private final StreamProducerRegistry registry;
    private final PeriodicTask expiryTimer;
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private volatile ProducerListener listener = ProducerListener.NONE;

    /**
     * @param context the client's shared services
     * @param fencedSegments tracks the segments that accept no more writes
     * @param readerFactory creates a reader for one search or one gap
     * @param callbackExecutor one thread, on which publish futures complete
     * @param bufferBytes the limit on the total size of the records that have no outcome yet
     * @param tuning the sizes of calls
     * @param publishTimeout the time after which a publish fails
     */
    public ProducerManager(
            ClientContext context,
            FencedSegmentTracker fencedSegments,
            Supplier<ReplicaReader> readerFactory,
            Executor callbackExecutor,
            long bufferBytes,
            ProducerTuning tuning,
            Duration publishTimeout) {
        long timeoutMillis = publishTimeout.toMillis();
        this.loop = context.loop();
        this.bufferLimiter = new BufferLimiter(bufferBytes);
        this.callbackDispatcher = new CallbackDispatcher(loop, callbackExecutor, bufferLimiter, timeoutMillis);
        this.admission =
                new AdmissionController(loop, bufferLimiter, callbackDispatcher::isCallbackThread, timeoutMillis);
        this.lingerPolicy = new LingerPolicy(bufferLimiter, tuning.minLingerBytesPerMilli());
        this.expiryTimer = new PeriodicTask(loop, TICK_MILLIS, this::expireRecords, this::hasUnfinishedRecords);
        this.scheduler = new SenderScheduler(loop, expiryTimer::start);

        ClusterStateStore stateStore = context.stateStore();
        long producerId = loop.getRandom().nextLong();
        var senderDependencies = new PartitionSender.Dependencies(
                createOperationDependencies(context, readerFactory, producerId, tuning),
                stateStore,
                fencedSegments,
                new ChainAvailability(
                        loop, stateStore, context.healthTracker(), fencedSegments, context.outageDescriber()),
                scheduler,
                lingerPolicy,
                callbackDispatcher,
                () -> listener,
                producerId,
                timeoutMillis);
        this.registry = new StreamProducerRegistry(
                new StreamProducer.Dependencies(
                        loop,
                        stateStore,
                        admission,
                        callbackDispatcher,
                        scheduler,
                        (partition, format) -> new PartitionSender(senderDependencies, partition, format),
                        () -> listener,
                        timeoutMillis),
                expiryTimer::start);
        stateStore.addListener((_, state) -> registry.onStateChange(state));
        context.changeNotifier()
                .addListener(() -> scheduler.listActiveSenders().forEach(PartitionSender::sendIfPossible));
    }

    private static AppendOperation.Dependencies createOperationDependencies(
            ClientContext context, Supplier<ReplicaReader> readerFactory, long producerId, ProducerTuning tuning) {
        return new AppendOperation.Dependencies(
                context.loop(),
                new AppendRpc(context.nodeClient(), producerId, tuning.minStagedBytes(), tuning.maxCallBytes()),
                new FollowerSynchronizer(
                        context.stateStore(),
                        context.keys(),
                        readerFactory,
                        new BatchIdRpc(context.nodeClient()),
                        new CopyEntriesRpc(context.nodeClient())),
                new InDoubtResolver(context.stateStore(), readerFactory, producerId));
    }

    /**
     * May be called from any thread.
     *
     * @param streamName the name of a stream, which need not exist
     * @return the producer for that stream
     */
    public StreamProducer getStreamProducer(String streamName) {
        return registry.getOrCreate(streamName);
    }

    /**
     * Sets the listener.
     *
     * @param listener replaces the receiver of the producer's events; may be set from any thread
     */
    public void setListener(ProducerListener listener) {
        this.listener = listener;
    }

    /** {@return the buffer space in use} May be called from any thread. */
    public long getBufferedBytes() {
        return bufferLimiter.getUsedBytes();
    }

    /** {@return true on a thread that runs this client's publish callbacks, and so must not wait for its other callbacks} */
    public boolean isCallbackThread() {
        return callbackDispatcher.isCallbackThread();
    }

    /** {@return what delays publish outcomes inside this client, for its health} */
    public Optional<String> getProblem() {
        return callbackDispatcher.getProblem();
    }

    /** {@return a future that completes, on any thread, when every earlier publish has its outcome} */
    public CompletableFuture<Void> flush() {
        return Futures.collectAll(registry.listPendingProducers().stream()
                        .map(StreamProducer::awaitPendingRecords)
                        .toList())
                .thenCompose(_ -> {
                    lingerPolicy.reset();
                    scheduler.activatePendingSenders();
                    scheduler.listActiveSenders().forEach(PartitionSender::sendIfPossible);
                    List<CompletableFuture<Void>> completions =
                            new ArrayList<>(callbackDispatcher.listPendingCompletions());
                    for (PartitionSender sender : scheduler.listActiveSenders()) {
                        sender.listUnfinishedBatches().forEach(batch -> completions.add(batch.getCompletion()));
                    }
                    return Futures.toVoid(Futures.collectAll(completions));
                });
    }

    /**
     * Rejects further records.
     *
     * @return a future that completes on the event loop when the earlier records have their outcomes, or after {@link #stop}
     */
    public CompletableFuture<Void> close() {
        admission.close();
        // Space is reserved before a record is queued, and released after its outcome.
        // An empty buffer therefore also means that no publish call is in progress.
        return bufferLimiter.awaitEmpty().runAfterEitherAsync(stopped, () -> {}, loop);
    }

    /** Fails every record that has no outcome yet. */
    public void stop() {
        admission.close();
        scheduler.activatePendingSenders();
        BlockingCause cause = BlockingCause.of(Reason.CLOSED, "the client was closed");
        registry.getAll().forEach(producer -> producer.failPendingRecords(Long.MAX_VALUE, cause));
        scheduler.listActiveSenders().forEach(sender -> sender.failBatches(Long.MAX_VALUE, cause));
        callbackDispatcher.completeOverdueFutures(Long.MAX_VALUE);
        stopped.complete(null);
    }

    private boolean hasUnfinishedRecords() {
        return scheduler.hasActiveSenders() || !registry.listPendingProducers().isEmpty();
    }

    /** Fails the records whose deadline comes before the next tick. */
    private void expireRecords() {
        long dueMillis = loop.nowMillis() + TICK_MILLIS;
        registry.listPendingProducers().forEach(producer -> producer.expirePendingRecords(dueMillis));
        scheduler.listActiveSenders().forEach(sender -> sender.expireBatches(dueMillis));
    }
}
