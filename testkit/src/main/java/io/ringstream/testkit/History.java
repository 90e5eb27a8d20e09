package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneId;

/**
 * Records {@link Ledger} events from any number of processes in one text file, which a {@link HistoryCheck} reads.
 *
 * <p>Each event is written with a single append, so the file order is the real-time order across processes, and a
 * killed process loses no event that it has recorded. Names and keys must not contain whitespace or semicolons.
 * Thread-safe.
 */
public final class History implements AutoCloseable {
    static final char TERMINATOR = ';';

    private final FileOutputStream file;

    /**
     * Opens a history file for appending, and creates it if necessary.
     *
     * @param path the file that all processes share
     * @throws UncheckedIOException if the file cannot be opened
     */
    public History(Path path) {
        try {
            file = new FileOutputStream(path.toFile(), true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Records that a publish is about to start.
     *
     * @param producer the producer's name
     * @param sequence the record's sequence number within {@code producer}
     * @param key the record's key
     * @throws UncheckedIOException if the file cannot be written
     */
    public void published(String producer, long sequence, String key) {
        appendEvent("p " + producer + " " + sequence + " " + key);
    }

    /**
     * Records the outcome of a completed publish.
     *
     * @param producer the producer's name
     * @param sequence the record's sequence number within {@code producer}
     * @param outcome the outcome
     * @throws UncheckedIOException if the file cannot be written
     */
    public void outcome(String producer, long sequence, Ledger.Outcome outcome) {
        appendEvent("o " + producer + " " + sequence + " " + outcome);
    }

    /**
     * Records a delivery. Call it inside the handler.
     *
     * @param group the consumer group
     * @param consumer the name of the consumer that received the record
     * @param producer the producer's name
     * @param sequence the record's sequence number within {@code producer}
     * @param key the key of the delivered record
     * @throws UncheckedIOException if the file cannot be written
     */
    public void delivered(String group, String consumer, String producer, long sequence, String key) {
        appendEvent("d " + producer + " " + sequence + " " + key + " " + group + " " + consumer);
    }

    /**
     * Records that a consumer is about to be killed, paused or disconnected, which permits redelivery of its records.
     *
     * @param consumer the consumer's name
     * @throws UncheckedIOException if the file cannot be written
     */
    public void disturbed(String consumer) {
        appendEvent("disturbed " + consumer);
    }

    /**
     * Records that the fault announced by {@link #disturbed} has ended.
     *
     * @param consumer the consumer's name
     * @throws UncheckedIOException if the file cannot be written
     */
    public void recovered(String consumer) {
        appendEvent("recovered " + consumer);
    }

    /**
     * Records that a producer's process has exited, so that its pending publishes get the outcome {@code UNKNOWN}.
     *
     * @param producer the producer's name
     * @throws UncheckedIOException if the file cannot be written
     */
    public void recordExit(String producer) {
        appendEvent("died " + producer);
    }

    /**
     * Appends a comment with the local time. {@link HistoryCheck} ignores comments.
     *
     * @param text the comment; each run of whitespace and semicolons is replaced by a space
     * @throws UncheckedIOException if the file cannot be written
     */
    public void addComment(String text) {
        appendEvent("# " + LocalTime.now(ZoneId.systemDefault()) + " " + text.replaceAll("[\\s;]+", " "));
    }

    /**
     * Closes the file.
     *
     * @throws UncheckedIOException if closing fails
     */
    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * SIGKILL can truncate a write. A truncated event lacks its {@code TERMINATOR}, and the next event's leading
     * newline makes the reader discard it.
     */
    private void appendEvent(String event) {
        try {
            file.write(("\n" + event + TERMINATOR).getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
