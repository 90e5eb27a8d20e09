package io.ringstream.internal.fetch;

import io.ringstream.Gap;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Runs one {@link PartitionFetcher} for each partition of a {@link TailReader}'s stream. Confined to the event loop. */
final class TailFetcher {
    private static final int MAX_READ_BYTES = 512 << 10;
    private static final long TICK_MILLIS = 50;
    private static final int FAILING_TICKS_BEFORE_WARNING = 100;

    private final String streamName;
    private final TailReader reader;
    private final EventLoop loop;
    private final Supplier<ClusterState> stateSupplier;
    private final BiFunction<PartitionId, FetchSink, PartitionFetcher> fetcherFactory;
    private final Consumer<TailFetcher> stopListener;
    private final RateLimitedLogger log;

    /** Both lists are by partition index, and are empty until the stream exists. */
    private final List<PartitionSink> sinks = new ArrayList<>();

    private final List<PartitionFetcher> fetchers = new ArrayList<>();
    private long lastStateVersion;
    private int failingTickCount;

    TailFetcher(
            String streamName,
            TailReader reader,
            EventLoop loop,
            Supplier<ClusterState> stateSupplier,
            BiFunction<PartitionId, FetchSink, PartitionFetcher> fetcherFactory,
            Consumer<TailFetcher> stopListener) {
        this.streamName = streamName;
        this.reader = reader;
        this.loop = loop;
        this.stateSupplier = stateSupplier;
        this.fetcherFactory = fetcherFactory;
        this.stopListener = stopListener;
        this.log = new RateLimitedLogger(TailReader.class, loop);
    }

    /** Sets the start positions, by partition index. Without this call the stream is read from its first record. */
    void assignPartitions(StreamState stream, List<Position> startPositions) {
        EntryFormat format = EntryFormat.of(stream.options());
        for (PartitionId id : stream.listPartitionIds()) {
            var sink = new PartitionSink(id, format, startPositions.get(id.index()));
            sinks.add(sink);
            fetchers.add(fetcherFactory.apply(id, sink));
        }
    }

    /** Fetches until the reader is closed or the stream is deleted. */
    void start() {
        runTick();
    }

    /** Rewinds the partitions whose records were lost. Must run before anything is read under {@code newState}. */
    void onStateChange(ClusterState oldState, ClusterState newState) {
        sinks.forEach(sink -> sink.rewindAfterDataLoss(oldState, newState));
    }

    private void runTick() {
        ClusterState state = stateSupplier.get();
        if (reader.isClosed()) {
            stop();
            return;
        }
        if (!sinks.isEmpty() && !state.hasPartition(sinks.getFirst().id)) {
            stop();
            reader.addEvent(new TailReader.StreamDeleted(streamName));
            return;
        }
        loop.schedule(TICK_MILLIS, this::runTick);
        StreamState stream = state.streams().get(streamName);
        if (sinks.isEmpty() && stream != null) {
            assignPartitions(stream, Collections.nCopies(stream.partitions().size(), Position.START));
        }
        if (lastStateVersion != state.version()) {
            lastStateVersion = state.version();
            fetchers.forEach(PartitionFetcher::onClusterChange);
        }
        reader.getBudget().resumeWaitingFetchers();
        warnIfBlocked();
    }

    private void stop() {
        fetchers.forEach(PartitionFetcher::close);
        stopListener.accept(this);
    }

    private void warnIfBlocked() {
        String failureMessage = fetchers.stream()
                .map(PartitionFetcher::getFailureMessage)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        failingTickCount = failureMessage == null ? 0 : failingTickCount + 1;
        if (failingTickCount >= FAILING_TICKS_BEFORE_WARNING) {
            log.warn("blocked", "The tail reader of stream '{}' is blocked: {}", streamName, failureMessage);
        }
    }

    /** Adds one partition's entries and gaps to the reader's queue, which only the budget bounds. */
    private final class PartitionSink implements FetchSink {
        private final PartitionId id;
        private final EntryFormat format;
        private Position fetchPosition;

        PartitionSink(PartitionId id, EntryFormat format, Position startPosition) {
            this.id = id;
            this.format = format;
            this.fetchPosition = startPosition;
        }

        void rewindAfterDataLoss(ClusterState oldState, ClusterState newState) {
            if (newState.requiresRewind(this::getFetchPosition, id, oldState)) {
                fetchPosition = newState.getPartition(id).activeSegment().base();
            }
        }

        @Override
        public Position getFetchPosition() {
            return fetchPosition;
        }

        @Override
        public Position getReadLimit() {
            return Position.END;
        }

        @Override
        public int getMaxReadBytes() {
            return MAX_READ_BYTES;
        }

        @Override
        public boolean hasCapacity() {
            return true;
        }

        @Override
        public boolean addEntries(Position after, List<StreamEntry> entries, Position upTo, boolean caughtUp) {
            if (!after.equals(fetchPosition)) {
                return false;
            }
            for (StreamEntry entry : entries) {
                reader.addEvent(new TailReader.EntryFetched(id.index(), format, entry, after));
            }
            fetchPosition = upTo;
            return true;
        }

        @Override
        public void onGap(long firstOffset, long lastOffset) {
            reader.addEvent(new TailReader.GapDetected(new Gap(streamName, id.index(), firstOffset, lastOffset)));
        }
    }
}
