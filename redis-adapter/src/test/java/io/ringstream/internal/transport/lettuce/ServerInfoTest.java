package io.ringstream.internal.transport.lettuce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RingstreamException;
import io.ringstream.internal.transport.NodeException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerInfoTest {
    private static final String SUITABLE_FIELDS = "redis_version:7.0.0 run_id:abc role:master";

    @Test
    void parsesFieldsAndIgnoresSectionHeaders() {
        var info = ServerInfo.parse("# Memory\r\nused_memory:42\r\n\r\nexecutable:C:/redis\r\n");

        assertEquals(Map.of("used_memory", "42", "executable", "C:/redis"), info.fields());
        assertEquals(42, info.getLong("used_memory"));
        assertEquals(0, info.getLong("executable"));
        assertEquals(0, info.getLong("maxmemory"));
    }

    @Test
    void standalonePrimaryIsSuitable() {
        ServerInfo info = parseFields("redis_mode:standalone " + SUITABLE_FIELDS);

        info.requireSuitable("a:1", false);

        assertEquals("abc", info.getRunId());
    }

    @ParameterizedTest
    @CsvSource({
        "redis_version:6.2.14, runs Redis 6.2.14",
        "redis_version:unknown, runs Redis unknown",
        "redis_mode:cluster, is a Redis Cluster node",
        "server_mode:sentinel, is a Sentinel",
        "role:slave, is a replica",
        "run_id:, reports no run_id"
    })
    void unsuitableServerIsRejected(String overridingField, String expectedProblem) {
        ServerInfo info = parseFields(overridingField + " " + SUITABLE_FIELDS);

        var failure = assertThrows(NodeException.class, () -> info.requireSuitable("a:1", false));

        assertEquals(RingstreamException.Reason.UNSUITABLE, failure.reason());
        assertTrue(failure.getMessage().contains(expectedProblem), failure::getMessage);
    }

    @ParameterizedTest
    @CsvSource({
        "redis_version:8.4.3, false",
        "redis_version:8.4.4, true",
        "redis_version:8.10.0, true",
        "redis_version:8.5, false",
        "redis_version:9.0.0 valkey_version:9.1.1, false",
        "redis_version:7.2.4 valkey_version:9.1.2, true"
    })
    void aofReplayWithoutAclCheckDependsOnVersion(String fields, boolean expected) {
        assertEquals(expected, parseFields(fields).replaysAofWithoutAclCheck());
    }

    private static ServerInfo parseFields(String spaceSeparatedFields) {
        return ServerInfo.parse(spaceSeparatedFields.replace(" ", "\r\n"));
    }
}
