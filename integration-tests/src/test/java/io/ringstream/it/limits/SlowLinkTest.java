package io.ringstream.it.limits;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each transfer takes longer than the timeout for an unresponsive connection. */
class SlowLinkTest extends ClusterTest {
    @ParameterizedTest(name = "[{index}] {0}")
    @CsvSource({
        "a write that fits into the socket buffers, 1000000, 250000, true",
        "a write that outlasts its extended timeout, 12000000, 1000000, true",
        "a read, 1000000, 250000, false"
    })
    void slowTransferDoesNotTimeOut(String name, int valueBytes, int bytesPerSecond, boolean writesSlowly)
            throws IOException {
        RedisServer server = cluster.addServer();
        clientA = cluster.connect("a");
        RecordStream direct = clientA.stream(STREAM, StreamOptions.defaults().withPartitions(1));
        try (var proxy = new ThrottlingProxy(server.socketAddress(), bytesPerSecond);
                Ringstream slow = Ringstream.builder()
                        .redis(server.uri())
                        .router(address -> address.getPort() == server.port() ? proxy.getAddress() : address)
                        .maxRecordBytes(64 << 20)
                        .bufferBytes(64 << 20)
                        .publishTimeout(Duration.ofMinutes(1))
                        .connect()) {
            RecordStream throttled = slow.stream(STREAM);

            (writesSlowly ? throttled : direct).add(Map.of("value", new byte[valueBytes]));
            List<Integer> sizes = (writesSlowly ? direct : throttled)
                    .range()
                    .map(record -> record.getBytes("value").length)
                    .toList();

            assertEquals(List.of(valueBytes), sizes);
            assertEquals(List.of(), log.findLines("does not answer"));
        }
    }
}
