package io.ringstream.internal.produce;

import io.ringstream.internal.metadata.ClusterState;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A client's stream producers by stream name. One stays for as long as its stream exists, since its senders hold the sequence
 * numbers. Confined to the event loop, except where a method says otherwise.
 */
final class StreamProducerRegistry {
    /** This many producers outlive their streams, so that they can create them again with the same options. */
    static final int MAX_UNUSED_PRODUCERS = 1024;

    private final StreamProducer.Dependencies dependencies;
    private final Runnable pendingListener;
    private final Map<String, StreamProducer> producersByName = new ConcurrentHashMap<>();

    /** The producers that may have records waiting for their stream's creation. */
    private final Set<StreamProducer> pendingProducers = new LinkedHashSet<>();

    /** The producers whose stream does not exist, oldest first. */
    private final SequencedSet<StreamProducer> unusedProducers = new LinkedHashSet<>();

    /** @param pendingListener runs when a producer gets its first pending record */
    StreamProducerRegistry(StreamProducer.Dependencies dependencies, Runnable pendingListener) {
        this.dependencies = dependencies;
        this.pendingListener = pendingListener;
    }

    /** May be called from any thread. */
    StreamProducer getOrCreate(String streamName) {
        return producersByName.computeIfAbsent(streamName, _ -> new StreamProducer(dependencies, this, streamName));
    }

    Collection<StreamProducer> getAll() {
        return producersByName.values();
    }

    void markPending(StreamProducer producer) {
        unusedProducers.remove(producer);
        pendingProducers.add(producer);
        pendingListener.run();
    }

    /** Returns the producers that have records waiting for their stream's creation. */
    List<StreamProducer> listPendingProducers() {
        for (StreamProducer producer : List.copyOf(pendingProducers)) {
            if (!producer.hasPendingRecords()) {
                pendingProducers.remove(producer);
                updateUsage(producer, dependencies.stateStore().getState());
            }
        }
        return List.copyOf(pendingProducers);
    }

    void onStateChange(ClusterState state) {
        for (StreamProducer producer : producersByName.values()) {
            producer.onStateChange(state);
            updateUsage(producer, state);
        }
    }

    private void updateUsage(StreamProducer producer, ClusterState state) {
        if (state.streams().containsKey(producer.getStreamName())) {
            unusedProducers.remove(producer);
        } else if (unusedProducers.add(producer) && unusedProducers.size() > MAX_UNUSED_PRODUCERS) {
            StreamProducer oldest = unusedProducers.removeFirst();
            oldest.evictIfIdle(() -> producersByName.remove(oldest.getStreamName(), oldest));
        }
    }
}
