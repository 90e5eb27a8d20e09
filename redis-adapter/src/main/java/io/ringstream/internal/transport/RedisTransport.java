package io.ringstream.internal.transport;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.Position;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Sends commands to Redis servers by address. Confined to the event loop: each future completes there, after the method has
 * returned and within a bounded time. Every failure is a {@link NodeException}. The transport never resends a request that a
 * server may have executed.
 */
public interface RedisTransport {
    /** The end of a failure's message if the server closed an established connection. */
    String CONNECTION_CLOSED = "closed the connection";

    /** The {@code expectedRunId} with which any server process may serve a read. */
    String ANY_RUN_ID = "";

    /** Each server has one connection of each type, so that bulk transfers and blocking reads delay no other request. */
    enum ConnectionType {
        /** Consensus, leases and health checks. */
        CONTROL,
        /** Appends. */
        WRITE,
        /** Reads that do not block, and maintenance. */
        BULK,
        /** Long polls. */
        BLOCKING_READ
    }

    /**
     * Runs a script. The server's run id is inserted as its first argument.
     *
     * @param address the server
     * @param call the script with its keys and arguments
     * @return the script's reply; if the call has staged entries, the integer replies of their commands may follow it
     */
    CompletableFuture<ScriptReply> evalScript(String address, ScriptCall call);

    /**
     * Runs XRANGE. The server's reply is bounded only by the range and {@code maxEntries}, so the caller must choose those to
     * fit {@code maxBytes}.
     *
     * @param address the server
     * @param expectedRunId a reply from another server process fails with {@code INCARNATION_MISMATCH}; may be {@link #ANY_RUN_ID}
     * @param key the Redis stream
     * @param after the exclusive lower bound
     * @param upTo the inclusive upper bound
     * @param maxEntries the COUNT argument
     * @param maxBytes the client discards an entry once those before it have reached this heap size
     * @return the entries, oldest first
     */
    CompletableFuture<EntryPage> readRange(
            String address,
            String expectedRunId,
            String key,
            Position after,
            Position upTo,
            int maxEntries,
            int maxBytes);

    /**
     * Runs XREVRANGE, with the same limits as {@link #readRange}.
     *
     * @param address the server
     * @param expectedRunId a reply from another server process fails with {@code INCARNATION_MISMATCH}; may be {@link #ANY_RUN_ID}
     * @param key the Redis stream
     * @param after the exclusive lower bound
     * @param upTo the inclusive upper bound
     * @param maxEntries the COUNT argument
     * @param maxBytes the client discards an entry once those before it have reached this heap size
     * @return the entries, newest first
     */
    CompletableFuture<EntryPage> readReverseRange(
            String address,
            String expectedRunId,
            String key,
            Position after,
            Position upTo,
            int maxEntries,
            int maxBytes);

    /**
     * Runs XREAD.
     *
     * @param address the server
     * @param expectedRunId a reply from another server process fails with {@code INCARNATION_MISMATCH}; may be {@link #ANY_RUN_ID}
     * @param afterByKey the exclusive lower bound for each Redis stream; {@link Position#END} is the stream's last id at the
     *     time that the server starts the command
     * @param maxEntries the COUNT argument, which applies to each stream
     * @param maxBytes the client discards an entry once those before it, in all streams, have reached this heap size
     * @param blockMillis how long the server waits for an entry; 0 does not wait
     * @return a page for each key that has entries after its bound
     */
    CompletableFuture<Map<String, EntryPage>> readStreams(
            String address,
            String expectedRunId,
            Map<String, Position> afterByKey,
            int maxEntries,
            int maxBytes,
            long blockMillis);

    /**
     * Reads the slot map of the Redis Cluster that this client's nodes are on.
     *
     * @param seeds further members to ask, in addition to those of earlier calls and earlier maps
     * @return the current map
     */
    CompletableFuture<SlotMap> fetchSlotMap(List<Address> seeds);

    /**
     * Searches a shard for a key under the hash tag of each of its slots.
     *
     * @param shard a shard of a recent slot map
     * @param key one of the cluster's keys, without a tag
     * @return the slots that have the key, and those that are being migrated and so may have it
     */
    CompletableFuture<List<Integer>> findSlotsWithKey(SlotMap.Shard shard, String key);

    /**
     * Reads a string key through the member that an address records, if that member belongs to another Redis Cluster than this
     * client's. All other methods resolve the address through this client's slot map.
     *
     * @param address the member to ask for its slot map, and the key's slot
     * @param ownSlotMap the slot map of this client's Redis Cluster
     * @param key one of the cluster's keys, without a tag
     * @return the value; empty if the key is absent, or if the member belongs to this client's Redis Cluster
     */
    default CompletableFuture<String> readKeyInOtherCluster(ShardAddress address, SlotMap ownSlotMap, String key) {
        return CompletableFuture.completedFuture("");
    }

    /**
     * Finds the server to which a new connection to a node would be opened.
     *
     * @param address a node's address of any kind
     * @return the current primary of a shard or a Sentinel group, and otherwise the address itself
     */
    CompletableFuture<Address> findPrimary(String address);

    /**
     * Runs INFO on a member of a Redis Cluster.
     *
     * @param member the server
     * @return its identity
     */
    CompletableFuture<ServerIdentity> identifyServer(Address member);

    /** {@return the limiter that all bulk transfers of this client share} */
    FetchLimiter getFetchLimiter();

    /**
     * Checks that a server will replay the transactions in its append-only file.
     *
     * @param address the server
     * @param sampleKey one of the cluster's keys, for the ACL check
     * @return fails if the server is known to drop transactions on such keys when it starts
     */
    default CompletableFuture<Void> requireSafeAofReplay(String address, String sampleKey) {
        return Futures.completedVoid();
    }

    /**
     * Opens the connections for reads in advance, so that the first read does not wait for them.
     *
     * @param address the server
     */
    default void openReadConnections(String address) {}

    /**
     * Closes a server's connections, and fails the requests that are in flight on them.
     *
     * @param address the server
     */
    void abortConnections(String address);
}
