package io.ringstream.internal.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Calls fetch.lua, which returns size index points or a bounded number of entries for replicas on one node. */
public final class FetchRpc {
    /** The {@code incarnation} with which any incarnation of the node may serve a read. */
    public static final String ANY_INCARNATION = "";

    /** The {@code inlineLimitBytes} with which the script returns only points. */
    public static final long NEVER_INLINE = -1;

    /** The {@code inlineLimitBytes} with which the script returns only entries. */
    public static final long ALWAYS_INLINE = 1L << 53;

    /** One replica's keys, encoded once because a caught-up reader sends them in every call. */
    public static final class ReplicaKeys {
        private final byte[] metaKey;
        private final byte[] replicaKey;
        private final byte[] sizeIndexKey;
        private final byte[] stateField;

        private ReplicaKeys(RedisKeys keys, PartitionId partition, long replicaId) {
            this.metaKey = keys.getMetaKey(partition).getBytes(UTF_8);
            this.replicaKey = keys.getReplicaKey(partition, replicaId).getBytes(UTF_8);
            this.sizeIndexKey = keys.getSizeIndexKey(partition, replicaId).getBytes(UTF_8);
            this.stateField = RedisKeys.getReplicaStateField(replicaId).getBytes(UTF_8);
        }

        byte[] getReplicaKey() {
            return replicaKey;
        }
    }

    /**
     * The read of one replica.
     *
     * @param keys the replica's keys
     * @param start exclusive for a forward read, and inclusive for a reverse read
     * @param inlineLimitBytes entries are returned if the replica's cumulative bytes are at most this, and points otherwise
     */
    public record ReplicaRequest(ReplicaKeys keys, Position start, long inlineLimitBytes) {}

    /**
     * One call of the script.
     *
     * @param incarnation the incarnation from which results must come, or {@link #ANY_INCARNATION}
     * @param replicas the replicas to read
     * @param reverse whether to read the newest entry first
     * @param end inclusive for a forward read, and exclusive for a reverse read
     * @param maxEntries the limit of entries for each replica
     * @param maxPoints the limit of size index points for each replica
     * @param maxBytes the limit for all entries together, which only the reply's first entry may exceed
     */
    public record Request(
            String incarnation,
            List<ReplicaRequest> replicas,
            boolean reverse,
            Position end,
            int maxEntries,
            int maxPoints,
            int maxBytes) {}

    /**
     * The reply for one replica, which has either points or entries.
     *
     * @param replicaEnd the id of the replica's last entry
     * @param replicaBytes the payload bytes that were ever appended to the replica
     * @param replicaEntryCount the number of entries that the replica stores
     * @param points the replica's cumulative bytes by entry id
     * @param entries the entries, in the order of reading
     * @param excludedBytes the size of the entry after {@code entries} that exceeded {@code maxBytes}, or 0
     */
    public record Result(
            Position replicaEnd,
            long replicaBytes,
            long replicaEntryCount,
            Map<Position, Long> points,
            List<StreamEntry> entries,
            long excludedBytes) {
        /** {@return the entries as a page, which is truncated if the replica has later entries} */
        public EntryPage toPage() {
            return new EntryPage(
                    entries,
                    !entries.isEmpty() && replicaEnd.isAfter(entries.getLast().id()));
        }
    }

    private final RedisTransport transport;
    private final RedisKeys keys;

    /**
     * @param transport sends the calls; their failures are not recorded in a node's health
     * @param keys the cluster's key names
     */
    public FetchRpc(RedisTransport transport, RedisKeys keys) {
        this.transport = transport;
        this.keys = keys;
    }

    /**
     * Encodes a replica's keys.
     *
     * @param partition the replica's partition
     * @param replicaId the replica's id
     * @return the keys to reuse in every request for the replica
     */
    public ReplicaKeys encodeKeys(PartitionId partition, long replicaId) {
        return new ReplicaKeys(keys, partition, replicaId);
    }

    /**
     * Runs the script on the connection for bulk reads.
     *
     * @param address the node's address
     * @param request what to read
     * @return the results by index in {@code request.replicas()}; a forward read of a replica with no later entry has none
     */
    public CompletableFuture<Map<Integer, Result>> fetch(String address, Request request) {
        return sendCall(address, Script.FETCH, request);
    }

    /**
     * Runs the script on the connection for blocking reads, so that the node runs it before the next blocking read.
     *
     * @param address the node's address
     * @param request what to read
     * @return the results, as from {@link #fetch}
     */
    public CompletableFuture<Map<Integer, Result>> fetchBeforeLongPoll(String address, Request request) {
        return sendCall(address, Script.FETCH_BEFORE_LONG_POLL, request);
    }

    /**
     * Decodes a reply of fetch.lua.
     *
     * @param reply the script's reply
     * @return the results by replica index, in ascending order
     */
    public static Map<Integer, Result> decodeResults(ScriptReply reply) {
        Map<Integer, Result> results = new LinkedHashMap<>();
        while (reply.hasMore()) {
            results.put(
                    (int) reply.readLong(),
                    new Result(
                            reply.readPosition(),
                            reply.readLong(),
                            reply.readLong(),
                            decodePoints(reply),
                            decodeEntries(reply),
                            reply.readLong()));
        }
        return results;
    }

    /** Decodes the output of read_entries.lua. */
    static List<StreamEntry> decodeEntries(ScriptReply reply) {
        List<StreamEntry> entries = new ArrayList<>();
        for (long remainingCount = reply.readLong(); remainingCount > 0; remainingCount--) {
            Position id = Position.parse(reply.readString());
            int elementCount = (int) reply.readLong();
            List<byte[]> fieldsAndValues = new ArrayList<>(elementCount);
            while (fieldsAndValues.size() < elementCount) {
                fieldsAndValues.add(reply.readBytes());
            }
            entries.add(new StreamEntry(id, fieldsAndValues));
        }
        return entries;
    }

    private static Map<Position, Long> decodePoints(ScriptReply reply) {
        Map<Position, Long> points = new HashMap<>();
        for (long remainingCount = reply.readLong(); remainingCount > 0; remainingCount--) {
            points.put(Position.parse(reply.readString()), reply.readLong());
        }
        return points;
    }

    private CompletableFuture<Map<Integer, Result>> sendCall(String address, Script script, Request request) {
        ScriptCall call = new ScriptCall(script)
                .addArgument(request.reverse() ? 1 : 0)
                .addArgument((request.reverse() ? "(" : "") + request.end())
                .addArgument(request.maxEntries())
                .addArgument(request.maxPoints())
                .addArgument(request.maxBytes());
        for (ReplicaRequest replica : request.replicas()) {
            ReplicaKeys replicaKeys = replica.keys();
            call.addKey(replicaKeys.metaKey)
                    .addKey(replicaKeys.replicaKey)
                    .addKey(replicaKeys.sizeIndexKey)
                    .addArgument(replicaKeys.stateField)
                    .addPackedNumbers(replica.start().millis(), replica.start().offset(), replica.inlineLimitBytes());
        }
        return transport
                .evalScript(address, call.withMarker(keys.getMarkerKey(), request.incarnation()))
                .thenApply(FetchRpc::decodeResults);
    }
}
