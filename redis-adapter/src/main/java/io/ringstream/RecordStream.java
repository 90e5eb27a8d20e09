package io.ringstream;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.client.Client;
import io.ringstream.internal.client.NameValidator;
import io.ringstream.internal.client.PublishOperations;
import io.ringstream.internal.client.StreamOperations;
import io.ringstream.internal.client.TailOperations;
import io.ringstream.internal.scan.RangeScan;
import io.ringstream.internal.transfer.TransferServices;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One stream of records. A record has an optional key of up to 4,096 bytes and up to 2,048 fields, and each field's
 * value is a {@code String} or a {@code byte[]}. Records with the same key are stored in the order of the calls that
 * publish them.
 *
 * <p>Every publish ends within the {@linkplain Ringstream.Builder#publishTimeout publish timeout}, either with a
 * {@link RecordId} or with a {@link PublishException}. The client retries internally without creating duplicates. The
 * exception's {@linkplain PublishException#outcome() outcome} tells whether the record may be stored, and its reason is
 * typically one of these:
 *
 * <ul>
 *   <li>{@code INVALID_RECORD}: the record exceeds a limit, or a value has another type;
 *   <li>{@code BUFFER_FULL}: the {@linkplain Ringstream.Builder#bufferBytes publish buffer} has no space;
 *   <li>{@code UNREACHABLE}, {@code NO_MAJORITY} or {@code NODE_FULL}: the partition accepted no write in time;
 *   <li>{@code CLOSED} or {@code INTERRUPTED}: the client was closed, or the calling thread was interrupted.
 * </ul>
 *
 * <p>This class is thread-safe.
 *
 * @see Ringstream#stream(String)
 */
public final class RecordStream {
    private final Client client;
    private final String name;
    private final PublishOperations publisher;
    private final StreamOperations operations;

    RecordStream(Client client, String name) {
        this.client = client;
        this.name = name;
        this.publisher = new PublishOperations(client, name);
        this.operations = new StreamOperations(client, name);
    }

    /** {@return the stream's name} */
    public String name() {
        return name;
    }

    /**
     * Publishes a record, and blocks until every replica has it.
     *
     * @param key the key, which selects the partition
     * @param fields the fields, each with a {@code String} or {@code byte[]} value
     * @return the id of the stored record
     * @throws PublishException if the record is not acknowledged
     * @throws IllegalStateException if this client is an observer
     */
    public RecordId add(String key, Map<String, ?> fields) {
        return publisher.publishAndWait(requireNonNull(key, "key"), fields);
    }

    /**
     * Publishes a record with a binary key, and blocks until every replica has it.
     *
     * @param key the key, which selects the partition
     * @param fields the fields, each with a {@code String} or {@code byte[]} value
     * @return the id of the stored record
     * @throws PublishException if the record is not acknowledged
     * @throws IllegalStateException if this client is an observer
     */
    public RecordId add(byte[] key, Map<String, ?> fields) {
        return publisher.publishAndWait(requireNonNull(key, "key"), fields);
    }

    /**
     * Publishes a record without a key, and blocks until every replica has it. Records without a key are distributed
     * evenly over the partitions, and are unordered.
     *
     * @param fields the fields, each with a {@code String} or {@code byte[]} value
     * @return the id of the stored record
     * @throws PublishException if the record is not acknowledged
     * @throws IllegalStateException if this client is an observer
     */
    public RecordId add(Map<String, ?> fields) {
        return publisher.publishAndWait(null, fields);
    }

    /**
     * Publishes a record without blocking. If the buffer is full, the future fails with the reason {@code BUFFER_FULL}.
     * The client completes its futures on one callback thread, so dependent actions should not block.
     *
     * @param key the key, which selects the partition
     * @param fields the fields, each with a {@code String} or {@code byte[]} value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> addAsync(String key, Map<String, ?> fields) {
        return publisher.publishWithoutBlocking(requireNonNull(key, "key"), fields);
    }

    /**
     * Publishes a record with a binary key without blocking, like {@link #addAsync(String, Map)}.
     *
     * @param key the key, which selects the partition
     * @param fields the fields, each with a {@code String} or {@code byte[]} value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> addAsync(byte[] key, Map<String, ?> fields) {
        return publisher.publishWithoutBlocking(requireNonNull(key, "key"), fields);
    }

    /**
     * Publishes a record without a key and without blocking, like {@link #addAsync(String, Map)}. Records without a key
     * are unordered.
     *
     * @param fields the fields, each with a {@code String} or {@code byte[]} value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> addAsync(Map<String, ?> fields) {
        return publisher.publishWithoutBlocking(null, fields);
    }

    /**
     * Publishes a record like {@link #addAsync(String, Map)}, but blocks while the buffer is full. This back-pressure
     * makes it the method for publishing many records at the highest throughput.
     *
     * @param key the key, which selects the partition
     * @param fields the fields, each with a {@code String} or {@code byte[]} value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> submit(String key, Map<String, ?> fields) {
        return publisher.publishWithBackPressure(requireNonNull(key, "key"), fields);
    }

    /**
     * Publishes a record with a binary key, and blocks only while the buffer is full, like {@link #submit(String, Map)}.
     *
     * @param key the key, which selects the partition
     * @param fields the fields, each with a {@code String} or {@code byte[]} value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> submit(byte[] key, Map<String, ?> fields) {
        return publisher.publishWithBackPressure(requireNonNull(key, "key"), fields);
    }

    /**
     * Publishes a record without a key, and blocks only while the buffer is full, like {@link #submit(String, Map)}.
     * Records without a key are unordered.
     *
     * @param fields the fields, each with a {@code String} or {@code byte[]} value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> submit(Map<String, ?> fields) {
        return publisher.publishWithBackPressure(null, fields);
    }

    /**
     * Returns a typed view of this stream.
     *
     * @param <T> the type of the values
     * @param codec converts between values and fields
     * @return a handle that publishes and consumes values
     */
    public <T> TypedStream<T> as(Codec<T> codec) {
        return new TypedStream<>(this, codec);
    }

    /**
     * Returns a consumer group of this stream, without a request to any node. The group is created by its first
     * subscription or by {@link Group#create()}.
     *
     * @param groupName the group's name, of 1 to 255 bytes of UTF-8
     * @return a handle for the group, with the default settings
     * @throws IllegalArgumentException if {@code groupName} is invalid
     */
    public Group group(String groupName) {
        return new Group(client, name, NameValidator.validateGroupName(groupName));
    }

    /**
     * Reads all stored records, like {@link #range(Range)} with {@link Range#all()}.
     *
     * @return the records, oldest first
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public Stream<StreamRecord> range() {
        return range(Range.all());
    }

    /**
     * Reads the records in a range that are stored when this method is called. They are fetched lazily, and the result
     * does not need to be closed. Iterating over it throws a {@link RingstreamException} if a partition stays
     * unavailable for 10 s, or at a gap unless {@link Range#onGap} is set.
     *
     * @param range the bounds and the direction
     * @return the records in the range's order
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist, or the range's cursor names a
     *     partition that the stream does not have
     */
    public Stream<StreamRecord> range(Range range) {
        return RangeScan.open(client, name, range).streamRecords();
    }

    /**
     * Reads one record.
     *
     * @param id the record's id
     * @return the record, or empty if it never existed or has been deleted
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public Optional<StreamRecord> get(RecordId id) {
        return RangeScan.readRecord(client, name, id);
    }

    /**
     * Reads all records with one key. There is no index by key, so this scans the key's partition.
     *
     * @param key the key
     * @return the records, oldest first, fetched lazily as in {@link #range(Range)}
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public Stream<StreamRecord> history(String key) {
        return history(key, Range.all());
    }

    /**
     * Reads the records with one key in a range. This scans that range of the key's partition.
     *
     * @param key the key
     * @param range the bounds and the direction
     * @return the records in the range's order, fetched lazily as in {@link #range(Range)}
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public Stream<StreamRecord> history(String key, Range range) {
        return history(PublishOperations.encodeKey(key), range);
    }

    /**
     * Reads the records with one binary key in a range. This scans that range of the key's partition.
     *
     * @param key the key
     * @param range the bounds and the direction
     * @return the records in the range's order, fetched lazily as in {@link #range(Range)}
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public Stream<StreamRecord> history(byte[] key, Range range) {
        return RangeScan.readKeyHistory(client, name, key, range);
    }

    /**
     * Opens a reader for the records that are published after this method returns. If the stream does not exist yet,
     * the reader waits for it.
     *
     * @return the reader, which the caller must close
     */
    public Tail tail() {
        return tail(Start.END);
    }

    /**
     * Opens a reader that follows the stream from a position. Its {@link Tail#poll} fails once at each {@link Gap}.
     *
     * @param start the position of the first record
     * @return the reader, which the caller must close
     * @throws RingstreamException with {@code CONFLICT} if {@code start} is more than 5 s in the future
     */
    public Tail tail(Start start) {
        return tail(start, Gap.THROWING_LISTENER);
    }

    /**
     * Opens a reader that follows the stream from a position, and continues past gaps.
     *
     * @param start the position of the first record
     * @param gapListener called from {@link Tail#poll} for records that were deleted or lost before they were read
     * @return the reader, which the caller must close
     * @throws RingstreamException with {@code CONFLICT} if {@code start} is more than 5 s in the future
     */
    public Tail tail(Start start, Consumer<Gap> gapListener) {
        requireNonNull(start, "start");
        requireNonNull(gapListener, "gapListener");
        return new Tail(TailOperations.open(client, name, start, gapListener));
    }

    /**
     * Imports a plain Redis stream with its consumer groups, like {@link #importFrom(RedisStream, boolean, Consumer)}.
     *
     * @param source the stream to copy
     * @return the result of this run
     * @throws RingstreamException for the same reasons as {@link #importFrom(RedisStream, boolean, Consumer)}
     * @throws IllegalStateException if this client is an observer
     */
    public ImportReport importFrom(RedisStream source) {
        return importFrom(source, true, _ -> {});
    }

    /**
     * Copies a plain Redis stream into this one, which is created if necessary. The source is only read. A later run
     * copies only the new entries, so the call can be repeated after a failure or an interrupt.
     *
     * @param source the stream to copy
     * @param withGroups whether to import the source's consumer groups, with their positions and pending entries
     * @param progressListener called on the calling thread before each page of entries and after the last
     * @return the result of this run
     * @throws RingstreamException with {@code NOT_FOUND} if the source or its key field does not exist; with
     *     {@code INVALID_RECORD} if an entry exceeds a limit; or with {@code CONFLICT} if another import is running, this
     *     stream has or had retention, or continuing would skip or reorder entries
     * @throws IllegalStateException if this client is an observer
     */
    public ImportReport importFrom(RedisStream source, boolean withGroups, Consumer<CopyProgress> progressListener) {
        client.requireAgent("import");
        return new TransferServices(client)
                .importStream(name, source, withGroups, NameValidator::validateGroupName, progressListener);
    }

    /**
     * Exports all records, like {@link #exportTo(RedisStream, Range, Consumer)}.
     *
     * @param target the stream to create
     * @return the number of records copied
     * @throws RingstreamException with {@code NOT_FOUND} if this stream does not exist, or with {@code CONFLICT} if the
     *     target does
     */
    public long exportTo(RedisStream target) {
        return exportTo(target, Range.all(), _ -> {});
    }

    /**
     * Copies records into a new plain Redis stream. Consumer groups are not copied. After a failure, delete the
     * incomplete target before calling this method again.
     *
     * @param target the stream to create
     * @param range the records to copy
     * @param progressListener called on the calling thread before each page of records and after the last
     * @return the number of records copied
     * @throws RingstreamException with {@code NOT_FOUND} if this stream does not exist, or with {@code CONFLICT} if the
     *     target does
     * @throws IllegalArgumentException if {@code range} is reversed
     */
    public long exportTo(RedisStream target, Range range, Consumer<CopyProgress> progressListener) {
        return new TransferServices(client).exportRange(name, target, range, progressListener);
    }

    /**
     * Reads the stream's definition from the nodes.
     *
     * @return the options, the retention policy and the names of the groups
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public StreamInfo describe() {
        return operations.describeStream();
    }

    /**
     * Counts the stored records.
     *
     * @return the number of records in all partitions, without those that were deleted or lost
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public long length() {
        return operations.countRecords();
    }

    /**
     * Finds the partition and the nodes for a key.
     *
     * @param key the key
     * @return where a record with that key would be stored now
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public Location locate(String key) {
        return operations.locateKey(key);
    }

    /**
     * Replaces the stream's retention policy, which a running agent enforces every 2 s. The default is
     * {@link Retention#keepAll()}.
     *
     * @param retention the new policy
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public void retain(Retention retention) {
        operations.setRetention(retention);
    }

    /**
     * Lists this stream's data loss notices.
     *
     * @return one message for each partition that has or may have lost records, with its last known position
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public List<String> listLosses() {
        return operations.listLosses();
    }

    /**
     * Removes this stream's data loss notices from {@link Ringstream#status()}. No record is changed.
     *
     * @return the removed notices, as {@link #listLosses()} reports them
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public List<String> dismissLosses() {
        return operations.dismissLosses();
    }

    /**
     * Deletes the stream with its records and consumer groups. A later publish creates a new stream with this name.
     *
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist
     */
    public void delete() {
        operations.deleteStream();
    }
}
