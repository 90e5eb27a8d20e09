package io.ringstream.cli.records;

import com.fasterxml.jackson.core.JsonGenerator;
import io.ringstream.PublishException;
import io.ringstream.RecordId;
import io.ringstream.cli.console.Json;
import io.ringstream.cli.console.Units;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A bounded queue of publish results, from the threads that complete publishes to the thread that prints them.
 * Thread-safe.
 */
final class PublishResultQueue {
    /**
     * The limit on {@code outstandingCount}. It applies back-pressure to the input, so that blocked output neither
     * exhausts the heap nor fails records.
     */
    private static final int CAPACITY = 1 << 17;

    /** The result of publishing one input line. */
    sealed interface PublishResult extends Json.Value {}

    record Stored(long lineNumber, RecordId id) implements PublishResult {
        @Override
        public void writeTo(JsonGenerator json) throws IOException {
            json.writeStartObject();
            json.writeNumberField("line", lineNumber);
            json.writeStringField("id", id.toString());
            json.writeEndObject();
        }
    }

    record Failed(long lineNumber, String error, PublishException.Outcome outcome) implements PublishResult {
        @Override
        public void writeTo(JsonGenerator json) throws IOException {
            json.writeStartObject();
            json.writeNumberField("line", lineNumber);
            json.writeStringField("error", error);
            json.writeStringField("outcome", Units.formatEnum(outcome));
            json.writeEndObject();
        }
    }

    private List<PublishResult> available = new ArrayList<>();
    /** The number of reserved lines whose results have not been polled. */
    private int outstandingCount;

    private long lastLineNumber;
    private boolean closed;

    /**
     * Reserves capacity for a line's result, and blocks while the queue is full. Returns false if the queue is closed,
     * in which case the line must not be published.
     */
    synchronized boolean reserve(long lineNumber) throws InterruptedException {
        while (outstandingCount >= CAPACITY && !closed) {
            wait();
        }
        if (!closed) {
            outstandingCount++;
            lastLineNumber = lineNumber;
        }
        return !closed;
    }

    synchronized void add(PublishResult result) {
        available.add(result);
        if (available.size() == 1) {
            notifyAll();
        }
    }

    /** Rejects further reservations. Results of reserved lines can still be added. */
    synchronized void close() {
        closed = true;
        notifyAll();
    }

    /** Removes and returns all available results. If there are none, waits up to {@code timeoutMillis}. */
    @SuppressWarnings("WaitNotInLoop") // the caller loops
    synchronized List<PublishResult> poll(long timeoutMillis) throws InterruptedException {
        if (available.isEmpty() && !isDrained()) {
            wait(timeoutMillis);
        }
        List<PublishResult> results = available;
        available = new ArrayList<>();
        outstandingCount -= results.size();
        notifyAll();
        return results;
    }

    synchronized boolean isDrained() {
        return closed && outstandingCount == 0;
    }

    synchronized long getLastLineNumber() {
        return lastLineNumber;
    }
}
