package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads a {@link History} file incrementally into a {@link Ledger}, and verifies each redelivery. A redelivery is
 * permitted only if a fault was recorded with {@link History#disturbed} for the previous consumer of the record before
 * that consumer's next recovery, or is active for the current consumer. Thread-safe.
 */
public final class HistoryCheck implements AutoCloseable {
    private static final int MAX_LINE_BYTES = 64 << 10;
    private static final int MAX_EXAMPLES = 5;

    private final FileInputStream file;
    private final byte[] buffer = new byte[MAX_LINE_BYTES];
    private final Ledger ledger = new Ledger();
    private final Map<String, Set<Long>> pendingByProducer = new HashMap<>();

    /**
     * The current generation of each consumer. A generation lasts from a consumer's start or recovery to its next
     * recovery. Generation ids are unique across consumers and start at 1, so that 0 means "not delivered".
     */
    private final Map<String, Integer> generationByConsumer = new HashMap<>();

    private final List<String> consumerByGeneration = new ArrayList<>(List.of(""));
    private final BitSet faultedGenerations = new BitSet();
    private final Map<List<String>, PagedIntArray> lastGenerationsByGroupAndProducer = new HashMap<>();
    private final List<String> examples = new ArrayList<>();
    private long unexpectedRedeliveryCount;
    private long failedPublishCount;
    private long position;
    private int bufferedBytes;

    /**
     * Opens a history file for reading.
     *
     * @param path an existing file, to which other processes may still append
     * @throws UncheckedIOException if the file cannot be opened
     */
    public HistoryCheck(Path path) {
        try {
            file = new FileInputStream(path.toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Reads the events that were appended since the last call.
     *
     * @return the ledger with all events up to now
     * @throws UncheckedIOException if the file cannot be read or was truncated
     * @throws IllegalStateException if an event has an unknown type or is longer than 64 KiB
     */
    public synchronized Ledger ledger() {
        try {
            // The size is read once, so that the loop terminates even if the writers are faster than this reader.
            long fileSize = file.getChannel().size();
            while (position < fileSize) {
                int bytesRead = file.read(buffer, bufferedBytes, buffer.length - bufferedBytes);
                if (bytesRead < 0) {
                    throw new IOException("The history file was truncated at byte " + position);
                }
                position += bytesRead;
                parseEvents(bufferedBytes + bytesRead);
            }
            return ledger;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Counts failed publishes, excluding those that were pending when their producer exited.
     *
     * @return the number of recorded outcomes other than {@code STORED}
     * @throws UncheckedIOException if the file cannot be read or was truncated
     * @throws IllegalStateException if an event has an unknown type or is longer than 64 KiB
     */
    public synchronized long countFailedPublishes() {
        ledger();
        return failedPublishCount;
    }

    /**
     * Asserts that the groups have no violations other than permitted redeliveries.
     *
     * @param groups the consumer groups to verify
     * @throws AssertionError if one of {@code groups} has a violation, or any group has a redelivery that is not
     *     permitted
     * @throws UncheckedIOException if the file cannot be read or was truncated
     * @throws IllegalStateException if an event has an unknown type or is longer than 64 KiB
     */
    public synchronized void assertClean(String... groups) {
        ledger();
        for (String group : groups) {
            ledger.report(group).assertClean(Violation.DUPLICATED);
        }
        assertNoUnexpectedRedelivery();
    }

    /**
     * Asserts that every redelivery so far is permitted. Unlike {@link #assertClean}, it can be called while records
     * are in flight, and its cost depends only on the new events.
     *
     * @throws AssertionError if a record was redelivered without a consumer fault
     * @throws UncheckedIOException if the file cannot be read or was truncated
     * @throws IllegalStateException if an event has an unknown type or is longer than 64 KiB
     */
    public synchronized void assertNoUnexpectedRedelivery() {
        ledger();
        if (unexpectedRedeliveryCount > 0) {
            throw new AssertionError(
                    unexpectedRedeliveryCount + " records were redelivered without a consumer fault: " + examples);
        }
    }

    @Override
    public synchronized void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void parseEvents(int length) {
        int start = 0;
        for (int i = 0; i < length; i++) {
            if (buffer[i] == History.TERMINATOR) {
                applyEvent(new String(buffer, start, i - start, UTF_8).split(" ", -1));
                start = i + 1;
            } else if (buffer[i] == '\n') {
                start = i + 1;
            }
        }
        bufferedBytes = length - start;
        if (bufferedBytes == buffer.length) {
            throw new IllegalStateException("An event is longer than " + MAX_LINE_BYTES + " bytes");
        }
        System.arraycopy(buffer, start, buffer, 0, bufferedBytes);
    }

    private void applyEvent(String[] fields) {
        switch (fields[0]) {
            case "p" -> {
                ledger.published(fields[1], Long.parseLong(fields[2]), fields[3]);
                getPendingSequences(fields[1]).add(Long.valueOf(fields[2]));
            }
            case "o" -> {
                Ledger.Outcome outcome = Ledger.Outcome.valueOf(fields[3]);
                ledger.outcome(fields[1], Long.parseLong(fields[2]), outcome);
                getPendingSequences(fields[1]).remove(Long.valueOf(fields[2]));
                failedPublishCount += outcome == Ledger.Outcome.STORED ? 0 : 1;
            }
            case "d" -> recordDelivery(fields[4], fields[5], fields[1], Integer.parseInt(fields[2]), fields[3]);
            case "disturbed" -> faultedGenerations.set(getGeneration(fields[1]));
            case "recovered" -> generationByConsumer.remove(fields[1]);
            case "died" -> {
                getPendingSequences(fields[1])
                        .forEach(sequence -> ledger.outcome(fields[1], sequence, Ledger.Outcome.UNKNOWN));
                pendingByProducer.remove(fields[1]);
            }
            case "#" -> {}
            default -> throw new IllegalStateException("Unknown history event: " + String.join(" ", fields));
        }
    }

    private void recordDelivery(String group, String consumer, String producer, int sequence, String key) {
        ledger.delivered(group, producer, sequence, key);
        PagedIntArray lastGenerations =
                lastGenerationsByGroupAndProducer.computeIfAbsent(List.of(group, producer), _ -> new PagedIntArray());
        int previousGeneration = lastGenerations.get(sequence);
        int currentGeneration = getGeneration(consumer);
        if (previousGeneration != 0
                && !faultedGenerations.get(previousGeneration)
                && !faultedGenerations.get(currentGeneration)
                && unexpectedRedeliveryCount++ < MAX_EXAMPLES) {
            examples.add(PublishLog.describe(producer, sequence, key) + " in " + group + ", to "
                    + consumerByGeneration.get(previousGeneration) + " and then to " + consumer);
        }
        // If a paused consumer resumes and handles its in-flight record, the successor that already handled it remains
        // the last consumer.
        if (previousGeneration == 0
                || faultedGenerations.get(previousGeneration)
                || !faultedGenerations.get(currentGeneration)) {
            lastGenerations.set(sequence, currentGeneration);
        }
    }

    private int getGeneration(String consumer) {
        return generationByConsumer.computeIfAbsent(consumer, name -> {
            consumerByGeneration.add(name);
            return consumerByGeneration.size() - 1;
        });
    }

    private Set<Long> getPendingSequences(String producer) {
        return pendingByProducer.computeIfAbsent(producer, _ -> new HashSet<>());
    }
}
