package io.ringstream.internal.scan;

import io.ringstream.PageCursor;
import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamRecord;
import io.ringstream.internal.client.Client;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.fetch.EndOffsetFetcher.StreamOffsets;
import io.ringstream.internal.fetch.FetchServices;
import io.ringstream.internal.fetch.OffsetResolver;
import io.ringstream.internal.fetch.PartitionRange;
import io.ringstream.internal.metadata.DataLossMarker;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.record.StoredRecord;
import io.ringstream.ring.KeyHash;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A range of a stream whose bounds have been resolved in each partition. Its records are fetched on demand, for a caller's thread. */
public final class RangeScan {
    private static final Logger log = LoggerFactory.getLogger(RangeScan.class);

    private final Client client;
    private final Range range;
    private final StreamState stream;
    private final List<PartitionRange> partitionRanges;

    /**
     * Creates a scan of partition ranges that are already resolved.
     *
     * @param client runs the reads
     * @param range the order of the scan, the exact bounds and the gap listener
     * @param stream the stream to read
     * @param partitionRanges the entries to read from each partition
     */
    public RangeScan(Client client, Range range, StreamState stream, List<PartitionRange> partitionRanges) {
        this.client = client;
        this.range = range;
        this.stream = stream;
        this.partitionRanges = partitionRanges;
    }

    /**
     * Resolves a range in all partitions, and blocks until that is done.
     *
     * @param client runs the reads
     * @param streamName the stream to read
     * @param range the records to read
     * @return the scan, which excludes records that are published later
     * @throws RingstreamException if the stream does not exist, a partition stays unreachable, or the range's cursor belongs to
     *     another stream
     */
    public static RangeScan open(Client client, String streamName, Range range) {
        return open(client, streamName, range, StreamState::listPartitionIds);
    }

    /**
     * Reads the records of one key. Only the key's partition has to be reachable.
     *
     * @param client runs the reads
     * @param streamName the stream to read
     * @param key the record key
     * @param range the records to search
     * @return the matching records, which share no memory with their batches
     * @throws RingstreamException as {@link #open(Client, String, Range)} does
     */
    public static Stream<StreamRecord> readKeyHistory(Client client, String streamName, byte[] key, Range range) {
        byte[] expectedKey = key.clone();
        return open(client, streamName, range, stream -> List.of(findPartitionOfKey(stream, expectedKey)))
                .streamStoredRecords()
                .filter(record -> record.hasKey() && Arrays.equals(record.keyBytes(), expectedKey))
                .map(StoredRecord::copy);
    }

    /**
     * Reads one record. Only its partition has to be reachable.
     *
     * @param client runs the reads
     * @param streamName the stream to read
     * @param id the record's id
     * @return the record, or empty if it is not stored
     * @throws RingstreamException as {@link #open(Client, String, Range)} does
     */
    public static Optional<StreamRecord> readRecord(Client client, String streamName, RecordId id) {
        return open(client, streamName, Range.all().from(id).to(id), stream -> selectPartition(stream, id.partition()))
                .streamStoredRecords()
                .findFirst()
                .map(StoredRecord::copy);
    }

    /** {@return the number of records, including all those of the range's first and last millisecond} */
    public long countRecords() {
        return partitionRanges.stream().mapToLong(PartitionRange::countRecords).sum();
    }

    /** {@return the records in the order of the range} Consuming the stream blocks, and throws the failure of a read. */
    public Stream<StreamRecord> streamRecords() {
        return streamStoredRecords().map(StreamRecord.class::cast);
    }

    private static RangeScan open(
            Client client, String streamName, Range range, Function<StreamState, List<PartitionId>> partitionSelector) {
        FetchServices fetchServices = client.getEngine().getFetchServices();
        RangeScan scan = client.callOnLoop(() -> fetchServices
                .getEndOffsetFetcher()
                .withStreamOffsets(
                        streamName,
                        partitionSelector,
                        offsets -> resolvePartitionRanges(
                                        fetchServices.createOffsetResolver(offsets.state()),
                                        offsets,
                                        partitionSelector.apply(offsets.stream()),
                                        range)
                                .thenApply(partitionRanges ->
                                        new RangeScan(client, range, offsets.stream(), partitionRanges))));
        scan.warnAboutDataLoss();
        return scan;
    }

