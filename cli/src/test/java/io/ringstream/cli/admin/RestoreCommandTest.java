package io.ringstream.cli.admin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.CommandResult;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RestoreCommandTest extends ClusterTestBase {
    private final List<String> restoredUris = new ArrayList<>();

    @Test
    void restoreRequiresConfirmationAndReportsTheMissingBackup() throws IOException {
        publishRecords("orders", 10);
        for (RedisServer original : List.of(servers.get(0), servers.get(1))) {
            original.call("SAVE");
            RedisServer copy = servers.add();
            Files.copy(original.folder().resolve("dump.rdb"), copy.folder().resolve("dump.rdb"));
            copy.restart();
            restoredUris.add(copy.uri());
        }
        assertFails(1, "is a current node", runCommand("restore --yes"));

        CommandResult dryRun = runOnCopies("restore --dry-run --json");
        JsonNode plan = parseJson(assertSucceeds(dryRun));
        assertTrue(plan.get("dryRun").asBoolean());
        assertTrue(plan.get("clusterId").isNull());
        assertTrue(dryRun.err().contains(servers.get(3) + " has the backup of " + servers.get(0)), dryRun.err());
        assertTrue(dryRun.err().contains("The backup of " + servers.get(2) + " is missing"), dryRun.err());
        assertEquals(1, runOnCopies("restore").status());
        assertFails(1, "'ringstream restore'", runOnCopies("status"));

        JsonNode report = parseJson(assertSucceeds(runOnCopies("restore --yes --json")));
        assertFalse(report.get("dryRun").asBoolean());
        assertEquals(10, report.get("records").asInt());
        assertEquals(
                servers.get(1).address(), report.at("/nodes/1/originalAddress").asText());
        assertEquals(servers.get(2).address(), report.at("/missingNodes/0").asText());
        assertEquals(runSuccessfully("range orders --json"), assertSucceeds(runOnCopies("range orders --json")));
    }

    private CommandResult runOnCopies(String command) {
        return CommandResult.execute((command + " --redis " + String.join(",", restoredUris)).split(" ", -1));
    }
}
