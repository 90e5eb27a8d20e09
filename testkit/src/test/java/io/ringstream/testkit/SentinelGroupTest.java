package io.ringstream.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The integration tests cover the remaining operations in CI. {@code -Dtestkit.full=true} runs all tests here. */
class SentinelGroupTest {
    @Test
    void promotesLaggingReplicaOfOneMasterName() {
        try (SentinelGroup group = SentinelGroup.builder()
                .masters(2)
                .password("data")
                .sentinelPassword("sentinel")
                .start()) {
            assertTrue(
                    group.getUris()[1].matches("redis-sentinel://:data@(127\\.0\\.0\\.1:\\d+,?){3}#m1"),
                    group.getUris()[1]);
            ReplicationGroup master = group.getMaster(1);
            RedisServer primary = master.getPrimary();
            primary.call("SET", "key", "replicated");
            master.awaitReplication();
            master.pauseReplication();
            primary.call("SET", "key", "lost");

            assertEquals("replicated", group.failOver(master).call("GET", "key"));
            assertEquals(List.of(primary), master.getReplicas());
            assertSame(
                    group.getMaster(0).getServers().getFirst(),
                    group.getMaster(0).getPrimary());
        }
    }

    @Test
    @EnabledIfSystemProperty(named = "testkit.full", matches = "true")
    void failsOverAutomaticallyOverTlsWithOneSentinelDown(@TempDir Path directory) {
        CertificateAuthority authority = CertificateAuthority.create(directory);
        try (SentinelGroup group = SentinelGroup.builder()
                .tls(authority.issue("IP:127.0.0.1"), authority)
                .sentinelPassword("sentinel")
                .failureTimeout(Duration.ofSeconds(1))
                .start()) {
            assertTrue(group.getUris()[0].startsWith("rediss-sentinel://127.0.0.1:"), group.getUris()[0]);
            ReplicationGroup master = group.getMaster(0);
            RedisServer primary = master.getPrimary();
            RedisServer sentinel = group.getSentinels().getFirst();
            sentinel.kill();
            primary.kill();
            master.awaitPromotion().call("SET", "key", "value");

            group.restartServer(sentinel);
            group.restartServer(primary);
            group.awaitStable();
            assertSame(primary, group.failOver(master));
            group.awaitStable();
            assertEquals("value", primary.call("GET", "key"));
        }
    }
}
