package io.ringstream.membership;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExampleTest {
    @Test
    void documentedExamplePrintsDocumentedOutput(@TempDir Path directory) throws Exception {
        String markdown = Files.readString(Path.of("../docs/membership.md")).replace("\r\n", "\n");
        Files.writeString(directory.resolve("Caches.java"), extractFirstCodeBlock(markdown, "java"));
        String output = ProcessRunner.runToCompletion(
                directory, Duration.ofSeconds(90), ProcessRunner.buildJavaCommand("Caches.java"));
        assertEquals(extractFirstCodeBlock(markdown, "text"), output);
    }

    private static String extractFirstCodeBlock(String markdown, String language) {
        String fence = "```" + language + "\n";
        int start = markdown.indexOf(fence) + fence.length();
        return markdown.substring(start, markdown.indexOf("```", start));
    }
}
