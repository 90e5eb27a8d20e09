package io.ringstream.cli.transfer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.CommandResult;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TransferCommandsTest extends ClusterTestBase {
    @TempDir
    Path directory;

    @Test
    void importAndExportRoundTripRedisStream() {
        RedisServer externalServer = servers.add();
        externalServer.call("XADD", "orders", "1-0", "customer", "ada", "n", "1");
        externalServer.call("XADD", "orders", "2-0", "customer", "ada", "n", "2");
        externalServer.call("XGROUP", "CREATE", "orders", "billing", "0");
        externalServer.callForList("XREADGROUP", "GROUP", "billing", "c", "COUNT", "1", "STREAMS", "orders", ">");

        CommandResult firstImport = runCommand("import orders --key-field customer --source " + externalServer.uri());
        externalServer.call("XADD", "orders", "3-0", "customer", "ada", "n", "3");
        CommandResult secondImport = CommandResult.executeWithEnvironment(
                Map.of("RINGSTREAM_SOURCE", externalServer.uri()),
                new byte[0],
                buildArgs("import orders --key-field customer --json"));

        assertEquals(
                List.of("Added 2 records.", "Group 'billing' has the source's position, with 1 pending."),
                assertSucceeds(firstImport).lines().toList());
        assertTrue(firstImport.err().contains("100% 2 of 2"), firstImport.err());
        assertEquals(1, parseJson(assertSucceeds(secondImport)).get("added").asInt());
        assertFails(1, "exists", runCommand("export orders --target " + externalServer.uri()));
        runSuccessfully("export orders --key-field customer --target-stream back --target " + externalServer.uri());
        assertEquals(
                List.of("customer", "ada", "n", "3"),
                externalServer
                        .callForList("XREVRANGE", "back", "+", "-", "COUNT", "1")
                        .subList(1, 5));
        assertEquals("3", externalServer.call("XLEN", "back"));
    }

    @Test
    void exportedFileRoundTripsBinaryValuesThroughProduce() throws IOException {
        String record = "{\"key\":{\"base64\":\"/w==\"},\"fields\":{\"\":{\"base64\":\"AP4=\"},\"é\":\"🙂\"}";
        assertSucceeds(CommandResult.executeWithInput(record + "}\n", buildArgs("produce orders")));
        Path file = directory.resolve("orders.jsonl");

        assertEquals(
                1,
                runJson("export orders", "--file", file.toString())
                        .get("exported")
                        .asInt());
        assertSucceeds(CommandResult.executeWithInput(Files.readString(file), buildArgs("produce copy")));

        assertTrue(runSuccessfully("export copy").startsWith(record + ",\"id\":"));
        assertFails(1, "exists", runCommand("export copy --file", file.toString()));
        assertFails(
                1,
                "no stream",
                runCommand("export missing --file", directory.resolve("other").toString()));
        try (var files = Files.list(directory)) {
            assertEquals(List.of(file), files.toList());
        }
    }

    @Test
    void invalidArgumentsAreUsageErrors() {
        assertFails(2, "--source", runCommand("import orders --key-field customer"));
        assertFails(2, "require --target", runCommand("export orders --key-field customer"));
        assertFails(
                2,
                "not both",
                runCommand("export orders --file x --target " + servers.get(0).uri()));
    }
}
