package io.ringstream.cli.doctor;

import static io.ringstream.Finding.Check.MEMORY;
import static io.ringstream.Finding.Check.PERSISTENCE;
import static io.ringstream.Finding.Level.ERROR;
import static io.ringstream.Finding.Level.OK;
import static io.ringstream.Finding.Level.WARNING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.internal.transport.lettuce.ServerInfo;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Diagnostics of durability across a restart, and of memory capacity after a node failure. */
@Timeout(120)
class DoctorStorageTest {
    @RegisterExtension
    final RedisServers servers = RedisServers.start(3, DoctorResult.RECOMMENDED_ARGS);

    @Test
    void restrictedDefaultUserIsErrorIfDetectableAndOtherwiseWarning() {
        RedisServer server = servers.get(0);
        assumeFalse(ServerInfo.parse(server.call("INFO", "server")).replaysAofWithoutAclCheck());
        server.call("ACL", "SETUSER", "admin", "on", ">pw", "~*", "+@all");
        server.call("ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all", "-@admin", "-@dangerous", "+info");
        String admin = "redis://admin:pw@" + server.address();
        DoctorResult.diagnose(admin).assertFinding(PERSISTENCE, OK, "append-only file is on");

        server.call("ACL", "SETUSER", "default", "reset");

        DoctorResult.diagnose("redis://app:pw@" + server.address())
                .assertFinding(PERSISTENCE, WARNING, "as the default user");
        DoctorResult.diagnose(admin).assertFinding(PERSISTENCE, ERROR, "will lose its records at its next restart");
        var exception = assertThrows(RingstreamException.class, () -> Ringstream.connect(admin));
        assertEquals(RingstreamException.Reason.UNSUITABLE, exception.reason());
        assertTrue(exception.getMessage().contains("user default off ~* &* +@all"), exception::getMessage);
    }

    @Test
    void warnsIfMemoryIsInsufficientForRepair() {
        try (Ringstream cluster = Ringstream.builder().redis(servers.uris()).connect()) {
            RecordStream stream = cluster.stream("orders");
            DoctorResult.diagnose(servers.uris()).assertFinding(MEMORY, OK, "% of its limit");

            for (int index = 0; index < 2000; index++) {
                var _ = stream.submit("key-" + index, Map.of("value", "x".repeat(10_000)));
            }
            cluster.flush();
            for (RedisServer server : servers) {
                long usedBytes = ServerInfo.parse(server.call("INFO", "memory")).getLong("used_memory");
                server.call("CONFIG", "SET", "maxmemory", Long.toString(usedBytes * 100 / 73));
            }

            DoctorResult.diagnose(servers.uris()).assertFinding(MEMORY, WARNING, "after another node's failure");
        }
    }
}
