package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Calls conditional_fetch.lua, which returns the new entries of those replicas on one node whose length has changed. */
public final class ConditionalFetchRpc {
    /** The {@code knownLength} with which a replica is always read. */
    public static final long UNKNOWN_LENGTH = -1;

    /**
     * The read of one replica.
     *
     * @param keys the replica's keys
     * @param after the position after which to read
     * @param knownLength the replica's entry count if no entry follows {@code after}, or {@link #UNKNOWN_LENGTH}
     */
    public record ReplicaRequest(FetchRpc.ReplicaKeys keys, Position after, long knownLength) {}

    /**
     * The reply for one replica.
     *
     * @param length the replica's entry count
     * @param page the entries after the requested position; it can be truncated and yet empty
     */
    public record Result(long length, EntryPage page) {}

    private final RedisTransport transport;
    private final String markerKey;

    /**
     * @param transport sends the calls; their failures are not recorded in a node's health
     * @param keys the cluster's key names
     */
    public ConditionalFetchRpc(RedisTransport transport, RedisKeys keys) {
        this.transport = transport;
        this.markerKey = keys.getMarkerKey();
    }

    /**
     * Runs the script on the connection for blocking reads, so that the node runs it before the next blocking read.
     *
     * @param node the incarnation from which results must come
     * @param replicas the replicas to read
     * @param maxEntries the limit of entries for each replica
     * @param maxBytes the limit for all entries together, which only the reply's first entry may exceed
     * @return the results by index in {@code replicas}; a replica whose length equals {@code knownLength} has none
     */
    public CompletableFuture<Map<Integer, Result>> fetchBeforeLongPoll(
            NodeState node, List<ReplicaRequest> replicas, int maxEntries, int maxBytes) {
        ScriptCall call =
                new ScriptCall(Script.CONDITIONAL_FETCH).addArgument(maxEntries).addArgument(maxBytes);
        long[] numbers = new long[3 * replicas.size()];
        int numberIndex = 0;
        for (ReplicaRequest replica : replicas) {
            call.addKey(replica.keys().getReplicaKey());
            numbers[numberIndex++] = replica.knownLength();
            numbers[numberIndex++] = replica.after().millis();
            numbers[numberIndex++] = replica.after().offset();
        }
        return transport
                .evalScript(node.address(), call.addPackedNumbers(numbers).withMarker(markerKey, node.incarnation()))
                .thenApply(ConditionalFetchRpc::decodeResults);
    }

    /**
     * Decodes a reply of conditional_fetch.lua.
     *
     * @param reply the script's reply
     * @return the results by replica index, in ascending order
     */
    public static Map<Integer, Result> decodeResults(ScriptReply reply) {
        Map<Integer, Result> results = new LinkedHashMap<>();
        while (reply.hasMore()) {
            results.put(
                    (int) reply.readLong(),
                    new Result(reply.readLong(), new EntryPage(FetchRpc.decodeEntries(reply), reply.readBoolean())));
        }
        return results;
    }
}
