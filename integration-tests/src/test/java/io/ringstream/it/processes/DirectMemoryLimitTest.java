package io.ringstream.it.processes;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.testkit.Child;
import io.ringstream.testkit.RedisServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Container buildpacks limit direct memory to 10 MB, which is less than the buffers of a bulk load. */
class DirectMemoryLimitTest {
    private static final int RECORD_COUNT = 200;
    private static final int VALUE_BYTES = 800_000;

    @Test
    void bulkLoadRoundTripsWithTenMegabytesOfDirectMemory(@TempDir Path directory) throws IOException {
        Path log = directory.resolve("client.log");
        try (RedisServers servers = RedisServers.start(3);
                Child client = Child.start(
                        log,
                        Child.buildJavaCommand(
                                List.of("-Xmx256m", "-XX:MaxDirectMemorySize=10M"),
                                BulkLoader.class,
                                String.join(",", servers.uris())))) {
            assertEquals((long) RECORD_COUNT * VALUE_BYTES, Long.parseLong(client.readLine()));
        }
        String logged = Files.readString(log);
        assertFalse(logged.contains("MemoryError"), logged);
    }

    static final class BulkLoader {
        private BulkLoader() {}

        public static void main(String[] uris) {
            try (Ringstream cluster = Ringstream.connect(uris)) {
                RecordStream stream = cluster.stream("bulk");
                IntStream.range(0, RECORD_COUNT)
                        .mapToObj(_ -> stream.submit(Map.of("v", new byte[VALUE_BYTES])))
                        .toList()
                        .forEach(CompletableFuture::join);
                System.out.println(stream.range()
                        .mapToLong(record -> record.getBytes("v").length)
                        .sum());
            }
        }
    }
}
