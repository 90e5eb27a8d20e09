package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.internal.transport.lettuce.ExternalConnection.ErrorReplyException;
import io.ringstream.internal.transport.lettuce.ExternalConnection.SizeLimit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes one ordinary Redis stream, on a server that need not be a node, with only the commands of Redis 5. Every method
 * blocks, and throws a {@link RingstreamException} if the server is unreachable or replies with an error. Not thread-safe.
 */
public final class ExternalStreamClient implements AutoCloseable {
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(30);
    private static final int MAX_PAGE_BYTES = 8 << 20;
    private static final int MAX_PENDING_PER_REQUEST = 1024;
    private static final String MEASURE_PAGE_SCRIPT = Script.readSource(ExternalStreamClient.class, "measure_page");

    /**
     * The stream's counters that include removed entries.
     *
     * @param lastId the id that new entries must exceed
     * @param removedCount how many entries were ever trimmed or deleted; null before Redis 7
     */
    public record Counters(Position lastId, @Nullable Long removedCount) {}

    /**
     * A Redis consumer group of the stream.
     *
     * @param name the group's name
     * @param lastDeliveredId the last entry that was delivered to a consumer
     * @param pendingCount the number of delivered entries that are not acknowledged
     */
    @SuppressWarnings("ArrayRecordComponent") // Groups are never compared.
    public record ConsumerGroup(byte[] name, Position lastDeliveredId, long pendingCount) {}

    private final String address;
    private final byte[] key;
    private final ExternalConnection connection;
    private boolean areScriptsAllowed = true;
    private long addedCount;

    /**
     * Connects to the server.
     *
     * @param address a server, a member of a Redis Cluster or a Sentinel group
     * @param config the connection's settings
     * @param key the stream's key
     */
    public ExternalStreamClient(NodeAddress address, ConnectionConfig config, String key) {
        this(address, config, key, IDLE_TIMEOUT);
    }

    ExternalStreamClient(NodeAddress address, ConnectionConfig config, String key, Duration idleTimeout) {
        this.address = address.toString();
        this.key = key.getBytes(UTF_8);
        this.connection = new ExternalConnection(address, this.key, config, idleTimeout);
    }

    /** {@return the reply of TYPE, such as "stream" or "none"} */
    public String fetchKeyType() {
        return connection.executeWithRetries((_, _) -> connection.send(
                new Command<>(CommandType.TYPE, new StatusOutput<>(ByteArrayCodec.INSTANCE), createKeyArguments())));
    }

    /** {@return the number of entries} */
    public long fetchLength() {
        return connection.executeWithRetries((_, _) -> sendLength());
    }

    /** {@return the counters from XINFO STREAM} */
    public Counters fetchCounters() {
        Map<String, Object> info = toMap(
                fetchArray(CommandType.XINFO, createArguments().add("STREAM").add(key)));
        return new Counters(
                parseId(requireNonNull(info.get("last-generated-id"))),
                info.get("entries-added") instanceof Long totalAddedCount
                        ? totalAddedCount - (Long) requireNonNull(info.get("length"))
                        : null);
    }

    /**
     * Reads as many entries as fit in one reply, oldest first.
     *
     * @param after the exclusive lower bound
     * @param upTo the inclusive upper bound
     * @param maxEntries the maximum number of entries
     * @return the page, which is empty only if the range is
     */
    public EntryPage readRange(Position after, Position upTo, int maxEntries) {
        return readPage(CommandType.XRANGE, formatNextId(after), formatUpperBound(upTo), maxEntries);
    }

    /**
     * Reads as many entries as fit in one reply, newest first.
     *
     * @param before the exclusive upper bound
     * @param maxEntries the maximum number of entries
     * @return the page, which is empty only if the range is
     */
    public EntryPage readReverseRange(Position before, int maxEntries) {
        // As an upper bound, an id without a sequence number includes its whole millisecond.
        String upTo = before.equals(Position.END)
                ? formatUpperBound(before)
                : before.offset() > 0
                        ? before.millis() + "-" + (before.offset() - 1)
                        : Long.toString(before.millis() - 1);
        return readPage(CommandType.XREVRANGE, upTo, "-", maxEntries);
    }

    /** {@return the stream's consumer groups} */
    public List<ConsumerGroup> fetchGroups() {
        List<ConsumerGroup> groups = new ArrayList<>();
        for (List<?> row :
                fetchRows(CommandType.XINFO, createArguments().add("GROUPS").add(key))) {
            Map<String, Object> fields = toMap(row);
            groups.add(new ConsumerGroup(
                    (byte[]) requireNonNull(fields.get("name")),
                    parseId(requireNonNull(fields.get("last-delivered-id"))),
                    (Long) requireNonNull(fields.get("pending"))));
        }
        return groups;
    }

