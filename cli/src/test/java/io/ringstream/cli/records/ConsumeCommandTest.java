package io.ringstream.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringstream.cli.BackgroundCommand;
import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.Main;
import io.ringstream.cli.console.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsumeCommandTest extends ClusterTestBase {
    @TempDir
    Path directory;

    @Test
    void countOptionCommitsExactlyThePrintedRecords() {
        publishRecords("orders", 3000);

        List<Integer> consumed =
                new ArrayList<>(parseRecordNumbers(runSuccessfully("consume orders --group g --count 1234")));
        assertEquals(1234, consumed.size());
        assertEquals(1766, runJson("groups describe orders g").get("lag").asInt());
        consumed.addAll(parseRecordNumbers(runSuccessfully("consume orders --group g --count 1766")));

        for (int key = 0; key < 10; key++) {
            int remainder = key;
            assertEquals(
                    IntStream.rangeClosed(1, 3000)
                            .filter(n -> n % 10 == remainder)
                            .boxed()
                            .toList(),
                    consumed.stream().filter(n -> n % 10 == remainder).toList());
        }
    }

    @Test
    void recordsThatCannotBeWrittenStayUncommitted() throws IOException {
        publishRecords("orders", 20);
        OutputStream closed = OutputStream.nullOutputStream();
        closed.close();
        var terminal =
                new Terminal(InputStream.nullInputStream(), closed, OutputStream.nullOutputStream(), Map.of(), false);

        assertEquals(1, Main.run(terminal, buildArgs("consume orders --group g")));

        assertEquals(20, runJson("groups describe orders g").get("lag").asInt());
    }

    @Test
    void sigtermCommitsReleasesLeasesAndExitsWithZero() throws Exception {
        Path out = directory.resolve("out");
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        command.addAll(List.of(buildArgs("consume orders --group g")));
        Process consumer = new ProcessBuilder(command)
                .redirectOutput(out.toFile())
                .redirectError(directory.resolve("err").toFile())
                .start();
        try {
            publishRecords("orders", 100);
            await().atMost(60, SECONDS)
                    .until(() -> Files.readAllLines(out, UTF_8).size() == 100);
            consumer.destroy();
            assertTrue(consumer.waitFor(60, SECONDS));
            assertEquals(0, consumer.exitValue(), Files.readString(directory.resolve("err")));
        } finally {
            consumer.destroyForcibly();
        }
        JsonNode group = runJson("groups describe orders g");
        assertEquals(0, group.get("lag").asInt());
        assertEquals(0, group.get("holders").asInt());
        assertEquals(0, runJson("status").get("agents").size());
    }

    @Test
    void waitsForMissingStreamAndExitsWhenGroupIsDeleted() throws IOException {
        runSuccessfully("streams create other");
        try (BackgroundCommand consume = new BackgroundCommand(buildArgs("consume orders --group g"))) {
            await().atMost(60, SECONDS).until(() -> consume.getErr().contains("Waiting"));
            publishRecords("orders", 1);
            consume.awaitLines(1);
            runSuccessfully("groups delete orders g --yes");
            assertEquals(
                    List.of(
                            "ringstream: Waiting for stream 'orders', which does not exist yet",
                            "ringstream: group 'g' of stream 'orders' was deleted"),
                    consume.awaitExit().err().lines().toList());
            assertEquals(1, consume.awaitExit().status());
        }
    }

    @Test
    void rejectedRecordIsDeadLetteredAndCanBeRedriven() throws IOException {
        publishRecords("orders", 5);
        Path handledFile = directory.resolve("handled");
        String rejectThirdRecord = "grep -v '\"n\":\"3\"' >> '" + handledFile + "'";

        try (BackgroundCommand consume = new BackgroundCommand(
                buildArgs("consume orders --group g --dead-letter-after 2 --exec", rejectThirdRecord))) {
            await().atMost(60, SECONDS)
                    .until(() ->
                            runCommand("groups describe orders g --json").out().matches("(?s).{0,40}\"lag\":0,.*"));
            assertSucceeds(consume.stop());
        }
        assertEquals(
                List.of(1, 2, 4, 5),
                parseRecordNumbers(Files.readString(handledFile)).stream()
                        .sorted()
                        .toList());
        assertEquals(1, runJson("groups describe orders g").get("deadLetters").asInt());
        assertEquals(
                1, runJson("groups redrive orders g --dry-run").get("records").asInt());

        runSuccessfully("groups redrive orders g --yes");
        runSuccessfully("consume orders --group g --count 1 --exec", "cat > '" + handledFile + "'");

        assertEquals(List.of(3), parseRecordNumbers(Files.readString(handledFile)));
        assertEquals(0, runJson("groups describe orders g").get("deadLetters").asInt());
    }

    @Test
    void invalidOptionsAreUsageErrors() {
        assertFails(2, "requires --exec", runCommand("consume orders --group g --dead-letter-after 1"));
        assertFails(2, "--exec is empty", runCommand("consume orders --group g --exec", " "));
        assertFails(2, "--count must be", runCommand("consume orders --group g --count 0"));
    }
}
