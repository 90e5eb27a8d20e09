package io.ringstream.it.recovery;

import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisCluster;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Real servers' INFO fields distinguish slot moves from promotions. No agent runs meanwhile, so all nodes change at once. */
class SlotMoveNoticeTest {
    private static final int SHARD_COUNT = 3;
    private static final int RECORD_COUNT = 50;

    @Test
    void movesRaiseNoLossNoticeUnlessPromotionsPrecedeThem() {
        try (RedisCluster redis = RedisCluster.start(SHARD_COUNT, 1)) {
            redis.failOver(redis.getShard(0));
            List<Integer> nodeSlots = redis.getShards().stream()
                    .map(shard -> redis.getSlots(shard).length() - 1)
                    .toList();
            runWithStream(redis, stream -> {
                for (int index = 0; index < RECORD_COUNT; index++) {
                    stream.add("key" + index, Map.of("n", "1"));
                }
            });

            rotateSlots(redis, nodeSlots, 1);
            runWithStream(redis, stream -> {
                assertEquals(RECORD_COUNT, stream.length());
                assertEquals(List.of(), stream.listLosses());
            });

            redis.failOver(redis.getShard(1));
            rotateSlots(redis, nodeSlots, 2);
            runWithStream(redis, stream -> assertFalse(stream.listLosses().isEmpty()));
        }
    }

    private static void rotateSlots(RedisCluster redis, List<Integer> nodeSlots, int distance) {
        for (int index = 0; index < SHARD_COUNT; index++) {
            int slot = nodeSlots.get(index);
            redis.moveSlots(slot, slot, redis.getShard((index + distance) % SHARD_COUNT));
        }
    }

    private static void runWithStream(RedisCluster redis, Consumer<RecordStream> action) {
        try (Ringstream client = Ringstream.connect(redis.getUri())) {
            awaitFullReplication(client, SHARD_COUNT);
            action.accept(client.stream("orders"));
        }
    }
}