    /**
     * Lists a group's oldest pending entries.
     *
     * @param group the group
     * @param maxEntries the maximum number of ids
     * @return the ids, ascending
     */
    public List<Position> fetchPendingIds(ConsumerGroup group, int maxEntries) {
        List<Position> ids = new ArrayList<>();
        while (ids.size() < maxEntries) {
            int count = Math.min(MAX_PENDING_PER_REQUEST, maxEntries - ids.size());
            String firstId = ids.isEmpty() ? "-" : formatNextId(ids.getLast());
            List<List<?>> rows = fetchRows(
                    CommandType.XPENDING,
                    createKeyArguments().add(group.name()).add(firstId).add("+").add(count));
            rows.forEach(row -> ids.add(parseId(row.getFirst())));
            if (rows.size() < count) {
                break;
            }
        }
        return ids;
    }

    /**
     * Tests which entries still exist.
     *
     * @param ids the entry ids to look up
     * @return those that the stream has, in the same order
     */
    public List<Position> findExistingIds(Collection<Position> ids) {
        List<Position> candidates = List.copyOf(ids);
        List<Position> existing = new ArrayList<>();
        int checkedCount = 0;
        while (checkedCount < candidates.size()) {
            List<Position> remaining = candidates.subList(checkedCount, candidates.size());
            List<Map<String, EntryPage>> replies = connection.executeWithRetries((limit, _) -> connection.sendAll(
                    remaining.stream()
                            .limit(limit.maxUnsizedCount())
                            .map(id -> createRangeCommand(CommandType.XRANGE, id.toString(), id.toString(), 1))
                            .toList(),
                    0));
            replies.forEach(
                    reply -> EntryPagesOutput.getRangePage(reply).entries().forEach(entry -> existing.add(entry.id())));
            checkedCount += replies.size();
        }
        return existing;
    }

    /**
     * Adds entries with their own ids. The stream must have no entries other than those that this client has added.
     *
     * @param entries the entries, in ascending order
     * @throws RingstreamException with the reason {@code CONFLICT} if the stream's length is unexpected after a reconnect
     */
    public void addEntries(List<StreamEntry> entries) {
        long firstIndex = addedCount;
        long endIndex = firstIndex + entries.size();
        while (addedCount < endIndex) {
            addedCount = connection.executeWithRetries((limit, isRetry) -> {
                long storedCount = isRetry ? sendLength() : addedCount;
                if (storedCount < addedCount || storedCount > endIndex) {
                    throw createLengthConflict(storedCount);
                }
                return storedCount
                        + sendEntries(entries.subList((int) (storedCount - firstIndex), entries.size()), limit);
            });
        }
    }

    /**
     * Checks the stream's length if the primary has changed. A primary that Sentinel has replaced accepts writes for some
     * seconds, and then discards them.
     *
     * @throws RingstreamException with the reason {@code CONFLICT} if the new primary lacks entries that this client has added
     */
    public void requireEntriesOnCurrentPrimary() {
        if (connection.reconnectIfPrimaryChanged()) {
            long storedCount = fetchLength();
            if (storedCount != addedCount) {
                throw createLengthConflict(storedCount);
            }
        }
    }

    @Override
    public void close() {
        connection.close();
    }

    /** Pipelines as many of the first entries as the limit allows, and returns their number. */
    private int sendEntries(List<StreamEntry> entries, SizeLimit limit) {
        List<Command<byte[], byte[], String>> commands = new ArrayList<>();
        long bytes = 0;
        int largestBytes = 0;
        for (StreamEntry entry : entries) {
            bytes += entry.estimateHeapBytes();
            if (bytes > limit.maxBytes() && !commands.isEmpty()) {
                break;
            }
            largestBytes = Math.max(largestBytes, entry.estimateHeapBytes());
            CommandArgs<byte[], byte[]> arguments =
                    createKeyArguments().add(entry.id().toString());
            entry.fieldsAndValues().forEach(arguments::add);
            commands.add(new Command<>(CommandType.XADD, new StatusOutput<>(ByteArrayCodec.INSTANCE), arguments));
        }
        return commands.isEmpty()
                ? 0
                : connection.sendAll(commands, largestBytes).size();
    }

    private RingstreamException createLengthConflict(long storedCount) {
        return new RingstreamException(
                Reason.CONFLICT,
                "the stream on " + address + " has " + storedCount + " entries after a reconnect, but " + addedCount
                        + " had been written; the server lost data, or has another writer");
    }