    private static PartitionId findPartitionOfKey(StreamState stream, byte[] key) {
        return stream.getPartitionId(
                KeyHash.partition(KeyHash.of(key), stream.partitions().size()));
    }

    private static List<PartitionId> selectPartition(StreamState stream, int partitionIndex) {
        return partitionIndex >= 0 && partitionIndex < stream.partitions().size()
                ? List.of(stream.getPartitionId(partitionIndex))
                : List.of();
    }

    /** {@code offsets.partitions()} is in the order of {@code ids}. */
    private static CompletableFuture<List<PartitionRange>> resolvePartitionRanges(
            OffsetResolver resolver, StreamOffsets offsets, List<PartitionId> ids, Range range) {
        Map<Integer, Position> cursorPositions = parseCursorPositions(range.cursor(), offsets.stream());
        List<CompletableFuture<PartitionRange>> partitionRanges = new ArrayList<>(ids.size());
        for (int index = 0; index < ids.size(); index++) {
            PartitionId id = ids.get(index);
            Position cursorPosition = cursorPositions.getOrDefault(id.index(), Position.START);
            partitionRanges.add(resolver.findTimeRange(
                            id,
                            offsets.partitions().get(index).end(),
                            range.first().millis(),
                            range.last().millis())
                    .thenCompose(timeRange -> resolver.skipThrough(timeRange, cursorPosition)));
        }
        return Futures.collectAll(partitionRanges);
    }

    private static Map<Integer, Position> parseCursorPositions(PageCursor cursor, StreamState stream) {
        Map<Integer, Position> positionsByPartition = new HashMap<>();
        for (RecordId id : cursor.lastIds()) {
            if (id.partition() >= stream.partitions().size()) {
                throw new RingstreamException(
                        Reason.NOT_FOUND,
                        "the cursor belongs to another stream: it names partition " + id.partition() + ", and stream '"
                                + stream.name() + "' has " + stream.partitions().size() + " partitions");
            }
            positionsByPartition.put(id.partition(), new Position(id.millis(), id.offset()));
        }
        return positionsByPartition;
    }

    private Stream<StoredRecord> streamStoredRecords() {
        Stream<StoredRecord> records = StreamSupport.stream(
                new MergingSpliterator(range, EntryFormat.of(stream.options()), createCursors()), false);
        // A page cursor can point into the middle of an entry.
        return range.cursor().equals(PageCursor.START)
                ? records
                : records.filter(record -> range.contains(record.id()));
    }

    private List<PartitionCursor> createCursors() {
        FetchServices fetchServices = client.getEngine().getFetchServices();
        List<PartitionRange> nonEmptyRanges = partitionRanges.stream()
                .filter(partitionRange -> !partitionRange.isEmpty())
                .toList();
        int maxPageBytes = MergingSpliterator.computeMaxPageBytes(nonEmptyRanges.size());
        return nonEmptyRanges.stream()
                .map(partitionRange -> new PartitionCursor(
                        fetchServices.createRangePageReader(),
                        client::awaitResult,
                        range,
                        partitionRange,
                        maxPageBytes))
                .toList();
    }

    /** A partition that lost its newest records reuses their offsets, so the scan cannot detect that loss as a gap. */
    private void warnAboutDataLoss() {
        for (PartitionRange partitionRange : partitionRanges) {
            PartitionId id = partitionRange.partition();
            DataLossMarker dataLoss = stream.partitions().get(id.index()).dataLoss();
            if (dataLoss != null
                    && dataLoss.after().offset() >= partitionRange.after().offset()
                    && dataLoss.after().millis() <= range.last().millis()) {
                log.warn(
                        "This read may lack records: {}, and perhaps others, may have lost what followed {}",
                        id,
                        dataLoss.after().toRecordId(id.index()));
                return;
            }
        }
    }
}
