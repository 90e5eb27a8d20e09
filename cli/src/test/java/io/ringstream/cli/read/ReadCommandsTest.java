package io.ringstream.cli.read;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.cli.BackgroundCommand;
import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.CommandResult;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReadCommandsTest extends ClusterTestBase {
    @Test
    void rangeGetAndHistoryPrintRequestedRecords() {
        publishRecords("orders", 30);
        List<String> allRecords = runSuccessfully("range orders").lines().toList();
        String tenthId = parseJson(allRecords.get(9)).get("id").asText();

        assertEquals(30, allRecords.size());
        assertEquals(
                allRecords.subList(10, 15),
                runSuccessfully("range orders --count 5 --after " + tenthId)
                        .lines()
                        .toList());
        assertEquals(
                List.of(allRecords.get(9), allRecords.get(8)),
                runSuccessfully("range orders --reverse --count 2 --from 1h --to " + tenthId)
                        .lines()
                        .toList());
        assertEquals("", runSuccessfully("range orders --to 2000-01-01T00:00Z"));
        assertEquals(allRecords.get(9) + "\n", runSuccessfully("get orders " + tenthId));
        assertEquals(List.of(3, 13, 23), parseRecordNumbers(runSuccessfully("history orders k3")));
        assertEquals(
                List.of(23), parseRecordNumbers(runSuccessfully("history orders --base64 azM= --reverse --count 1")));
        assertFails(1, "has no record 0-1000-1", runCommand("get orders 0-1000-1"));
        assertFails(1, "there is no stream 'other'", runCommand("range other"));
    }

    @Test
    void invalidArgumentsAreUsageErrors() {
        assertFails(2, "is not a record id", runCommand("get orders 1700000000000-0"));
        assertFails(2, "ends before it starts", runCommand("range orders --from 1h --to 2h"));
        assertFails(2, "not both", runCommand("range orders --from 1h --after 0-1000-1"));
        assertFails(2, "--count", runCommand("tail orders --count 0"));
    }

    @Test
    void tailPrintsNewRecordsUntilShutdown() throws IOException {
        publishRecords("orders", 3);

        try (var tail = new BackgroundCommand(buildArgs("tail orders --from beginning"))) {
            tail.awaitLines(3);
            publishRecords("orders", 20);
            tail.awaitLines(23);

            CommandResult result = tail.stop();
            assertEquals(23, parseRecordNumbers(assertSucceeds(result)).size());
        }
        assertEquals(
                5,
                parseRecordNumbers(runSuccessfully("tail orders --from 1h --count 5"))
                        .size());
    }
}
