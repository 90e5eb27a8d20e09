package io.ringstream.it;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The least ACL, as the documentation states it. */
public final class DocumentedAcl {
    private static final String COMMAND_PREFIX = "ACL SETUSER ringstream on >PASSWORD ";

    private DocumentedAcl() {}

    /** Returns the key patterns and commands for standalone nodes, separated by spaces. */
    public static String readRules() throws IOException {
        return Files.readAllLines(Path.of("../docs/configuration.md")).stream()
                .filter(line -> line.startsWith(COMMAND_PREFIX))
                .findFirst()
                .orElseThrow()
                .substring(COMMAND_PREFIX.length());
    }
}
