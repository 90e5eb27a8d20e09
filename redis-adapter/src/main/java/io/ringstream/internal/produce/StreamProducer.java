package io.ringstream.internal.produce;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.PublishException;
import io.ringstream.PublishException.Outcome;
import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.record.BatchWriter;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.ring.KeyHash;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Publishes to the stream with one name: it creates the stream if necessary, and chooses each record's partition. Thread-safe. */
public final class StreamProducer {
    /** How a caller waits, and on which thread its future completes. */
    public enum Mode {
        /** The caller never waits: a full buffer fails the record. The future completes on the callback thread. */
        ASYNC,
        /** The caller waits for buffer space. The future completes on the callback thread. */
        WAIT_FOR_BUFFER,
        /** The caller waits for buffer space and then for the future, which completes on the event loop. */
        BLOCKING,
        /** For the protocol's own records: the caller never waits, and the future completes on the event loop. */
        INTERNAL;

        boolean waitsForBuffer() {
            return this == WAIT_FOR_BUFFER || this == BLOCKING;
        }

        boolean completesOnLoop() {
            return this == BLOCKING || this == INTERNAL;
        }
    }

    /** What all stream producers of a client share. */
    record Dependencies(
            EventLoop loop,
            ClusterStateStore stateStore,
            AdmissionController admission,
            CallbackDispatcher callbackDispatcher,
            SenderScheduler scheduler,
            BiFunction<PartitionId, EntryFormat, PartitionSender> senderFactory,
            Supplier<ProducerListener> listener,
            long publishTimeoutMillis) {}

    /** The heap that a record uses beyond its encoded size. */
    private static final int RECORD_OVERHEAD_BYTES = 64;

    private static final long RETRY_DELAY_MILLIS = 100;

    /** A record that was published before the stream's partitions were known. */
    private record PendingRecord(ProducerRecord record, PublishFuture future, int reservedBytes, long deadlineMillis) {}

    private record PartitionSenders(int streamId, List<PartitionSender> byIndex) {}

    private final Dependencies dependencies;
    private final EventLoop loop;
    private final AdmissionController admission;
    private final StreamProducerRegistry registry;
    private final String streamName;
    private final CoalescingTask creationTask;
    private final AtomicInteger nextKeylessPartition = new AtomicInteger();

    /** In publish order. Guarded by this. */
    private final Deque<PendingRecord> pendingRecords = new ArrayDeque<>();

    /** Completes when {@code pendingRecords} is next empty. Guarded by this. */
    private CompletableFuture<Void> pendingRecordsDrained = Futures.completedVoid();

    private volatile StreamOptions creationOptions = StreamOptions.defaults();

    /** Null while the stream's partitions are unknown. */
    private volatile @Nullable PartitionSenders senders;

    /** Why the stream could not be created. */
    private volatile @Nullable BlockingCause creationFailure;

    private volatile boolean evicted;

    StreamProducer(Dependencies dependencies, StreamProducerRegistry registry, String streamName) {
        this.dependencies = dependencies;
        this.loop = dependencies.loop();
        this.admission = dependencies.admission();
        this.registry = registry;
        this.streamName = streamName;
        this.creationTask = new CoalescingTask(loop, this::findOrCreateStream);
    }

    /**
     * Sets the options for creating the stream.
     *
     * @param options the options that the stream gets if this producer has to create it
     */
    public void setCreationOptions(StreamOptions options) {
        this.creationOptions = options;
    }

    /**
     * Publishes one record.
     *
     * @param record the record, whose arrays are not used after this call
     * @param mode how the caller waits
     * @return the record's id once every replica has it, or a {@link PublishException}
     */
    public CompletableFuture<RecordId> publish(ProducerRecord record, Mode mode) {
        int reservedBytes = record.getSizeBytes() + RECORD_OVERHEAD_BYTES;
        PartitionSenders currentSenders = senders;
        PartitionSender sender = currentSenders == null ? null : selectSender(record, currentSenders);
        var future = new PublishFuture(mode.completesOnLoop() ? null : dependencies.callbackDispatcher());
        boolean isAdmitted = admission.tryAdmit(reservedBytes, getBlockingCause(sender) != null);
        long deadlineMillis = loop.nowMillis() + dependencies.publishTimeoutMillis();
        PublishException rejection = isAdmitted ? null : awaitAdmission(reservedBytes, sender, mode, deadlineMillis);
        if (rejection != null) {
            return failedFuture(rejection);
        }
        if (sender == null) {
            addPendingRecord(new PendingRecord(record.copy(), future, reservedBytes, deadlineMillis));
        } else if (sender.getQueue().add(record, future, reservedBytes, deadlineMillis)) {
            dependencies.scheduler().requestActivation(sender);
        }
        return future;
    }

    /** {@return true once the client has dropped this producer, which then forwards its records to its successor} */
    public boolean isEvicted() {
        return evicted;
    }

    String getStreamName() {
        return streamName;
    }

    synchronized boolean hasPendingRecords() {
        return !pendingRecords.isEmpty();
    }

    /** Completes on the event loop when every pending record is in a batch or has failed. */
    synchronized CompletableFuture<Void> awaitPendingRecords() {
        return pendingRecordsDrained;
    }

    /** Runs the removal from the registry atomically with the check that no record depends on this producer. */
    synchronized void evictIfIdle(Runnable removal) {
        if (senders == null && pendingRecords.isEmpty()) {
            removal.run();
            evicted = true;
        }
    }

    /** Drops the senders of a stream that was deleted. They fail the batches that they still have. */
    void onStateChange(ClusterState state) {
        PartitionSenders currentSenders = senders;
        if (currentSenders != null && !state.hasPartition(new PartitionId(streamName, currentSenders.streamId(), 0))) {
            senders = null;
        }
    }

