package io.ringstream.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.lettuce.core.resource.EpollProvider;
import io.netty.util.internal.PlatformDependent;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisServers;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * WebFlux depends on Netty's epoll transport, and container buildpacks limit direct memory to 10 MB. Some modules
 * combine both.
 */
class NativeTransportTest {
    private static final int RECORD_COUNT = 8;
    private static final int VALUE_BYTES = 12 << 20;

    @Test
    void bulkLoadNeedsNoDirectMemory() {
        assumeTrue(EpollProvider.isAvailable(), "this module or platform has no epoll");
        assertTrue(PlatformDependent.maxDirectMemory() < VALUE_BYTES);

        try (RedisServers servers = RedisServers.start(2);
                Ringstream client = Ringstream.builder()
                        .redis(servers.uris())
                        .maxRecordBytes(2 * VALUE_BYTES)
                        .connect()) {
            RecordStream stream = client.stream("bulk");
            IntStream.range(0, RECORD_COUNT)
                    .mapToObj(_ -> stream.submit(Map.of("value", new byte[VALUE_BYTES])))
                    .toList()
                    .forEach(CompletableFuture::join);

            assertEquals(
                    (long) RECORD_COUNT * VALUE_BYTES,
                    stream.range()
                            .mapToLong(record -> record.getBytes("value").length)
                            .sum());
        }
    }
}
