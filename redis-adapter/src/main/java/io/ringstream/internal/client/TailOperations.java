package io.ringstream.internal.client;

import io.ringstream.Gap;
import io.ringstream.RingstreamException;
import io.ringstream.Start;
import io.ringstream.StreamRecord;
import io.ringstream.internal.fetch.TailReader;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** The operations on one open tail, for application threads. */
public final class TailOperations {
    private final TailReader reader;

    private TailOperations(TailReader reader) {
        this.reader = reader;
    }

    /**
     * Opens a tail, and waits until its start position is resolved.
     *
     * @param client the client that runs the tail
     * @param streamName the stream's name
     * @param start the position of the first record
     * @param gapListener called from {@link #poll} for each gap
     * @return the open tail
     * @throws RingstreamException if the position cannot be resolved
     */
    public static TailOperations open(Client client, String streamName, Start start, Consumer<Gap> gapListener) {
        return new TailOperations(client.callOnLoop(
                () -> client.getEngine()
                        .getFetchServices()
                        .openTailReader(streamName, start, gapListener, client::isClosed),
                TailReader::close));
    }

    /**
     * Waits for the next records. Only one thread at a time may call this method.
     *
     * @param maxRecords the maximum number of records
     * @param timeout the maximum time to wait
     * @return the records, or an empty list after the timeout
     * @throws InterruptedException if the calling thread is interrupted
     */
    public List<StreamRecord> poll(int maxRecords, Duration timeout) throws InterruptedException {
        return reader.poll(maxRecords, timeout);
    }

    /** Stops fetching. May be called from any thread. */
    public void close() {
        reader.close();
    }
}
