package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.SlotMap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decodes the reply of CLUSTER SLOTS: for each range its first and last slot, its primary, and its replicas. */
final class SlotMapDecoder {
    private static final int PRIMARY_INDEX = 2;

    private SlotMapDecoder() {}

    /** Throws a {@link NodeException} if {@code member}, which sent the reply, knows no slots or no address of a primary. */
    static SlotMap decode(Address member, List<Object> reply) {
        Map<String, List<List<?>>> rangesByPrimaryId = new LinkedHashMap<>();
        List<List<?>> addressedRanges = reply.stream()
                .<List<?>>map(range -> (List<?>) range)
                .filter(range -> hasPort(range.get(PRIMARY_INDEX)))
                .toList();
        addressedRanges.stream()
                .sorted(Comparator.comparingLong(range -> (Long) range.getFirst()))
                .forEach(range -> rangesByPrimaryId
                        .computeIfAbsent(decodeId(range.get(PRIMARY_INDEX)), _ -> new ArrayList<>())
                        .add(range));
        if (rangesByPrimaryId.isEmpty()) {
            throw NodeException.notExecuted(
                    member.toString(),
                    Kind.UNSUITABLE,
                    "is in cluster mode, but knows no slots; create the Redis Cluster first");
        }
        return new SlotMap(
                rangesByPrimaryId.values().stream()
                        .map(ranges -> decodeShard(member, ranges))
                        .toList(),
                addressedRanges.size() < reply.size());
    }

    /** A primary whose address another server has taken keeps its slots, with the port 0, until it returns or is replaced. */
    private static boolean hasPort(Object server) {
        return (Long) ((List<?>) server).get(1) != 0;
    }

    private static SlotMap.Shard decodeShard(Address member, List<List<?>> ranges) {
        List<?> servers =
                ranges.getFirst().subList(PRIMARY_INDEX, ranges.getFirst().size());
        Address primary = decodeAddress(member, servers.getFirst());
        if (primary == null) {
            throw NodeException.notExecuted(
                    member.toString(),
                    Kind.UNSUITABLE,
                    "knows no address of a primary; with cluster-preferred-endpoint-type hostname, set cluster-announce-hostname on every server");
        }
        return new SlotMap.Shard(
                primary,
                servers.stream()
                        .skip(1)
                        .map(server -> decodeAddress(member, server))
                        .filter(Objects::nonNull)
                        .sorted(Comparator.comparing(Address::toString))
                        .toList(),
                servers.stream().map(SlotMapDecoder::decodeId).collect(Collectors.toUnmodifiableSet()),
                ranges.stream()
                        .map(range -> new SlotMap.SlotRange(
                                ((Long) range.get(0)).intValue(), ((Long) range.get(1)).intValue()))
                        .toList());
    }

    /** A server is a list of its host, its port and its id. An absent or empty host stands for that of {@code member}. */
    private static @Nullable Address decodeAddress(Address member, Object server) {
        List<?> fields = (List<?>) server;
        String host = fields.getFirst() instanceof byte[] bytes && bytes.length > 0
                ? new String(bytes, UTF_8)
                : member.host();
        return Address.tryCreate(host, String.valueOf(fields.get(1)), 0);
    }

    private static String decodeId(Object server) {
        return new String((byte[]) ((List<?>) server).get(2), UTF_8);
    }
}
