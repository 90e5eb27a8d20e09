package io.ringstream.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ringstream.testkit.RedisServers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The base class of tests that run commands against three new Redis servers. */
public abstract class ClusterTestBase {
    private static final ObjectMapper MAPPER = new ObjectMapper();

    @RegisterExtension
    protected final RedisServers servers = RedisServers.start(3);

    private final String redisUris = String.join(",", servers.uris());

    /** Splits {@code command} at spaces, then appends {@code extraArgs} unsplit and the {@code --redis} option. */
    protected String[] buildArgs(String command, String... extraArgs) {
        return Stream.of(List.of(command.split(" ")), List.of(extraArgs), List.of("--redis", redisUris))
                .flatMap(List::stream)
                .toArray(String[]::new);
    }

    protected CommandResult runCommand(String command, String... extraArgs) {
        return CommandResult.execute(buildArgs(command, extraArgs));
    }

    protected String runSuccessfully(String command, String... extraArgs) {
        return assertSucceeds(runCommand(command, extraArgs));
    }

    protected JsonNode runJson(String command, String... extraArgs) {
        return parseJson(runSuccessfully(command + " --json", extraArgs));
    }

    /** Publishes {@code count} records over ten keys. The field {@code n} numbers them from 1. */
    protected void publishRecords(String stream, int count) {
        String lines = IntStream.rangeClosed(1, count)
                .mapToObj(n -> "{\"key\":\"k" + n % 10 + "\",\"fields\":{\"n\":" + n + "}}\n")
                .collect(Collectors.joining());
        assertSucceeds(CommandResult.executeWithInput(lines, buildArgs("produce " + stream)));
    }

    protected static List<Integer> parseRecordNumbers(String output) {
        return parseJsonLines(output).stream()
                .map(record -> record.at("/fields/n").asInt())
                .toList();
    }

    public static String assertSucceeds(CommandResult result) {
        assertEquals(0, result.status(), result.err());
        return result.out();
    }

    /** Asserts the exit status, and that standard error is one line that contains {@code expectedText}. */
    public static void assertFails(int expectedStatus, String expectedText, CommandResult result) {
        assertEquals(expectedStatus, result.status(), result.toString());
        assertEquals(1, result.err().lines().count(), result.err());
        assertTrue(result.err().contains(expectedText), result.err());
    }

    public static List<JsonNode> parseJsonLines(String output) {
        return output.lines().map(ClusterTestBase::parseJson).toList();
    }

    public static JsonNode parseJson(String json) {
        try {
            return MAPPER.readTree(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
