package io.ringstream.cli.read;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.cli.ClusterTestBase;
import io.ringstream.cli.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CursorFileTest extends ClusterTestBase {
    @TempDir
    Path directory;

    @Test
    void eachRunContinuesAfterThePreviousPage() {
        String cursorFile = directory.resolve("cursor").toString();
        String records = "{\"key\":\"a\",\"fields\":{}}\n{\"key\":\"b\",\"fields\":{}}\n".repeat(3);
        assertSucceeds(CommandResult.executeWithInput(records, buildArgs("produce orders")));

        List<List<String>> pages = Stream.generate(
                        () -> assertSucceeds(runCommand("range orders --count 4 --cursor-file", cursorFile))
                                .lines()
                                .toList())
                .limit(3)
                .toList();

        assertEquals(List.of(4, 2, 0), pages.stream().map(List::size).toList());
        assertEquals(
                runSuccessfully("range orders").lines().toList(),
                pages.stream().flatMap(List::stream).toList());
    }

    @Test
    void invalidCursorFileIsRejectedAndLeftUnchanged() throws IOException {
        Path unrelatedFile = Files.writeString(directory.resolve("notes"), "text");

        assertFails(1, "is not a cursor file", runCommand("range orders --cursor-file", unrelatedFile.toString()));
        assertFails(2, "--before", runCommand("range orders --reverse --cursor-file", unrelatedFile.toString()));
        assertFails(
                1,
                "no such file or directory",
                runCommand(
                        "range orders --cursor-file",
                        directory.resolve("missing/cursor").toString()));

        assertEquals("text", Files.readString(unrelatedFile));
    }
}
