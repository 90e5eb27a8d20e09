package io.ringstream.it;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;

/** Edits the hosts file from which this JVM resolves names. */
public final class HostsFile {
    private static final Path FILE = Path.of(System.getProperty("jdk.net.hosts.file"));

    private HostsFile() {}

    public static synchronized void setAddresses(String name, String... addresses) throws IOException {
        List<String> lines = Stream.concat(
                        Files.readAllLines(FILE).stream().filter(line -> !line.endsWith(" " + name)),
                        Stream.of(addresses).map(address -> address + " " + name))
                .toList();
        Files.move(Files.write(FILE.resolveSibling("hosts.next"), lines), FILE, StandardCopyOption.ATOMIC_MOVE);
    }
}