    /** Fails the pending records whose deadline is at most {@code dueMillis}, with the cause that has delayed them. */
    void expirePendingRecords(long dueMillis) {
        failPendingRecords(
                dueMillis,
                requireNonNullElse(
                        creationFailure, BlockingCause.of(Reason.UNREACHABLE, "the nodes did not answer in time")));
    }

    synchronized void failPendingRecords(long dueMillis, BlockingCause cause) {
        while (!pendingRecords.isEmpty() && pendingRecords.element().deadlineMillis() <= dueMillis) {
            PendingRecord expired = pendingRecords.remove();
            var batch = new ProducerBatch(expired.deadlineMillis(), new BatchWriter(0));
            batch.add(expired.record(), expired.future(), expired.reservedBytes());
            batch.fail(
                    new PublishException(
                            Outcome.NOT_WRITTEN,
                            cause.reason(),
                            "stream '" + streamName + "' could not be created: "
                                    + cause.description().get(),
                            cause.failure()),
                    dependencies.callbackDispatcher());
        }
        signalIfDrained();
    }

    private @Nullable PublishException awaitAdmission(
            int bytes, @Nullable PartitionSender sender, Mode mode, long deadlineMillis) {
        long startMicros = loop.nowMicros();
        PublishException rejection =
                admission.admit(bytes, () -> getBlockingCause(sender), mode.waitsForBuffer(), deadlineMillis);
        if (mode.waitsForBuffer()) {
            reportBufferWait(1000 * (loop.nowMicros() - startMicros));
        }
        return rejection;
    }

    /** The record holds buffer space by now, so a listener's exception must not keep it from being queued. */
    private void reportBufferWait(long waitNanos) {
        try {
            dependencies.listener().get().onBufferWait(streamName, waitNanos);
        } catch (RuntimeException failure) {
            loop.getFailureLog().reportUncaught(failure);
        }
    }

    private @Nullable BlockingCause getBlockingCause(@Nullable PartitionSender sender) {
        return sender == null ? creationFailure : sender.getBlockingCause();
    }

    private PartitionSender selectSender(ProducerRecord record, PartitionSenders currentSenders) {
        byte[] key = record.getKey();
        int partitionCount = currentSenders.byIndex().size();
        return currentSenders
                .byIndex()
                .get(
                        key == null
                                ? Math.floorMod(nextKeylessPartition.getAndIncrement(), partitionCount)
                                : KeyHash.partition(KeyHash.of(key), partitionCount));
    }

    private synchronized void addPendingRecord(PendingRecord pending) {
        PartitionSenders currentSenders = senders;
        if (evicted) {
            registry.getOrCreate(streamName).addPendingRecord(pending);
        } else if (currentSenders != null) {
            moveToBatch(pending, currentSenders);
        } else {
            pendingRecords.add(pending);
            if (pendingRecords.size() == 1) {
                pendingRecordsDrained = new CompletableFuture<>();
                loop.execute(() -> {
                    registry.markPending(this);
                    creationTask.scheduleWithin(0);
                });
            }
        }
    }

    private void moveToBatch(PendingRecord pending, PartitionSenders currentSenders) {
        PartitionSender sender = selectSender(pending.record(), currentSenders);
        if (sender.getQueue()
                .add(pending.record(), pending.future(), pending.reservedBytes(), pending.deadlineMillis())) {
            dependencies.scheduler().requestActivation(sender);
        }
    }

    /** The future completes in a later task, so that its callbacks run without this producer's lock. */
    private void signalIfDrained() {
        CompletableFuture<Void> drained = pendingRecordsDrained;
        if (pendingRecords.isEmpty() && !drained.isDone()) {
            loop.execute(() -> drained.complete(null));
        }
    }

    /** Finds or creates the stream, for the pending records. */
    private CompletableFuture<Void> findOrCreateStream() {
        if (!hasPendingRecords()) {
            return Futures.completedVoid();
        }
        CompletableFuture<ClusterState> created = dependencies
                .stateStore()
                .update(state -> StreamTransitions.createStream(state, streamName, creationOptions));
        Futures.addCallbacks(created, state -> createSenders(state.requireStream(streamName)), this::onCreationFailed);
        return Futures.toVoid(created);
    }

    private void onCreationFailed(RingstreamException failure) {
        BlockingCause cause =
                BlockingCause.fromFailure(failure, loop.nowMillis()).continueFrom(creationFailure);
        creationFailure = cause;
        boolean isPermanent = failure.reason() == Reason.CONFLICT || failure.reason() == Reason.INTERNAL;
        if (isPermanent || loop.nowMillis() - cause.sinceMillis() >= dependencies.publishTimeoutMillis()) {
            failPendingRecords(Long.MAX_VALUE, cause);
        }
        creationTask.scheduleWithin(RETRY_DELAY_MILLIS);
    }

    private synchronized void createSenders(StreamState stream) {
        if (evicted) {
            return;
        }
        EntryFormat format = EntryFormat.of(stream.options());
        var created = new PartitionSenders(
                stream.id(),
                stream.listPartitionIds().stream()
                        .map(partition -> dependencies.senderFactory().apply(partition, format))
                        .toList());
        pendingRecords.forEach(pending -> moveToBatch(pending, created));
        pendingRecords.clear();
        signalIfDrained();
        creationFailure = null;
        creationOptions = stream.options();
        senders = created;
        // The stream may have been deleted again while it was being created.
        onStateChange(dependencies.stateStore().getState());
    }
}
