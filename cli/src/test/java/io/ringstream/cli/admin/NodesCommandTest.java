package io.ringstream.cli.admin;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringstream.cli.BackgroundCommand;
import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.CommandResult;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class NodesCommandTest extends ClusterTestBase {
    @Test
    void statusOnEmptyServersFailsAndLeavesThemEmpty() {
        assertFails(1, "no cluster", runCommand("status"));
        assertFails(1, "no cluster", runCommand("nodes add", servers.get(0).uri()));
        servers.forEach(server -> assertEquals("0", server.call("DBSIZE")));
    }

    @Test
    void addingAndDrainingNodesPreservesRecords() {
        publishRecords("orders", 500);
        RedisServer addedServer = servers.add();
        RedisServer drainedServer = servers.get(0);

        runSuccessfully("nodes add --weight 2", addedServer.uri());
        runSuccessfully("nodes add --zone b", addedServer.uri());
        JsonNode node = fetchNodeStatus(addedServer);
        assertEquals(
                List.of("up", "2", "b"),
                List.of(
                        node.get("state").asText(),
                        node.get("weight").asText(),
                        node.get("zone").asText()));

        assertTrue(runJson("nodes remove --dry-run", drainedServer.uri())
                .get("dryRun")
                .asBoolean());
        assertEquals("up", fetchNodeStatus(drainedServer).get("state").asText());
        CommandResult drain = runCommand("nodes remove", drainedServer.uri());
        assertEquals("Removed " + drainedServer.address() + ", which can be shut down\n", assertSucceeds(drain));
        assertTrue(drain.err().contains("100%"), drain.err());

        drainedServer.kill();
        assertEquals(3, runJson("status").get("nodes").size());
        assertEquals(
                500,
                Set.copyOf(parseRecordNumbers(runSuccessfully("consume orders --group g --count 500")))
                        .size());
    }

    @Test
    void forcedRemovalListsLossesAndRequiresConfirmation() {
        runSuccessfully("streams create single --copies 1 --partitions 6");
        publishRecords("single", 100);
        RedisServer failedServer = servers.get(2);
        assertTrue(runCommand("nodes remove --force --yes", failedServer.uri())
                .err()
                .contains("is still reachable"));
        runSuccessfully("groups create single g");
        failedServer.kill();
        assertTrue(runJson("groups list").at("/groups/0/lag").isNull());

        CommandResult declined = runCommand("nodes remove --force", failedServer.uri());
        assertEquals(1, declined.status());
        assertTrue(
                declined.err().contains("loses these records") && declined.err().contains("single"), declined.err());
        assertEquals("down", fetchNodeStatus(failedServer).get("state").asText());

        assertSucceeds(CommandResult.executeWithInput("y\n", buildArgs("nodes remove --force", failedServer.uri())));
        assertFalse(runJson("status").get("nodes").toString().contains(failedServer.address()));
        publishRecords("single", 100);
    }

    @Test
    void agentIsListedAndUsableAsGossipSeed() throws IOException {
        try (BackgroundCommand agent = new BackgroundCommand(buildArgs("agent --json --gossip 127.0.0.1:0"))) {
            JsonNode agentInfo = parseJson(agent.awaitLines(1).get(0));
            JsonNode status = await().atMost(60, SECONDS)
                    .until(
                            () -> runJson("status"),
                            current -> current.get("agents").size() == 1);
            assertEquals(agentInfo.get("id"), status.at("/agents/0/id"));
            assertEquals(status.get("ringChecksum"), status.at("/agents/0/ringChecksum"));

            Map<String, String> environment = Map.of("RINGSTREAM_GOSSIP_KEY", runSuccessfully("gossip-key"));
            CommandResult viaSeed = CommandResult.executeWithEnvironment(
                    environment,
                    new byte[0],
                    "status",
                    "--json",
                    "--seeds",
                    agentInfo.get("address").asText());
            assertEquals(
                    status.get("clusterId"), parseJson(assertSucceeds(viaSeed)).get("clusterId"));
        }
    }

    private JsonNode fetchNodeStatus(RedisServer server) {
        return runJson("status")
                .get("nodes")
                .valueStream()
                .filter(node -> node.get("address").asText().equals(server.address()))
                .findFirst()
                .orElseThrow();
    }
}
