package io.ringstream.internal.transport.lettuce;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.joining;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport.ConnectionType;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.internal.transport.SlotMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the slot map of one Redis Cluster from a few of its members. Confined to the event loop. */
final class SlotMapClient {
    private static final int MEMBERS_PER_QUERY = 3;

    private final EventLoop loop;
    private final ConnectionPool connections;
    private final TopologyLookup<SlotMap> lookup;

    /** The members that the configuration names. Only they may name another Redis Cluster, once no member of the last one answers. */
    private final Set<Address> seeds = new LinkedHashSet<>();

    /** The members to ask, in order. One that fails moves to the end. */
    private final SequencedSet<Address> candidates = new LinkedHashSet<>();

    SlotMapClient(EventLoop loop, ConnectionPool connections) {
        this.loop = loop;
        this.connections = connections;
        this.lookup = new TopologyLookup<>(loop, () -> querySlotMap().thenApply(this::updateCandidates));
    }

    CompletableFuture<SlotMap> fetchSlotMap(List<Address> additionalSeeds) {
        for (Address seed : additionalSeeds) {
            // A Valkey Cluster can have several databases, but the addresses in a slot map all stand for database 0.
            if (seed.database() != 0) {
                return failedFuture(NodeException.notExecuted(
                        seed.toString(), Kind.UNSUITABLE, "is in cluster mode, where only database 0 is supported"));
            }
        }
        seeds.addAll(additionalSeeds);
        candidates.addAll(additionalSeeds);
        return candidates.isEmpty()
                ? failedFuture(NodeException.notExecuted(
                        "the configuration", Kind.UNSUITABLE, "names no member of a Redis Cluster"))
                : lookup.refresh();
    }

    CompletableFuture<Address> findPrimary(ShardAddress address) {
        // A client that has its addresses from gossip has no seeds.
        if (lookup.getLastValue() == null) {
            candidates.add(address.member());
        }
        return lookup.getRecentValue().thenApply(slotMap -> {
            SlotMap.Shard shard = slotMap.findShard(address.slot());
            if (shard == null) {
                throw NodeException.notExecuted(
                        address.toString(),
                        Kind.UNAVAILABLE,
                        "has no server, because its slot is unassigned or its primary has no address");
            }
            return shard.primary();
        });
    }

    private CompletableFuture<SlotMap> querySlotMap() {
        SlotMap previous = lookup.getLastValue();
        if (previous == null) {
            return queryFirstSlotMap();
        }
        return Futures.recover(
                queryMembers(new HashSet<>(), member -> queryMember(member, previous)),
                failure -> seeds.isEmpty()
                        ? failedFuture(failure)
                        : TopologyLookup.queryPlurality(loop, List.copyOf(seeds), seed -> queryMember(seed, null)));
    }

    /** Requires a majority of the replies for one Redis Cluster. Otherwise clients with the same seeds could select different ones. */
    private CompletableFuture<SlotMap> queryFirstSlotMap() {
        Map<Address, SlotMap> replies = new LinkedHashMap<>();
        return queryMembers(
                        new HashSet<>(),
                        member -> queryMember(member, null).thenApply(slotMap -> {
                            replies.put(member, slotMap);
                            return slotMap;
                        }))
                .thenApply(selected -> {
                    if (2
                                    * replies.values().stream()
                                            .filter(selected::sharesMemberWith)
                                            .count()
                            <= replies.size()) {
                        // This is transient while a Redis Cluster is being created.
                        throw NodeException.notExecuted(
                                replies.keySet().stream()
                                        .map(Address::toString)
                                        .sorted()
                                        .collect(joining(" and ")),
                                Kind.UNAVAILABLE,
                                "belong to different Redis Clusters; list the members of one");
                    }
                    return selected;
                });
    }

    /** Asks the first few candidates that are not in {@code askedMembers}, and further ones while all of them fail. */
    private CompletableFuture<SlotMap> queryMembers(
            Set<Address> askedMembers, Function<Address, CompletableFuture<SlotMap>> query) {
        List<Address> members = candidates.stream()
                .filter(member -> !askedMembers.contains(member))
                .limit(MEMBERS_PER_QUERY)
                .toList();
        askedMembers.addAll(members);
        return Futures.recover(
                TopologyLookup.queryPlurality(loop, members, query),
                failure -> askedMembers.containsAll(candidates)
                        ? failedFuture(failure)
                        : queryMembers(askedMembers, query));
    }

    /** @param previous a map of the Redis Cluster that {@code member} must belong to; null to accept any */
    private CompletableFuture<SlotMap> queryMember(Address member, @Nullable SlotMap previous) {
        var request = RedisRequest.of(
                CommandType.CLUSTER,
                new NestedMultiOutput<>(ByteArrayCodec.INSTANCE),
                List.of(RawArguments.toArgument("SLOTS")));
        CompletableFuture<SlotMap> slotMap = connections
                .send(new ConnectionPool.Key(member.toString(), ConnectionType.CONTROL), request, 0)
                .thenApply(reply -> requireSameCluster(member, SlotMapDecoder.decode(member, reply), previous));
        return Futures.recover(slotMap, failure -> {
            if (candidates.remove(member)) {
                candidates.add(member);
            }
            return failedFuture(failure);
        });
    }

    /** A seed's or a former member's address may have been given to a server of another Redis Cluster. */
    private static SlotMap requireSameCluster(Address member, SlotMap slotMap, @Nullable SlotMap previous) {
        if (previous != null && !slotMap.sharesMemberWith(previous)) {
            throw NodeException.notExecuted(member.toString(), Kind.UNSUITABLE, "now belongs to another Redis Cluster");
        }
        return slotMap;
    }

    /** New members are shuffled, so that the clients' queries spread over the Redis Cluster. */
    private SlotMap updateCandidates(SlotMap slotMap) {
        List<Address> members = new ArrayList<>(slotMap.listMembers());
        Collections.shuffle(members, loop.getRandom());
        candidates.removeIf(candidate -> !seeds.contains(candidate) && !members.contains(candidate));
        candidates.addAll(members);
        for (String address : connections.listAddresses()) {
            if (!candidates.contains(Address.parse(address))) {
                connections.abortConnections(address, _ -> true, "has left its Redis Cluster");
            }
        }
        return slotMap;
    }
}
