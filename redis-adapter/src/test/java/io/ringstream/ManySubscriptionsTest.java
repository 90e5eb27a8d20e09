package io.ringstream;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.testkit.RedisServers;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ManySubscriptionsTest {
    private static final int GROUP_COUNT = 16;
    private static final int PARTITION_COUNT = 256;

    @RegisterExtension
    final RedisServers servers = RedisServers.start(1);

    @Test
    void deliversAllPartitionsWhenFetchBudgetCannotCoverThemAtOnce() {
        try (Ringstream cluster = Ringstream.connect(servers.get(0).uri())) {
            RecordStream stream =
                    cluster.stream("wide", StreamOptions.defaults().withPartitions(PARTITION_COUNT));
            var deliveredCount = new AtomicInteger();
            for (int group = 0; group < GROUP_COUNT; group++) {
                stream.group("g" + group).subscribe(record -> deliveredCount.incrementAndGet());
            }

            // Round 1 is fetched by catch-up reads, and round 2 by long polls.
            for (int round = 1; round <= 2; round++) {
                for (int partition = 0; partition < PARTITION_COUNT; partition++) {
                    var _ = stream.addAsync(Map.of("n", "1"));
                }
                int expectedCount = round * GROUP_COUNT * PARTITION_COUNT;
                await().atMost(Duration.ofSeconds(60)).until(() -> deliveredCount.get() >= expectedCount);
                assertEquals(expectedCount, deliveredCount.get());
            }
        }
    }
}
