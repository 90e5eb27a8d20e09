package io.ringstream.simulation.node;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * An append-only file that a crash truncated inside a transaction. The first start skips that transaction and leaves it
 * unterminated in the file. After any further write, the next start executes its logged part and then every later
 * write.
 */
final class TruncatedAppendOnlyFile {
    private static final Set<String> UNCONDITIONAL_WRITES = Set.of("SET", "HSET", "XSETID", "XADD");
    private static final Set<String> COUNTING_WRITES = Set.of("DEL", "UNLINK", "HDEL", "XTRIM", "RENAMENX");

    private final Keyspace replayed;
    private boolean hasLaterWrites;

    TruncatedAppendOnlyFile(Keyspace before, List<List<String>> loggedPart) {
        replayed = before.copy();
        loggedPart.forEach(this::replayEntry);
    }

    /** Returns {@code command} as Redis logs it, or null if it changed nothing. */
    static List<String> toLogEntry(List<String> command, Object reply) {
        String name = command.getFirst();
        if (name.equals("XADD")) {
            List<String> resolved = new ArrayList<>(command);
            resolved.set(
                    switch (command.get(2)) {
                        case "NOMKSTREAM" -> 3;
                        case "MAXLEN" -> 4;
                        default -> 2;
                    },
                    (String) reply);
            return resolved;
        }
        return UNCONDITIONAL_WRITES.contains(name) || (COUNTING_WRITES.contains(name) && !reply.equals(0L))
                ? command
                : null;
    }

    void append(List<String> logEntry) {
        hasLaterWrites = true;
        replayEntry(logEntry);
    }

    /** Returns the keyspace that a start would load, or null if it would skip the transaction again. */
    Keyspace load() {
        return hasLaterWrites ? replayed : null;
    }

    private void replayEntry(List<String> logEntry) {
        if (logEntry.contains("NOMKSTREAM") && !replayed.getStreamKeys().contains(logEntry.get(1))) {
            return;
        }
        try {
            replayed.executeCommand(logEntry);
        } catch (ErrorReply _) {
            // Redis continues loading after a command fails.
        }
    }
}
