package io.ringstream.internal.produce;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.failover.FencedSegmentTracker;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.rpc.AppendClient;
import io.ringstream.internal.rpc.AppendTarget;
import io.ringstream.internal.rpc.EncodedBatch;
import io.ringstream.internal.transport.ByteSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends one partition's batches, one at a time, which keeps their order. A batch accepts records until the next call to its
 * head is assembled, so batches grow when the nodes are busy. Confined to the event loop, except where a method says otherwise.
 */
final class PartitionSender implements AppendOperation.Listener {
    /** What all senders of a producer share. */
    record Dependencies(
            AppendOperation.Dependencies operations,
            ClusterStateStore stateStore,
            FencedSegmentTracker fencedSegments,
            ChainAvailability availability,
            SenderScheduler scheduler,
            LingerPolicy lingerPolicy,
            CallbackDispatcher callbackDispatcher,
            Supplier<ProducerListener> listener,
            long producerId,
            long publishTimeoutMillis) {}

    private record InFlightBatch(ProducerBatch batch, ByteSlice packed, AppendOperation operation) {}

    private static final BlockingCause TIMED_OUT =
            BlockingCause.of(Reason.UNREACHABLE, "its nodes did not take it in time");
    private static final BlockingCause STREAM_DELETED = BlockingCause.of(Reason.NOT_FOUND, "the stream was deleted");

    private final Dependencies dependencies;
    private final EventLoop loop;
    private final AppendClient appendClient;
    private final PartitionId partition;
    private final EntryFormat format;
    private final BatchQueue queue;

    private @Nullable InFlightBatch inFlight;
    private @Nullable AppendTarget target;
    private volatile @Nullable BlockingCause blockingCause;

    /** The head whose next call the next batch waits for. */
    private @Nullable NodeState awaitedHead;

    private long lastSequence;

    /** After a batch of one record, waiting is unlikely to bring more. */
    private int lastRecordCount;

    private boolean isLingerTimerSet;

    PartitionSender(Dependencies dependencies, PartitionId partition, EntryFormat format) {
        this.dependencies = dependencies;
        this.loop = dependencies.operations().loop();
        this.appendClient = dependencies.operations().appendClient();
        this.partition = partition;
        this.format = format;
        this.queue = new BatchQueue(format.getMaxBatchRecords(), dependencies.publishTimeoutMillis());
    }

    /** May be called from any thread. */
    BatchQueue getQueue() {
        return queue;
    }

    /** May be called from any thread. */
    @Nullable
    BlockingCause getBlockingCause() {
        return blockingCause;
    }

    /** Returns the batches that have no outcome yet. */
    List<ProducerBatch> listUnfinishedBatches() {
        List<ProducerBatch> batches = new ArrayList<>(queue.listBatches());
        if (inFlight != null) {
            batches.add(inFlight.batch());
        }
        return batches;
    }

    /** Starts the next step, unless a call is in flight or the chain accepts no writes. */
    void sendIfPossible() {
        sendIfPossible(null);
    }

    /** Fails the batches whose deadline is at most {@code dueMillis}, with the cause that has delayed them. */
    void expireBatches(long dueMillis) {
        failBatches(dueMillis, requireNonNullElse(blockingCause, TIMED_OUT));
    }

    void failBatches(long dueMillis, BlockingCause cause) {
        InFlightBatch expired = inFlight != null && inFlight.batch().getDeadlineMillis() <= dueMillis ? inFlight : null;
        if (expired != null) {
            inFlight = null;
            expired.operation().abandon();
            failBatch(expired.batch(), expired.operation().mayBeStored(), cause);
        }
        List<ProducerBatch> queued = queue.removeExpired(dueMillis);
        queued.forEach(batch -> failBatch(batch, false, cause));
        if (expired != null || !queued.isEmpty()) {
            loop.execute(this::sendIfPossible);
        }
    }

    @Override
    public void onReady() {
        sendIfPossible();
    }

    @Override
    public void onCallFailed(RingstreamException failure) {
        recordBlockingCause(BlockingCause.fromFailure(failure, loop.nowMillis()));
    }

    @Override
    public void onRetry() {
        dependencies.listener().get().onAppendRetry(partition.stream());
    }

    @Override
    public void onSegmentFenced(long segmentId) {
        dependencies.fencedSegments().recordFence(partition, segmentId);
    }

    @Override
    public void onAcknowledged(Position position) {
        InFlightBatch acknowledged = requireNonNull(inFlight);
        inFlight = null;
        blockingCause = null;
        if (!acknowledged.operation().hasFailedCall()) {
            queue.recycleBuffer(acknowledged.packed().array());
        }
        ProducerBatch batch = acknowledged.batch();
        lastRecordCount = batch.getRecordCount();
        dependencies.lingerPolicy().recordAcknowledgement(acknowledged.packed().length(), loop.nowMillis());
        batch.complete(partition.index(), position, dependencies.callbackDispatcher());
        sendIfPossible();
        dependencies
                .listener()
                .get()
                .onBatchAcknowledged(
                        partition.stream(),
                        batch.getRecordCount(),
                        acknowledged.packed().length());
    }

