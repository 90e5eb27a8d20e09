package io.ringstream.testkit;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Locates server executables: those that {@code REDIS_SERVER} lists, or otherwise the one on {@code PATH}. */
final class RedisBinaries {
    private final Map<String, String> environment;

    RedisBinaries(Map<String, String> environment) {
        this.environment = environment;
    }

    static RedisBinaries fromEnvironment() {
        return new RedisBinaries(System.getenv());
    }

    /** Returns the executable for the server at {@code index}. The listed executables are used round-robin. */
    Path selectBinary(int index) {
        List<Path> configured =
                splitVariable("REDIS_SERVER").map(this::resolveEntry).toList();
        if (!configured.isEmpty()) {
            return configured.get(index % configured.size());
        }
        return findOnPath("redis-server")
                .or(() -> findOnPath("valkey-server"))
                .orElseThrow(() -> new IllegalStateException("Neither redis-server nor valkey-server is on PATH."
                        + " Install Redis 7 or later, or set REDIS_SERVER to the path of the executable."));
    }

    private Path resolveEntry(String entry) {
        Optional<Path> executable = entry.contains("/") ? toExecutable(Path.of(entry)) : findOnPath(entry);
        return executable.orElseThrow(
                () -> new IllegalStateException("REDIS_SERVER names " + entry + ", which is not an executable file."));
    }

    private Optional<Path> findOnPath(String name) {
        return splitVariable("PATH")
                .flatMap(directory -> toExecutable(Path.of(directory, name)).stream())
                .findFirst();
    }

    private static Optional<Path> toExecutable(Path path) {
        return Optional.of(path.toAbsolutePath()).filter(Files::isRegularFile).filter(Files::isExecutable);
    }

    private Stream<String> splitVariable(String variable) {
        return Stream.of(environment.getOrDefault(variable, "").split(File.pathSeparator, -1))
                .filter(entry -> !entry.isBlank());
    }
}
