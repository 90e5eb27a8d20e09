package io.ringstream.it.documentation;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DocumentationTest {
    private static final Path ROOT = Path.of("..");
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]+)");

    @Test
    void readmeExampleMatchesCompiledExample() throws IOException {
        Matcher example = Pattern.compile("(?s)```java\n(.*?)```").matcher(Files.readString(ROOT.resolve("README.md")));
        String compiled = Files.readString(ROOT.resolve("examples/plain-java/src/main/java/example/plain/Orders.java"));

        assertTrue(example.find());
        assertTrue(compiled.replaceAll("\\s", "").contains(example.group(1).replaceAll("\\s", "")));
    }

    @Test
    void everyRelativeLinkTargetExists() throws IOException {
        List<String> brokenLinks = new ArrayList<>();
        try (Stream<Path> rootFiles = Files.list(ROOT);
                Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            for (Path page : Stream.concat(rootFiles, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList()) {
                LINK.matcher(Files.readString(page))
                        .results()
                        .filter(link -> !Files.exists(page.resolveSibling(link.group(1))))
                        .forEach(link -> brokenLinks.add(page + ": " + link.group(1)));
            }
        }
        assertEquals(List.of(), brokenLinks);
    }
}
