package io.ringstream.benchmarks.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.consistent.ConsistentBucketHasher;
import com.dynatrace.hash4j.consistent.ConsistentHashing;
import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.random.PseudoRandomGeneratorProvider;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.ringstream.ring.Node;
import io.ringstream.ring.Placement;
import io.ringstream.ring.Strategy;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongFunction;

/** Maps a key to a node with one algorithm, using its library's fastest method for each key type. */
record LookupAdapter(Function<String, Node> forText, Function<byte[], Node> forBytes, LongFunction<Node> forNumber) {
    private static final Hasher64 XXH3 = com.dynatrace.hash4j.hashing.Hashing.xxh3_64();
    private static final HashFunction MURMUR = Hashing.murmur3_128();

    static LookupAdapter create(String algorithm, List<Node> nodes) throws NoSuchAlgorithmException {
        return switch (algorithm) {
            case "bounded" -> createBounded(Strategy.BOUNDED.place(nodes));
            case "hash4j" -> createHash4j(nodes.toArray(Node[]::new));
            case "guava" -> createGuava(nodes.toArray(Node[]::new));
            case "ketama" -> createKetama(nodes);
            default -> throw new IllegalArgumentException("Unknown algorithm: " + algorithm);
        };
    }

    private static LookupAdapter createBounded(Placement placement) {
        return new LookupAdapter(placement::nodeFor, placement::nodeFor, placement::nodeFor);
    }

    /** Hashes text as UTF-16, which avoids encoding it but gives a different hash than its UTF-8 bytes. */
    private static LookupAdapter createHash4j(Node[] nodes) {
        ConsistentBucketHasher jumpBack = ConsistentHashing.jumpBackHash(PseudoRandomGeneratorProvider.splitMix64_V1());
        return new LookupAdapter(
                key -> nodes[jumpBack.getBucket(XXH3.hashCharsToLong(key), nodes.length)],
                key -> nodes[jumpBack.getBucket(XXH3.hashBytesToLong(key), nodes.length)],
                key -> nodes[jumpBack.getBucket(XXH3.hashLongToLong(key), nodes.length)]);
    }

    private static LookupAdapter createGuava(Node[] nodes) {
        return new LookupAdapter(
                key -> nodes[Hashing.consistentHash(MURMUR.hashBytes(key.getBytes(UTF_8)), nodes.length)],
                key -> nodes[Hashing.consistentHash(MURMUR.hashBytes(key), nodes.length)],
                key -> nodes[Hashing.consistentHash(MURMUR.hashLong(key), nodes.length)]);
    }

    private static LookupAdapter createKetama(List<Node> nodes) throws NoSuchAlgorithmException {
        MessageDigest md5 = MessageDigest.getInstance("MD5");
        TreeMap<Integer, Node> ring = new TreeMap<>();
        for (Node node : nodes) {
            for (int point = 0; point < 160; point++) {
                ring.put(Ints.fromByteArray(md5.digest((node.id() + "-" + point).getBytes(UTF_8))), node);
            }
        }
        Function<byte[], Node> lookup = key -> {
            Map.Entry<Integer, Node> next = ring.ceilingEntry(Ints.fromByteArray(md5.digest(key)));
            return (next == null ? ring.firstEntry() : next).getValue();
        };
        return new LookupAdapter(
                key -> lookup.apply(key.getBytes(UTF_8)), lookup, key -> lookup.apply(Longs.toByteArray(key)));
    }
}
