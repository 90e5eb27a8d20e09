package io.ringstream.internal.consume;

import io.ringstream.RecordId;
import io.ringstream.StreamOptions;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.dispatch.DeadLetterPublisher;
import io.ringstream.internal.dispatch.DeadLetterQueue;
import io.ringstream.internal.produce.ProducerManager;
import io.ringstream.internal.produce.StreamProducer;
import io.ringstream.internal.record.ProducerRecord;
import java.util.concurrent.CompletableFuture;

/**
 * Publishes a group's dead-letter records through the client's producer. The dead-letter stream is created with one
 * partition and otherwise with the options of the consumed stream.
 *
 * @param producers the client's producer
 * @param stateStore the source of the consumed stream's options
 * @param stream the name of the consumed stream
 * @param group the group's name
 */
record GroupDeadLetterPublisher(ProducerManager producers, ClusterStateStore stateStore, String stream, String group)
        implements DeadLetterPublisher {
    @Override
    public CompletableFuture<RecordId> publish(ProducerRecord record) {
        StreamOptions options = stateStore.getState().requireStream(stream).options();
        StreamProducer producer = producers.getStreamProducer(DeadLetterQueue.getStreamName(stream, group));
        producer.setCreationOptions(options.withPartitions(1));
        return producer.publish(record, StreamProducer.Mode.INTERNAL);
    }
}
