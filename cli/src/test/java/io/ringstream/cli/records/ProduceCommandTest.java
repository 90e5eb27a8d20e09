package io.ringstream.cli.records;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ringstream.cli.BackgroundCommand;
import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.CommandResult;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ProduceCommandTest extends ClusterTestBase {
    private static final String RECORD = "{\"key\":\"k\",\"fields\":{\"n\":%s}}";

    @Test
    void invalidLinesFailIndividuallyWithCause() {
        String input = String.join(
                "\r\n",
                "\uFEFF" + RECORD.formatted(1),
                "not json",
                "",
                RECORD.formatted("\"" + "x".repeat(1 << 20) + "\""),
                "{\"key\":\"" + "k".repeat(4097) + "\",\"fields\":{}}",
                RECORD.formatted("\"" + "x".repeat(9 << 20) + "\""),
                RECORD.formatted("\"\\ud83d\""),
                RECORD.formatted(2));

        CommandResult result = CommandResult.executeWithInput(input, buildArgs("produce orders"));

        assertFails(1, "5 of 7 records failed, first on line 2", result);
        Map<Integer, JsonNode> outcomes = parseJsonLines(result.out()).stream()
                .collect(Collectors.toMap(line -> line.get("line").asInt(), line -> line));
        assertEquals(Set.of(1, 2, 4, 5, 6, 7, 8), outcomes.keySet());
        Map.of(2, "not valid JSON", 4, "limit is 1048576", 5, "limit is 4096", 6, "line is longer", 7, "surrogate")
                .forEach((line, cause) -> {
                    assertTrue(outcomes.get(line).get("error").asText().contains(cause), outcomes.get(line)::toString);
                    assertEquals(
                            "not-written", outcomes.get(line).get("outcome").asText());
                });
        String consumed = runSuccessfully("consume orders --group g --count 2");
        assertEquals(List.of(1, 2), parseRecordNumbers(consumed));
        assertEquals(outcomes.get(8).get("id"), parseJsonLines(consumed).get(1).get("id"));
        assertEquals(2, runJson("streams describe orders").get("records").asInt());
    }

    @Test
    void consumeOutputRoundTripsThroughProduce() {
        String input = """
                {"key":{"base64":"/wA="},"fields":{"bytes":{"base64":"wIA="},"":""}}
                {"key":"茶😀","fields":{"😀\\n":"a\\u0000\\"\\\\","replacement":"\\ufffd","base64":"/wA="}}
                {"fields":{"no":"key"}}
                {"key":"","fields":{}}
                """;
        assertSucceeds(CommandResult.executeWithInput(input, buildArgs("produce first")));
        assertSucceeds(CommandResult.executeWithInput(
                runSuccessfully("consume first --group g --count 4"), buildArgs("produce 二番目")));

        Set<JsonNode> copied = parseJsonLines(runSuccessfully("consume 二番目 --group g --count 4")).stream()
                .map(record -> ((ObjectNode) record).remove(List.of("id", "partition")))
                .collect(Collectors.toSet());

        assertEquals(Set.copyOf(parseJsonLines(input)), copied);
    }

    @Test
    void printsResultsBeforeEndOfInputAndReportsLastLineOnShutdown() throws IOException {
        try (BackgroundCommand produce = new BackgroundCommand(buildArgs("produce orders"))) {
            produce.writeInput(RECORD.formatted(1) + "\n{\"key\":");
            assertTrue(parseJson(produce.awaitLines(1).get(0)).has("id"));
            assertFails(1, "nothing after line 1 was published", produce.stop());
        }
    }

    @Test
    void publishTimesOutWhenAllNodesAreDown() throws IOException {
        try (BackgroundCommand produce = new BackgroundCommand(buildArgs("produce orders --timeout 2s"))) {
            produce.writeInput(RECORD.formatted(1) + "\n");
            produce.awaitLines(1);
            servers.forEach(RedisServer::kill);
            produce.writeInput(RECORD.formatted(2) + "\n");
            JsonNode outcome = parseJson(produce.awaitLines(2).get(1));
            assertFalse(outcome.has("id"));
            assertTrue(outcome.get("error").asText().contains("127.0.0.1"), outcome::toString);
        }
    }

    @Test
    void utf16InputIsRejected() {
        CommandResult result = CommandResult.executeWithEnvironment(
                Map.of(), (RECORD.formatted(1) + "\r\n").getBytes(UTF_16), buildArgs("produce orders"));
        assertFails(1, "Save it as UTF-8", result);
        assertEquals("", result.out());
    }

    @Test
    void maxRecordSizeIsConfigurable() {
        String value = "x".repeat(9 << 20);
        byte[] input = RECORD.formatted('"' + value + '"').getBytes(UTF_8);
        assertSucceeds(CommandResult.executeWithEnvironment(
                Map.of(), input, buildArgs("produce orders --max-record-size 10MiB")));
        assertEquals(
                value,
                parseJson(runSuccessfully("consume orders --group g --count 1"))
                        .at("/fields/n")
                        .asText());
    }
}
