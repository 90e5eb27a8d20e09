package io.ringstream.cli.admin;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringstream.cli.BackgroundCommand;
import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.CommandResult;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class StreamsCommandTest extends ClusterTestBase {
    @Test
    void createIsIdempotentAndRejectsDifferentOptions() {
        runSuccessfully("streams create orders --partitions 8 --copies 3 --format PLAIN");
        runSuccessfully("streams create orders --partitions 8 --copies 3 --format plain");

        assertFails(1, "exists with partitions 8, copies 3, format plain", runCommand("streams create orders"));
        assertFails(2, "copies must be from 1 to 3", runCommand("streams create other --copies 4"));
        assertFails(1, "'other'", runCommand("streams describe other"));
        assertEquals("""
                stream  partitions  copies  format  groups  retention
                orders           8       3  plain        0  all records
                """, runSuccessfully("streams list"));
    }

    @Test
    void deleteRequiresConfirmation() {
        publishRecords("orders", 7);

        assertEquals(
                parseJson("{\"name\":\"orders\",\"records\":7,\"groups\":[],\"dryRun\":true}"),
                runJson("streams delete orders --dry-run --yes"));
        for (String answer : List.of("", "\n", "no\n")) {
            CommandResult declined = CommandResult.executeWithInput(answer, buildArgs("streams delete orders"));
            assertEquals(1, declined.status());
            assertTrue(
                    declined.err()
                            .matches("(?s)On the cluster at [^\\n]+:\\nThis deletes stream 'orders' with 7 records.*"),
                    declined.err());
        }
        assertEquals(7, runJson("streams describe orders").get("records").asInt());

        assertSucceeds(CommandResult.executeWithInput("Yes\r\n", buildArgs("streams delete orders")));
        assertEquals(0, runJson("streams list").get("streams").size());
    }

    @Test
    void dismissLossesReturnsEmptyListWithoutLosses() {
        publishRecords("orders", 1);

        assertEquals(parseJson("{\"name\":\"orders\",\"dismissed\":[]}"), runJson("streams dismiss-losses orders"));
        assertFails(1, "no stream 'absent'", runCommand("streams dismiss-losses absent"));
    }

    @Test
    void agentEnforcesRetention() throws IOException {
        publishRecords("orders", 50);
        assertFails(2, "Specify either", runCommand("streams retain orders --max-records 0"));
        assertFails(2, "Specify either", runCommand("streams retain orders --keep-all --max-age 1s"));
        runSuccessfully("streams retain orders --max-age 1ms --dry-run");
        assertEquals(
                0,
                runJson("streams describe orders").at("/retention/maxAgeMillis").asInt());

        assertEquals(
                "Stream 'orders' keeps at most 1 ms and 2 GiB, and all unhandled records\n",
                runSuccessfully("streams retain orders --max-age 1ms --max-size 2GiB --yes"));

        try (BackgroundCommand agent = new BackgroundCommand(buildArgs("agent"))) {
            agent.awaitLines(1);
            await().atMost(60, SECONDS)
                    .until(() ->
                            runJson("streams describe orders").get("records").asInt() == 0);
            assertSucceeds(agent.stop());
        }
        assertEquals("Stream 'orders' keeps all records\n", runSuccessfully("streams retain orders --keep-all"));
    }

    @Test
    void locatePrintsPartitionOfKey() {
        publishRecords("orders", 1);
        JsonNode location = runJson("locate orders k1");
        assertEquals(
                parseJson(runSuccessfully("consume orders --group g --count 1")).get("partition"),
                location.get("partition"));
        assertEquals(2, location.get("nodes").size());
    }

    @Test
    void groupsAreCreatedResetAndDeleted() {
        publishRecords("orders", 30);
        assertEquals(30, runJson("groups create orders early").get("lag").asInt());
        assertEquals(
                0, runJson("groups create orders late --start end").get("lag").asInt());

        assertEquals(
                30,
                runJson("groups reset orders late --to 1h --dry-run").get("lag").asInt());
        assertEquals(1, runCommand("groups reset orders late --to beginning").status());
        assertEquals(List.of("30", "0"), runJson("groups list").findValuesAsText("lag"));

        runSuccessfully("groups reset orders late --to beginning --yes");
        assertEquals(
                1,
                runCommand("groups reset orders early --to 2999-01-01T00:00Z --yes")
                        .status());
        runSuccessfully("groups reset orders early --to end --yes");
        assertEquals(List.of("0", "30"), runJson("groups list orders").findValuesAsText("lag"));
        assertTrue(runSuccessfully("groups describe orders late").contains("(none)          64   30"));

        runSuccessfully("groups delete orders early --dry-run");
        runSuccessfully("groups delete orders late --yes");
        assertEquals(List.of("early"), runJson("groups list").findValuesAsText("name"));
        assertFails(1, "'late'", runCommand("groups describe orders late"));
    }
}