    private long sendLength() {
        return connection.send(
                new Command<>(CommandType.XLEN, new IntegerOutput<>(ByteArrayCodec.INSTANCE), createKeyArguments()));
    }

    private EntryPage readPage(CommandType type, String startId, String endId, int maxEntries) {
        try {
            return connection.executeWithRetries((limit, _) -> sendRange(type, startId, endId, maxEntries, limit));
        } catch (NumberFormatException _) {
            throw createIdOverflowError();
        }
    }

    /** Redis limits a reply only by its number of entries, so a script measures them first where scripts are allowed. */
    private EntryPage sendRange(CommandType type, String startId, String endId, int maxEntries, SizeLimit limit) {
        int unsizedCount = Math.min(maxEntries, limit.maxUnsizedCount());
        List<Object> measurement = unsizedCount > 1 ? measurePage(type, startId, endId, maxEntries, limit) : List.of();
        if (!measurement.isEmpty()) {
            int count = Math.toIntExact((Long) measurement.getFirst());
            if (count == 0) {
                return EntryPage.EMPTY;
            }
            // Ending at the last measured id keeps the bound even if entries are deleted in between.
            EntryPage page = EntryPagesOutput.getRangePage(connection.send(
                    createRangeCommand(type, startId, new String((byte[]) measurement.getLast(), UTF_8), count)));
            if (!page.entries().isEmpty()) {
                return page;
            }
        }
        return EntryPagesOutput.getRangePage(connection.send(createRangeCommand(type, startId, endId, unsizedCount)));
    }

    /** Returns the reply of measure_page.lua, or an empty list if the server does not run it. */
    private List<Object> measurePage(CommandType type, String startId, String endId, int maxEntries, SizeLimit limit) {
        if (!areScriptsAllowed) {
            return List.of();
        }
        CommandArgs<byte[], byte[]> arguments = createArguments()
                .add(MEASURE_PAGE_SCRIPT)
                .add(1)
                .add(key)
                .add(type.name())
                .add(startId)
                .add(endId)
                .add(maxEntries)
                .add(limit.maxBytes())
                .add(StreamEntry.ARRAY_OVERHEAD_BYTES);
        try {
            return connection.send(new Command<>(CommandType.EVAL, new ScriptReplyOutput(), arguments));
        } catch (ErrorReplyException _) {
            // If the error is not specific to scripts, the plain read that follows reports it.
            areScriptsAllowed = false;
            return List.of();
        }
    }

    private Command<byte[], byte[], Map<String, EntryPage>> createRangeCommand(
            CommandType type, String startId, String endId, int count) {
        return new Command<>(
                type,
                EntryPagesOutput.forRange(count, MAX_PAGE_BYTES),
                createKeyArguments().add(startId).add(endId).add("COUNT").add(count));
    }

    private List<List<?>> fetchRows(CommandType type, CommandArgs<byte[], byte[]> arguments) {
        return fetchArray(type, arguments).stream()
                .<List<?>>map(row -> (List<?>) row)
                .toList();
    }

    private List<Object> fetchArray(CommandType type, CommandArgs<byte[], byte[]> arguments) {
        return connection.executeWithRetries(
                (_, _) -> connection.send(new Command<>(type, new ArrayOutput<>(ByteArrayCodec.INSTANCE), arguments)));
    }

    private static Map<String, Object> toMap(List<?> namesAndValues) {
        Map<String, Object> values = new HashMap<>();
        for (int index = 0; index + 1 < namesAndValues.size(); index += 2) {
            values.put(new String((byte[]) namesAndValues.get(index), UTF_8), namesAndValues.get(index + 1));
        }
        return values;
    }

    /** Redis 5 has no exclusive bounds, so this returns the lowest id after {@code id}. */
    private static String formatNextId(Position id) {
        return id.millis() + "-" + Long.toUnsignedString(id.offset() + 1);
    }

    private Position parseId(Object reply) {
        try {
            return Position.parse(new String((byte[]) reply, UTF_8));
        } catch (NumberFormatException _) {
            throw createIdOverflowError();
        }
    }

    private RingstreamException createIdOverflowError() {
        return new RingstreamException(
                Reason.INVALID_RECORD, "the stream on " + address + " has an id with a part of 2^63 or more");
    }

    private static String formatUpperBound(Position upTo) {
        return upTo.equals(Position.END) ? "+" : upTo.toString();
    }

    private CommandArgs<byte[], byte[]> createKeyArguments() {
        return createArguments().add(key);
    }

    private static CommandArgs<byte[], byte[]> createArguments() {
        return new CommandArgs<>(ByteArrayCodec.INSTANCE);
    }
}
