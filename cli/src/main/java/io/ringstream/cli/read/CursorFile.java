package io.ringstream.cli.read;

import io.ringstream.PageCursor;
import io.ringstream.RecordId;
import io.ringstream.StreamRecord;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.FileErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;

/** A file that persists a {@link PageCursor} between runs of a command. */
final class CursorFile {
    /** Four times the size of a serialized cursor with 4,096 partitions. */
    private static final long MAX_FILE_BYTES = 720 << 10;

    private final Path path;
    private final PageCursor start;
    private final Map<Integer, RecordId> printedIds = new HashMap<>();

    /**
     * A missing file means the start of the stream. The file is written immediately, so that an invalid path fails
     * early.
     */
    CursorFile(Path path) {
        this.path = path;
        this.start = Files.exists(path) ? readCursor(path) : PageCursor.START;
        saveCursor();
    }

    PageCursor getStart() {
        return start;
    }

    void advancePast(StreamRecord record) {
        printedIds.put(record.id().partition(), record.id());
    }

    /** Replaces the file atomically. */
    void saveCursor() {
        try {
            Path temporaryFile = Files.createTempFile(path.toAbsolutePath().getParent(), "cursor-", ".part");
            try {
                Files.writeString(temporaryFile, start.advancePastIds(printedIds.values()) + "\n");
                Files.move(temporaryFile, path, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(temporaryFile);
            }
        } catch (IOException e) {
            throw new CommandException("cannot write cursor file " + path + ": " + FileErrors.describeCause(e));
        }
    }

    private static PageCursor readCursor(Path path) {
        String invalidFileMessage =
                path + " is not a cursor file; pass --cursor-file a new path to start at the first record";
        try {
            if (!Files.isRegularFile(path) || Files.size(path) > MAX_FILE_BYTES) {
                throw new CommandException(invalidFileMessage);
            }
            return PageCursor.parse(Files.readString(path));
        } catch (IOException e) {
            throw new CommandException("cannot read cursor file " + path + ": " + FileErrors.describeCause(e));
        } catch (IllegalArgumentException _) {
            // The cause is omitted, because its message quotes the file's contents.
            throw new CommandException(invalidFileMessage);
        }
    }
}
