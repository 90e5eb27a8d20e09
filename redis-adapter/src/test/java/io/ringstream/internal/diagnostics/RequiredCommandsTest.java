package io.ringstream.internal.diagnostics;

import static java.util.stream.Collectors.toCollection;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.internal.rpc.RedisKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class RequiredCommandsTest {
    private static final Path SCRIPT_DIRECTORY = Path.of("src/main/resources/io/ringstream/internal/transport");
    private static final Pattern COMMAND = Pattern.compile("(?:call\\(|call, |\\{)'([A-Z]+)'");

    @Test
    void samplesCoverExactlyTheCommandsInUse() throws IOException {
        Set<String> usedCommands = new TreeSet<>(List.of("EVALSHA", "MULTI", "EXEC", "XRANGE", "XREVRANGE", "XREAD"));
        try (var files = Files.newDirectoryStream(SCRIPT_DIRECTORY, "*.lua")) {
            for (Path file : files) {
                COMMAND.matcher(Files.readString(file)).results().forEach(match -> usedCommands.add(match.group(1)));
            }
        }
        assertEquals(
                usedCommands,
                RequiredCommands.listSamples(new RedisKeys("shop")).stream()
                        .map(commandLine -> commandLine.split(" ", 2)[0])
                        .collect(toCollection(TreeSet::new)));
    }
}
