package io.ringstream.simulation.scenario;

import static io.ringstream.simulation.scenario.SingleClientFixture.STREAM;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;

import io.ringstream.RecordId;
import io.ringstream.internal.produce.StreamProducer;
import io.ringstream.internal.record.ProducerRecord;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PublisherEvictionTest {
    private static final int MAX_UNUSED_PUBLISHERS = 1024;

    @Test
    void publishersOfMissingStreamsAreBoundedAndAnEvictedOneStillPublishes() {
        var client = new SingleClientFixture(1);
        client.publish(1);
        StreamProducer live = client.engine.getProducerManager().getStreamProducer(STREAM);
        List<StreamProducer> unused = IntStream.range(0, 3 * MAX_UNUSED_PUBLISHERS)
                .mapToObj(index -> client.engine.getProducerManager().getStreamProducer("missing-" + index))
                .toList();

        client.publishTo("changes-the-state");

        List<StreamProducer> evicted =
                unused.stream().filter(StreamProducer::isEvicted).toList();
        assertEquals(MAX_UNUSED_PUBLISHERS, unused.size() - evicted.size());
        assertFalse(live.isEvicted());
        assertSame(live, client.engine.getProducerManager().getStreamProducer(STREAM));
        RecordId id = client.runOnLoop(() -> evicted.getFirst()
                .publish(ProducerRecord.of(null, Map.of("n", "1"), 1, 100), StreamProducer.Mode.ASYNC));
        assertEquals(1, id.offset());
    }
}
