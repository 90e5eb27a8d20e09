package io.ringstream.cli.demo;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.CommandResult;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

class DemoCommandTest {
    @Test
    void deliversEveryRecordAndStopsAllServers() {
        List<ProcessHandle> initialChildren = ProcessHandle.current().children().toList();

        CommandResult result = CommandResult.execute("demo", "--json");

        JsonNode totals = ClusterTestBase.parseJson(ClusterTestBase.assertSucceeds(result));
        assertTrue(totals.get("acknowledged").asLong() > 1000, result.out());
        assertEquals(totals.get("acknowledged"), totals.get("delivered"));
        List<String> checksums = Pattern.compile("\\b[0-9a-f]{16}\\b")
                .matcher(result.err())
                .results()
                .map(MatchResult::group)
                .toList();
        assertEquals(9, checksums.size(), result.err());
        assertEquals(3, checksums.stream().distinct().count(), result.err());
        assertTrue(
                initialChildren.containsAll(ProcessHandle.current().children().toList()));
    }

    @Test
    @EnabledIfSystemProperty(
            named = "demo.cluster",
            matches = "true",
            disabledReason = "takes 20 s; set -Ddemo.cluster=true")
    void deliversEveryRecordOnRedisCluster() {
        CommandResult result = CommandResult.execute("demo", "--cluster", "--json");

        JsonNode totals = ClusterTestBase.parseJson(ClusterTestBase.assertSucceeds(result));
        assertTrue(totals.get("acknowledged").asLong() > 1000, result.out());
        assertEquals(totals.get("acknowledged"), totals.get("delivered"));
        assertTrue(result.err().contains("has promoted its replica"), result.err());
    }
}