    @Override
    public void onUnresolvable(BlockingCause cause) {
        ProducerBatch batch = requireNonNull(inFlight).batch();
        inFlight = null;
        failBatch(batch, true, cause);
        sendIfPossible();
    }

    /** @param headWithCapacity a node whose next call is being assembled, or null */
    private void sendIfPossible(@Nullable NodeState headWithCapacity) {
        AppendOperation operation = inFlight == null ? null : inFlight.operation();
        if (operation != null && operation.getState() != AppendOperation.State.READY) {
            return;
        }
        ClusterState state = dependencies.stateStore().getState();
        if (operation == null && queue.deactivateIfEmpty()) {
            deactivateUnlessBlocked(state);
            return;
        }
        if (!state.hasPartition(partition)) {
            failBatches(Long.MAX_VALUE, STREAM_DELETED);
            return;
        }
        Segment segment = state.getPartition(partition).activeSegment();
        if (operation != null && operation.needsResolution(segment)) {
            operation.resolveInDoubtBatch(segment);
            return;
        }
        BlockingCause cause = dependencies
                .availability()
                .findBlockingCause(state, partition, segment, operation != null && operation.isStoredAtHeadOf(segment));
        if (cause != null) {
            recordBlockingCause(cause);
            return;
        }
        if (operation == null) {
            NodeState head = state.getNode(segment.chain().getFirst().nodeId());
            if (!head.equals(headWithCapacity)) {
                if (!lingerIfUseful()) {
                    awaitCapacity(head);
                }
                return;
            }
            operation = startOperation();
        }
        if (target == null || target.getSegmentId() != segment.id()) {
            target = appendClient.createTarget(partition, segment);
        }
        operation.sendToNextReplica(state, segment, target);
    }

    private void awaitCapacity(NodeState head) {
        if (head.equals(awaitedHead)) {
            return;
        }
        awaitedHead = head;
        appendClient.awaitCapacity(head, () -> {
            // After a change of the chain, the sender waits for another head.
            if (head.equals(awaitedHead)) {
                awaitedHead = null;
                sendIfPossible(head);
            }
        });
    }

    /** Returns true if the next batch is to grow for now. A timer then calls {@link #sendIfPossible}. */
    private boolean lingerIfUseful() {
        long nowMillis = loop.nowMillis();
        long delayMillis = lastRecordCount > 1 && dependencies.lingerPolicy().isActive(nowMillis)
                ? queue.computeLingerMillis(nowMillis + dependencies.publishTimeoutMillis())
                : 0;
        if (delayMillis > 0 && !isLingerTimerSet) {
            isLingerTimerSet = true;
            loop.schedule(delayMillis, () -> {
                isLingerTimerSet = false;
                sendIfPossible();
            });
        }
        return delayMillis > 0;
    }

    private AppendOperation startOperation() {
        ProducerBatch batch = queue.removeFirst();
        long sequence = ++lastSequence;
        ByteSlice packed = batch.finish(dependencies.producerId(), sequence);
        EncodedBatch encoded =
                EncodedBatch.encode(format, packed, dependencies.producerId(), sequence, batch.getRecordCount());
        var operation = new AppendOperation(dependencies.operations(), partition, encoded, this);
        inFlight = new InFlightBatch(batch, packed, operation);
        return operation;
    }

    private void recordBlockingCause(BlockingCause cause) {
        BlockingCause continued = cause.continueFrom(blockingCause);
        blockingCause = continued;
        if (loop.nowMillis() - continued.sinceMillis() >= dependencies.publishTimeoutMillis()) {
            // The outage is longer than the publish timeout, so queued batches fail fast.
            // The batch in flight keeps its own deadline.
            queue.removeExpired(Long.MAX_VALUE).forEach(batch -> failBatch(batch, false, continued));
            if (inFlight == null && !queue.deactivateIfEmpty()) {
                loop.execute(this::sendIfPossible);
            }
        }
    }

    /** An idle sender stays active until its blocking cause has ended, so that the cause's age is not attributed to a later one. */
    private void deactivateUnlessBlocked(ClusterState state) {
        if (blockingCause != null
                && (!state.hasPartition(partition)
                        || dependencies
                                        .availability()
                                        .findBlockingCause(
                                                state,
                                                partition,
                                                state.getPartition(partition).activeSegment(),
                                                false)
                                == null)) {
            blockingCause = null;
        }
        if (blockingCause == null) {
            dependencies.scheduler().deactivate(this);
        }
    }

    private void failBatch(ProducerBatch batch, boolean isInDoubt, BlockingCause cause) {
        batch.fail(
                dependencies.availability().createPublishException(partition, isInDoubt, cause),
                dependencies.callbackDispatcher());
    }
}
