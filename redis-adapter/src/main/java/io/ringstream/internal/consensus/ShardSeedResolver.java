package io.ringstream.internal.consensus;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.internal.transport.SlotMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns members of a Redis Cluster into the addresses at which a cluster's nodes are, or would be created. */
public final class ShardSeedResolver {
    /**
     * The outcome of a search.
     *
     * @param addresses those of {@link #listShardAddresses}, followed by those of the slots that may have a marker
     * @param failure why a shard was not searched, in which case no cluster may be created; null if all were
     */
    public record SearchResult(
            List<String> addresses, @Nullable RingstreamException failure) {}

    private final RedisTransport transport;
    private final String markerKey;

    /**
     * @param transport reads the slot map
     * @param markerKey the cluster's marker key, without a hash tag
     */
    public ShardSeedResolver(RedisTransport transport, String markerKey) {
        this.transport = transport;
        this.markerKey = markerKey;
    }

    /** Returns the address that a new node would get on each shard. Until slots move, the existing nodes are there too. */
    public CompletableFuture<List<String>> listShardAddresses(List<String> memberAddresses) {
        List<Address> members = memberAddresses.stream()
                .map(NodeAddress::parse)
                .filter(Address.class::isInstance)
                .map(Address.class::cast)
                .toList();
        return transport.fetchSlotMap(members).thenApply(ShardSeedResolver::listNewNodeAddresses);
    }

    /**
     * Searches every slot for a marker. Without this search, a client that starts after a resharding could create a second cluster
     * beside the first. It fails if it finds nothing and a shard has failed.
     */
    public CompletableFuture<SearchResult> searchAllSlots() {
        return transport
                .fetchSlotMap(List.of())
                .thenCompose(slotMap -> QuorumResponses.collectAll(
                                slotMap.shards(), shard -> transport.findSlotsWithKey(shard, markerKey))
                        .thenApply(responses -> createSearchResult(slotMap, responses)));
    }

    private static SearchResult createSearchResult(
            SlotMap slotMap, QuorumResponses<SlotMap.Shard, List<Integer>> responses) {
        List<String> found = new ArrayList<>();
        responses
                .values()
                .forEach((shard, slots) ->
                        slots.forEach(slot -> found.add(new ShardAddress(shard.primary(), slot).toString())));
        RingstreamException failure =
                selectFailure(slotMap, responses.failures().values());
        if (found.isEmpty() && failure != null) {
            throw failure;
        }
        return new SearchResult(
                Stream.concat(listNewNodeAddresses(slotMap).stream(), found.stream())
                        .distinct()
                        .toList(),
                failure);
    }

    /** Prefers a transient failure: until a promotion, the failed primary refuses connections and the others answer CLUSTERDOWN. */
    private static @Nullable RingstreamException selectFailure(
            SlotMap slotMap, Collection<RingstreamException> failures) {
        if (failures.isEmpty() && slotMap.omitsShards()) {
            return NodeException.notExecuted(
                    "the Redis Cluster",
                    NodeException.Kind.UNAVAILABLE,
                    "has no address for one of its primaries, whose slots cannot be searched; see noaddr in CLUSTER NODES");
        }
        return failures.stream()
                .max(Comparator.comparing(NodeException::isTransient))
                .orElse(null);
    }

    private static List<String> listNewNodeAddresses(SlotMap slotMap) {
        return slotMap.shards().stream()
                .map(shard -> shard.createNodeAddress().toString())
                .toList();
    }
}
