package io.ringstream.internal.produce;

import static java.util.Objects.requireNonNull;

import io.ringstream.PublishException;
import io.ringstream.RecordId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.BatchWriter;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.internal.transport.ByteSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** Records of one partition that are sent together and share one outcome. It is filled under its {@link BatchQueue}'s lock. */
final class ProducerBatch {
    private final long deadlineMillis;
    private final CompletableFuture<Void> completion = new CompletableFuture<>();
    private final List<PublishFuture> futures = new ArrayList<>();

    /** Null once the batch accepts no more records. */
    private @Nullable BatchWriter writer;

    private long reservedBytes;
    private int directFutureCount;

    /** @param deadlineMillis the deadline of the first record */
    ProducerBatch(long deadlineMillis, BatchWriter writer) {
        this.deadlineMillis = deadlineMillis;
        this.writer = writer;
    }

    long getDeadlineMillis() {
        return deadlineMillis;
    }

    /** Completes when every record's future has completed. */
    CompletableFuture<Void> getCompletion() {
        return completion;
    }

    int getSizeBytes() {
        return requireNonNull(writer).getSizeBytes();
    }

    int getRecordCount() {
        return futures.size();
    }

    /** True if a blocking publish, or the protocol itself, waits for the batch. */
    boolean hasDirectFuture() {
        return directFutureCount > 0;
    }

    boolean hasCapacityFor(ProducerRecord record, int maxRecords) {
        return writer != null
                && futures.size() < maxRecords
                && writer.getSizeBytes() + record.getSizeBytes() <= BatchWriter.MAX_BATCH_BYTES;
    }

    /** @param recordReservedBytes the record's buffer space, which the batch releases after its outcome */
    void add(ProducerRecord record, PublishFuture future, int recordReservedBytes) {
        requireNonNull(writer).add(record);
        futures.add(future);
        reservedBytes += recordReservedBytes;
        directFutureCount += future.isDirect() ? 1 : 0;
    }

    /** Writes the header, and returns the packed batch. */
    ByteSlice finish(long producerId, long sequence) {
        ByteSlice packed = requireNonNull(writer).finish(producerId, sequence);
        writer = null;
        return packed;
    }

    /** @param lastPosition the position of the last record */
    void complete(int partitionIndex, Position lastPosition, CallbackDispatcher dispatcher) {
        long firstOffset = lastPosition.offset() - futures.size() + 1;
        deliverOutcome(
                dispatcher,
                (future, index) ->
                        future.complete(new RecordId(partitionIndex, lastPosition.millis(), firstOffset + index)));
    }

    void fail(PublishException failure, CallbackDispatcher dispatcher) {
        writer = null;
        deliverOutcome(dispatcher, (future, _) -> future.completeExceptionally(failure));
    }

    private void deliverOutcome(CallbackDispatcher dispatcher, ObjIntConsumer<PublishFuture> completer) {
        if (directFutureCount > 0) {
            for (int index = 0; index < futures.size(); index++) {
                if (futures.get(index).isDirect()) {
                    completer.accept(futures.get(index), index);
                }
            }
        }
        var outcome =
                new CallbackDispatcher.BatchOutcome(futures, completer, deadlineMillis, reservedBytes, completion);
        if (directFutureCount == futures.size()) {
            dispatcher.release(outcome);
        } else {
            dispatcher.dispatch(outcome);
        }
    }
}
